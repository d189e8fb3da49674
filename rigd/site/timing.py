"""When a take's frames and packets were sensed, in seconds since its log's first packet."""

import re
from collections.abc import Mapping
from itertools import pairwise
from statistics import fmean
from typing import Annotated

from pydantic import Field

from rigd.drivers.csi.clock import LogClock
from rigd.errors import InputError
from rigd.site.config import Strict
from rigd.site.table import Number, Table, read_table
from rigd.site.take import Take
from rigd.site.text import read_text

TIMES_FILE, TIMES_COLUMNS = "times.csv", ("file", "time_s")
CLOCK_FILE, CLOCK_COLUMNS = "clock.csv", ("packet", "time_s")
MAX_TIME_S = 86_400
PERIOD_WITHOUT_A_LOG_S = 0.2
_WHOLE = re.compile(r"-?\d+\.\d{4}")  # as `time_text` writes it
_WIDEST_SET_S = 1.0  # a camera at its slowest

Seconds = Annotated[Number, Field(ge=-MAX_TIME_S, le=MAX_TIME_S)]
FrameTimes = dict[int, dict[str, float]]  # by frame set's number (ascending) and camera


class _FrameRow(Strict):
    file: str
    time_s: Seconds


class _AnchorRow(Strict):
    packet: Annotated[int, Field(ge=0)]
    time_s: Seconds


def set_time_s(frame_times_s: Mapping[str, float]) -> float:
    """The one rule: a set's time, and so its fix's, is the mean of its frames' times."""
    return fmean(frame_times_s.values())


def frame_times_s(take: Take) -> FrameTimes:
    """From `times.csv`; else the sets' times in `take.json`; else spread evenly over the log.

    A frame that `times.csv` lacks is left out, and noted among the take's problems.
    """
    if (take.path / TIMES_FILE).exists():
        return _listed_times_s(take)
    numbers, recorded = list(take.frame_sets), take.info.frame_sets
    if not numbers or numbers[-1] < len(recorded):
        times_s = [recorded[number].time_s for number in numbers]
    else:
        times_s = _spread_over_log(take, numbers)
    return {
        number: dict.fromkeys(take.frame_sets[number], time_s)
        for number, time_s in zip(numbers, times_s, strict=True)
    }


def log_clock(take: Take) -> LogClock:
    """What dates the take's packets, with the anchors of its `clock.csv` if it has one."""
    path = take.path / CLOCK_FILE
    rows = read_table(path, CLOCK_COLUMNS).parse(_AnchorRow) if path.exists() else {}
    return LogClock({row.packet: row.time_s for row in rows.values()})


def started_s(take: Take) -> float | None:
    """When its time was 0, in seconds since 1970, if its `take.json` knows."""
    return take.info.date_s if take.info.started else None


def time_text(time_s: float) -> str:
    """As the tables have it: to a tenth of a millisecond."""
    return f"{time_s:.4f}"


def disorder(times_s: FrameTimes) -> str | None:
    """Why these can't be the times of a recording, if so."""
    for number, frames in times_s.items():
        if (skew_s := max(frames.values()) - min(frames.values())) > _WIDEST_SET_S:
            return f"the frames of set {number} lie {skew_s:g} s apart; are the times in seconds?"
    for before, after in pairwise(times_s):
        if set_time_s(times_s[after]) <= set_time_s(times_s[before]):
            return f"frame set {after} is no later than set {before}; were the times rounded?"
    return None


def _listed_times_s(take: Take) -> FrameTimes:
    table = read_table(take.path / TIMES_FILE, TIMES_COLUMNS)
    listed: dict[str, float] = {}
    for line, row in _without_torn_row(table).parse(_FrameRow).items():
        if listed.setdefault(row.file, row.time_s) != row.time_s:
            raise InputError(f"{table.where(line)}: {row.file!r} has another time above")
    times_s: FrameTimes = {}
    untimed: list[str] = []
    for number, files in take.frame_sets.items():
        untimed += (name for name in files.values() if name not in listed)
        if timed := {camera: listed[name] for camera, name in files.items() if name in listed}:
            times_s[number] = timed
    if untimed and not times_s:
        raise InputError(f"{table.path}: names none of the frames beside it, such as {untimed[0]}")
    if untimed:
        take.problems[TIMES_FILE] = f"{len(untimed)} frames have no time, such as {untimed[0]}"
    if cause := disorder(times_s):
        raise InputError(f"{table.path}: {cause}")
    return times_s


def _without_torn_row(table: Table) -> Table:
    """A recording that was cut off may end in half a row, or in zeros."""
    last = table.rows.get(max(table.rows, default=0), {})
    time_s = last.get("time_s", "")
    # Where every other time has all its decimals, one that lacks some was cut.
    others = (row.get("time_s", "") for row in table.rows.values() if row is not last)
    is_torn = not time_s or (not _WHOLE.fullmatch(time_s) and all(map(_WHOLE.fullmatch, others)))
    if len(table.rows) > 1 and is_torn and not read_text(table.path).endswith(("\n", "\r")):
        return table.without({max(table.rows)})
    return table


def _spread_over_log(take: Take, numbers: list[int]) -> list[float]:
    """Each set at the end of its share. A gap in the numbers is a time without frames."""
    clock = log_clock(take)
    duration_s = max((clock.times_s(packets)[-1] for packets in take.stream_packets()), default=0)
    slots = numbers[-1] - numbers[0] + 1
    period_s = (float(duration_s) or PERIOD_WITHOUT_A_LOG_S * len(numbers)) / slots
    return [(number - numbers[0] + 1) * period_s for number in numbers]
