"""An evaluation in words and tables, the same for the terminal and the report."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace

from rigd.evaluation.outcomes import Figures
from rigd.evaluation.paper import Spread, compare, paper_name, spread_of
from rigd.evaluation.recipe_text import recipe_in_words
from rigd.evaluation.results import Evaluation
from rigd.evaluation.walks import TrackedWalk


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    best: str | None = None  # a row's name
    command: str = ""  # to which the note leads


def metres(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


_COLUMNS: dict[str, Callable[[Figures], str]] = {
    "mean m": lambda figures: metres(figures.mean_m),
    "std m": lambda figures: metres(figures.std_m),
    "median m": lambda figures: metres(figures.median_m),
    "p90 m": lambda figures: metres(figures.p90_m),
    "worst m": lambda figures: metres(figures.worst_m),
    "right room": lambda figures: _share(figures.right_room),
    "right mark": lambda figures: _share(figures.right_mark),
    "in radius": lambda figures: _share(figures.inside_radius),
    "radius m": lambda figures: metres(figures.median_radius_m),
    "answered": lambda figures: _share(figures.answered),
    "fine": lambda figures: _share(figures.fine),
    "fine in radius": lambda figures: _share(figures.fine_inside_radius),
    "misleading": lambda figures: _share(figures.misleading if figures.fine else None),
}


def verdict(evaluation: Evaluation) -> str:
    """Which method is best, and how the one that `serve` runs compares."""
    figures, best = evaluation.figures_by_method(), evaluation.best()
    if best is None:
        return "No method gave a position."
    mean, median = metres(figures[best].mean_m), metres(figures[best].median_m)
    text = f"{best} {'is best, with' if len(figures) > 1 else 'has'} a mean error of {mean} m"
    text += f" and a median of {median} m"
    if evaluation.surveys and evaluation.walks:
        text += " on the takes"
    if figures[best].answered < 1:
        text += f", over the {figures[best].answered:.1%} that it answered"
    auto = f"has {metres(figures['auto'].mean_m)} m" if "auto" in figures else "was not run here"
    text += (
        ". It is what rigd serve runs."
        if best == "auto"
        else f". auto, which rigd serve runs, {auto}."
    )
    if misleading := sum(o.misleads for o in evaluation.outcomes if o.method == "auto"):
        text += f" But {misleading} of its fine fixes misled."
    return text


def survey_tables(evaluation: Evaluation) -> list[TextTable]:
    """Every method side by side: a table for each survey, then one for all together."""
    titles: dict[str | None, str] = {survey: f"Survey {survey}" for survey in evaluation.surveys}
    if len(titles) > 1:
        titles[None] = "All surveys"
    return [_table(evaluation, survey, title, "takes") for survey, title in titles.items()]


def walk_table(evaluation: Evaluation, walk: TrackedWalk) -> TextTable:
    """Ends with the worst stretch."""
    stretch = evaluation.worst_stretch(walk)
    span = dict.fromkeys(f"{time_s:.1f}" for time_s in (stretch.from_s, stretch.to_s))
    faults = [f"a mean error of {metres(stretch.mean_m)} m"] * (stretch.mean_m is not None)
    faults += [f"{stretch.without_position} without a position"] * bool(stretch.without_position)
    note = (
        f"The worst stretch of {walk.method} is at {' to '.join(span)} s: {', and '.join(faults)}."
    )
    unit = "true poses" if walk.scored_by == "truth.csv" else "stops"
    table = replace(_table(evaluation, walk.survey, f"Walk {walk.name}", unit), note=note)
    if stretch.frame is None or walk.method != "auto" or evaluation.model_options is None:
        return table
    words = "rigd", "explain", str(walk.path), "--frame", str(stretch.frame)
    command = shlex.join([*words, *evaluation.model_options])
    return replace(table, note=f"{note} To see why:", command=command)


def paper_note(evaluation: Evaluation) -> str:
    """What the paper's tables are of."""
    if not evaluation.records:
        return (
            "This model has format 1: under the paper's names it holds rigd's own estimators."
            " Train again for the paper's networks."
        )
    note = f"The networks were trained by {recipe_in_words(evaluation.records[0].recipe)}."
    if (seeds := len(evaluation.seeds)) > 1:
        note += f" A figure is the mean +- the standard deviation over {seeds} seeds."
    return f"{note} The paper's own figures come from other data and can't be compared with these."


def measure_index_tables(evaluation: Evaluation) -> list[TextTable]:
    """One, if MI-FRM was trained."""
    indices = [record.measure_index for record in evaluation.records if record.measure_index]
    stages = {"before": [i.before for i in indices], "after": [i.after for i in indices]}
    columns = {"measure index": "index", "in order": "ordered", "triplet loss": "triplet_loss"}
    rows = [
        [stage, *(_cell(spread_of([getattr(s, key) for s in each])) for key in columns.values())]
        for stage, each in stages.items()
        if each
    ]
    note = (
        "Of triplets whose anchors were not learned from. The index is the share whose negative is"
        " further than the positive by the whole margin; 'in order' asks for no margin."
    )
    title = "The measure index, before and after training"
    return [TextTable(title, ["", *columns], rows, note)] if rows else []


def _cell(spread: Spread) -> str:
    return f"{spread.mean:.3f}" + ("" if spread.deviation is None else f" +-{spread.deviation:.3f}")


def paper_tables(evaluation: Evaluation) -> list[TextTable]:
    """The paper's comparisons over all takes, where the site has the sensors for them."""
    tables = []
    for each in compare(evaluation):
        cells = {m: [_cell(each.mean_m[m]), _cell(each.std_m[m])] for m in each.mean_m}
        rows = [[paper_name(m), *cells.get(m, ["not run", "-"])] for m in each.comparison.methods]
        best = paper_name(each.order[0]) if len(cells) > 1 else None
        header = ["method", "mean m", "std m"]
        lacks_vgg = "vgg16" in each.comparison.methods and "vgg16" not in cells
        note = "--vgg16 adds VGG-16." if lacks_vgg else each.verdict()
        tables.append(TextTable(each.comparison.title, header, rows, note, best))
    return tables


def _table(evaluation: Evaluation, survey: str | None, title: str, unit: str) -> TextTable:
    figures = evaluation.figures_by_method(survey)
    return TextTable(
        f"{title}: {next(iter(figures.values())).takes} {unit}",
        ["method", *_COLUMNS],
        [[name, *(cell(f) for cell in _COLUMNS.values())] for name, f in figures.items()],
        best=evaluation.best(survey) if len(figures) > 1 else None,
    )
