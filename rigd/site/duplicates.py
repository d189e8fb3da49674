"""One recording can't be of two places, nor both teach a model and test it.

Copies are told by their content, so also when they were renamed, cut or mixed with other files.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from typing import Generic, TypeVar
from zlib import crc32

from rigd.drivers.csi.packets import Packets
from rigd.errors import InputError
from rigd.site.site import SiteTake
from rigd.site.take import Take, file_sha256

_ONE_PACKET_IN = 8  # is noted, chosen by its content, so that every copy notes the same ones
_READINGS_AT = 7  # in a record, past the clock and the count, which merging logs renews
_LEAST_SHARE = 0.1  # of the smaller one; two parts of a log that was cut by time share less

Holder = TypeVar("Holder", bound=Hashable)


class Traces(Generic[Holder]):
    """Which recordings hold which packets, or which frame sets."""

    def __init__(self) -> None:
        self._holders: dict[Hashable, Holder] = {}
        self._counts: Counter[Holder] = Counter()

    def add(self, holder: Holder, traces: Set[Hashable]) -> list[Holder]:
        """Gives the recordings before it that have much of the same."""
        shared = Counter(self._holders.setdefault(trace, holder) for trace in traces)
        self._counts[holder] += len(traces)
        return [
            other
            for other, count in shared.most_common()
            if other != holder and count >= _LEAST_SHARE * min(len(traces), self._counts[other])
        ]


def packet_traces(packets: Packets) -> frozenset[int]:
    readings = (record[_READINGS_AT:] for record in packets.records)
    return frozenset(hash(reading) for reading in readings if not crc32(reading) % _ONE_PACKET_IN)


def overlaps(recordings: Iterable[Take]) -> dict[Take, list[Take]]:
    """For each take or walk that repeats any before it, those."""
    logs, frames, found = Traces[Take](), Traces[Take](), {}
    for take in recordings:
        heard = frozenset[int]().union(*map(packet_traces, take.stream_packets()))
        if others := [*logs.add(take, heard), *frames.add(take, set(_set_traces(take)))]:
            found[take] = others
    return found


def copies(recordings: Iterable[Take]) -> Iterator[str]:
    """A sentence for each take or walk whose readings are in others too."""
    repeats = defaultdict(list)
    for take, (first, *_) in overlaps(recordings).items():
        repeats[first].append(take)
    for first, others in repeats.items():
        more = f" and {len(others) - 1} more" if others[1:] else ""
        yield f"{as_copy(first, others[0])}{more}; set all but one aside"


def as_copy(take: Take, other: Take) -> str:
    """Of two that overlap."""
    same = "the same" if take.fingerprint() == other.fingerprint() else "in part the same"
    names = [f"{each.path.parent.name}/{each.path.name}" for each in (take, other)]
    return f"{names[0]} is {same} recording as {names[1]}"


def refuse_copies(takes: Mapping[SiteTake, Take]) -> None:
    """A take that lies at two places is wrong at one of them, and nothing tells at which."""
    firsts: dict[str, SiteTake] = {}
    for entry, take in takes.items():
        first = firsts.setdefault(take.fingerprint(), entry)
        if (take.log or take.frame_sets) and not first.point.place.is_on(entry.point.place):
            raise InputError(
                f"{entry.path} is the same recording as {first.name}, which is of another place;"
                f" set the copy aside, as with `rigd takes set-aside {entry.name}`"
            )


def _set_traces(take: Take) -> Iterator[frozenset[str]]:
    """Whole sets, as one camera's frames may be alike for showing nothing."""
    sums = take.info.sha256
    for files in take.frame_sets.values():
        with suppress(OSError):  # whoever reads the frame reports it
            yield frozenset(sums.get(n) or file_sha256(take.path / n) for n in files.values())
