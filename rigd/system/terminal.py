"""Logs, progress and tables for a person at a terminal."""

import sys
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from typing import Any, TypeVar

import structlog

Item = TypeVar("Item")
CLEAR_LINE = "\r\033[K"


def log_to_stderr() -> None:
    """One plain line for each event; the journal adds times of its own."""
    structlog.configure(
        processors=[_render], logger_factory=lambda *_: structlog.PrintLogger(sys.stderr)
    )


def _render(_: object, level: str, event: MutableMapping[str, Any]) -> str:
    words = [str(event.pop("event")), *(f"{key}={value}" for key, value in event.items())]
    return ("" if level == "info" else f"{level}: ") + " ".join(words)


def overwriting(line: str) -> str:
    """What puts `line` in the place of the last. Wrapping is off, as that could not be undone."""
    return f"{CLEAR_LINE}\033[?7l{line}\033[?7h"


def show_progress(items: Sequence[Item], label: str) -> Iterable[Item]:
    """A bar on a terminal; in a log, one line for the step."""
    if not sys.stderr.isatty():
        print(f"{label} ...", file=sys.stderr, flush=True)
        return items
    from tqdm import tqdm

    bar: Iterable[Item] = tqdm(items, label, leave=False)
    return bar


def counted(counts: Mapping[str, int]) -> str:
    """Such as "2 takes and 1 walk". What there is none of is left out."""
    return " and ".join(f"{n} {what}{'s' * (n > 1)}" for what, n in counts.items() if n)


def size_text(size_bytes: int) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.1f} MB"


def aligned(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Rows as columns: the first `text_columns` to the left, figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )
