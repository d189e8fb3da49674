"""A log's CSI amplitude over time, and its packet rate by sender."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

from rigd.drivers.csi.logfile import stream_log
from rigd.drivers.csi.records import TONES, sender_text
from rigd.plots.figure import (
    COLOURS,
    PAGE_IN,
    format_of,
    house_style,
    label,
    legend_below,
    render,
)
from rigd.plots.timeline import BINS, Timeline, Track
from rigd.site.outputs import write_output

# Fewer packets than these in a bin would show chance as gaps, and as swings of the rate.
_PACKETS_PER_PIXEL = 4
_PACKETS_PER_RATE = 40


def plot_log(log: Path, path: Path) -> None:
    """Reads the log once, in constant memory."""
    file_format = format_of(path)
    timeline = Timeline()
    for packets in stream_log(log):
        timeline.add(packets)
    with house_style():
        write_output(path, render(log_figure(timeline, log.name), file_format))


def log_figure(timeline: Timeline, title: str) -> Figure:
    """A row of amplitudes for each sender, and one of all rates. Coarsens `timeline`."""
    senders = sorted(timeline.tracks, key=lambda sender: (sender is None, sender))
    tracks = {"others" if s is None else sender_text(s): timeline.tracks[s] for s in senders}
    most_packets = int(max(track.packets.sum() for track in tracks.values()))
    figure = Figure(figsize=(PAGE_IN, 2.1 + 1.15 * len(tracks)))
    *rows, rates = figure.subplots(len(tracks) + 1, sharex=True)
    figure.suptitle(label(title))
    timeline.coarsen_to(min(BINS, most_packets // _PACKETS_PER_PIXEL + 1))
    _draw_amplitudes(figure, rows, timeline, tracks)
    timeline.coarsen_to(most_packets // _PACKETS_PER_RATE + 1)
    _draw_rates(figure, rates, timeline, tracks)
    return figure


def _draw_amplitudes(
    figure: Figure, rows: list[Axes], timeline: Timeline, tracks: dict[str, Track]
) -> None:
    images = {name: _amplitude_db(track)[: timeline.used_bins] for name, track in tracks.items()}
    scale = Normalize(*np.nanpercentile(np.concatenate(list(images.values())), (1, 99.5)))
    extent = (0, timeline.used_bins * timeline.bin_s, 0.5, TONES + 0.5)
    for axes, (name, image) in zip(rows, images.items(), strict=True):
        drawn = axes.imshow(
            image.T, norm=scale, aspect="auto", origin="lower", extent=extent, interpolation="none"
        )
        axes.set_title(f"Sender {name}", loc="left", size=8)
        axes.set(ylabel="tone", yticks=(1, 15, TONES))
    figure.colorbar(drawn, ax=rows, label="amplitude (dB over noise)", aspect=10 * len(rows))


def _amplitude_db(track: Track) -> NDArray[np.float64]:
    """NaN, and so blank, where no packet came."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(10 * np.log10(np.maximum(track.power / track.decoded[:, None], 1e-3)))


def _draw_rates(figure: Figure, axes: Axes, timeline: Timeline, tracks: dict[str, Track]) -> None:
    # The last bin is partly filled, so it joins the one before.
    starts = np.arange(max(timeline.used_bins - 1, 1))
    edges_s = np.append(starts * timeline.bin_s, timeline.duration_s or timeline.bin_s)
    handles = [
        axes.stairs(
            np.add.reduceat(track.packets, starts) / np.diff(edges_s),
            edges_s,
            baseline=None,
            color=COLOURS[index % len(COLOURS)],
            linestyle="-" if index < len(COLOURS) else "--",
            label=name,
        )
        for index, (name, track) in enumerate(tracks.items())
    ]
    axes.set(xlabel="time (s)", ylabel="packets a second", xlim=(0, edges_s[-1]))
    axes.set_ylim(0, 1.1 * axes.dataLim.ymax)
    axes.grid(axis="y")
    legend_below(figure, handles)
