"""Every plot that applies to an evaluation, by the part of the report that shows it."""

from rigd.evaluation.plots.errors import distribution_plots, paper_plots, radius_plots
from rigd.evaluation.plots.learning import learning_plots
from rigd.evaluation.plots.places import floor_plots
from rigd.evaluation.plots.plot import Plot
from rigd.evaluation.plots.walks import walk_plot
from rigd.evaluation.results import Evaluation


def plots_of(evaluation: Evaluation) -> dict[str, list[Plot]]:
    errors = (floor_plots, distribution_plots, radius_plots)
    return {
        "errors": [plot for plots in errors for plot in plots(evaluation)],
        "walks": [walk_plot(evaluation, walk) for walk in evaluation.walks],
        "paper": list(paper_plots(evaluation)),
        "learning": list(learning_plots(evaluation)),
    }
