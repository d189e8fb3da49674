"""What all figures share: their look, and the files that they become."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from rigd.errors import InputError

COLUMN_IN, PAGE_IN = 3.5, 7.2  # the widths of a two-column paper
PHONE_IN = 3.0  # on a phone's width, the smallest text is then 11 pixels high
# Okabe and Ito's colours, which readers with any colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
BLUE, RED, GREEN, _, ORANGE = COLOURS[:5]
GREY, INK = "#6b7480", "#2b3442"

# Without a date, the same figure gives the same file.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a $ in a name is a $
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 8),
    "grid.color": "#e4e7eb",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": "rigd",
}
# For the letters that matplotlib's own font lacks: those that Linux desktops bring.
_OTHER_SCRIPTS = ("Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai")
_MAX_LABEL_LENGTH = 40
_LEGEND_ROW_IN, _LEGEND_KEY_IN, _LETTER_IN = 0.18, 0.5, 0.062


@contextmanager
def house_style() -> Iterator[None]:
    """Build and render figures inside this. The user's own matplotlib settings play no part."""
    installed = set(fontManager.get_font_names())
    fonts = {"font.family": ["DejaVu Sans", *(f for f in _OTHER_SCRIPTS if f in installed)]}
    with matplotlib.style.context(["default", _STYLE, fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def format_of(path: Path) -> str:
    """The file format that the name asks for."""
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in _METADATA:
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    return suffix


def render(figure: Figure, file_format: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=file_format, metadata=_METADATA[file_format])
    figure.set_layout_engine("none")  # half of the work, and right for any further format too
    return content.getvalue()


def label(name: str) -> str:
    """A user's name on one short line. A control character would make an SVG file invalid."""
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    return text if len(text) <= _MAX_LABEL_LENGTH else f"{text[: _MAX_LABEL_LENGTH - 1]}…"


def legend_below(figure: Figure, handles: Sequence[Any]) -> None:
    """In as many columns as fit. The figure grows by its height."""
    # Given its labels outright, a legend keeps those that start with an underscore.
    labels = [handle.get_label() for handle in handles]
    column_in = _LEGEND_KEY_IN + _LETTER_IN * max(map(len, labels))
    rows = math.ceil(len(labels) / max(int(figure.get_figwidth() / column_in), 1))
    columns = math.ceil(len(labels) / rows)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, columnspacing=1.2)
    figure.set_figheight(figure.get_figheight() + (rows + 0.5) * _LEGEND_ROW_IN)
