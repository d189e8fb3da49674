"""Tell a spreadsheet's totals, averages and notes from the points above them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

# Nobody names a place so.
_SURE_WORDS = """
    total totals subtotal grandtotal sum sums average averages avg note notes comment comments
    remark remarks summe gesamt gesamtsumme gesamtergebnis zwischensumme insgesamt mittelwert
    durchschnitt anmerkung bemerkung hinweis notiz notizen somme totaux moyenne remarque suma
    promedio nota notas soma totale somma totaal gemiddelde opmerking summa totalt medelvarde
    gennemsnit gjennomsnitt yhteensa keskiarvo razem srednia uwagi celkem soucet prumer osszesen
    atlag toplam ortalama jumlah итого всего сумма среднее примечание разом συνολο المجموع
    合計 合计 总计 總計 小計 小计 平均 平均值 備考 备注 합계 총계 평균 비고
    \N{GREEK SMALL LETTER SIGMA} ∑
"""
# These may name a room or a person, so the figures must agree too.
_LIKELY_WORDS = """
    mean median min max minimum maximum count result results ergebnis anzahl mittel schnitt media
    moyen medel som ø
"""
# However it is spelled: with an exponent, or with a unit that the reader then refuses by name.
_NUMERIC = re.compile(r"[\W_]*\d[\W\d_]*([eE][-+]?\d+)?( ?[cm]?m)?")
_FEWEST_ROWS_TO_TELL = 3  # by the figures alone
_MOST_SUMMARIES = 50


@dataclass(frozen=True)
class Summary:
    line: int
    kind: str  # "the sum of the rows above"
    is_sure: bool


def _words(text: str) -> list[str]:
    """Without case or accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W\d_]+|∑", "".join(c for c in letters if not unicodedata.combining(c)))


_SURE, _LIKELY = frozenset(_words(_SURE_WORDS)), frozenset(_words(_LIKELY_WORDS))


def is_note(label: str, has_figures: bool) -> bool:
    """Whether a row's label says that it is no point."""
    words = _words(label)
    if label.startswith("#") and not has_figures:
        return True
    if has_figures:
        return bool(words) and not _SURE.isdisjoint((words[0], words[-1]))
    wordy = len(label.split()) > 2
    return wordy or label.endswith(":") or not (_SURE | _LIKELY).isdisjoint(words)


def summaries(rows: Mapping[int, tuple[str, str, str]]) -> Iterator[Summary]:
    """Among rows of label, x and y as typed, by line."""
    places: list[tuple[float, ...]] = []
    wordy = [line for line, (label, *_) in rows.items() if _is_word(label)][-_MOST_SUMMARIES:]
    for line, (label, *cells) in rows.items():
        figures = [figure for cell in cells if (figure := _figure(cell))]
        if is_note(label, any(_NUMERIC.fullmatch(cell) for cell in cells)):
            yield Summary(line, "a total or a note", is_sure=True)
        elif len(figures) == 2:
            summary = _by_figures(line, label, figures, places) if line in wordy else None
            if summary:
                yield summary
            if not (summary and summary.is_sure):
                places.append(tuple(value for value, _ in figures))


def _is_word(label: str) -> bool:
    """Unlike 17, B4 or C. A total may also have no label."""
    return not re.search(r"\d|^[A-Za-z]{1,2}$", label)


def _figure(cell: str) -> tuple[float, float] | None:
    """Its value, and how far rounding may have moved it."""
    text = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not re.fullmatch(r"[-+]?(\d{1,12}\.?\d*|\.\d+)", text):
        return None
    return float(text), 0.501 * 10 ** -min(max(len(text.partition(".")[2]), 1), 6)


def _by_figures(
    line: int, label: str, figures: list[tuple[float, float]], above: list[tuple[float, ...]]
) -> Summary | None:
    """This needs no language. A mark may well lie at the others' mean, but hardly at their sum."""
    is_named = not _LIKELY.isdisjoint(_words(label))
    if len(above) < (2 if is_named else _FEWEST_ROWS_TO_TELL):
        return None
    (value, rounding), places = np.transpose(figures), np.array(above)
    statistics = {"sum": places.sum(0), "mean": places.mean(0)}
    if is_named:
        statistics |= {"least": places.min(0), "most": places.max(0), "count": np.array(len(above))}
        statistics["median"] = np.median(places, 0)
    for name, expected in statistics.items():
        if (abs(value - expected) <= rounding).all():
            is_beyond = name == "sum" and bool((abs(value) > abs(places).max(0) + rounding).all())
            return Summary(line, f"the {name} of the rows above", is_named or is_beyond)
    return None
