"""Walk again under the same name: is the new walk fit to replace the old one?"""

from collections import Counter
from contextlib import suppress

from rigd.collect.walking.stops import LEAST_POINTS
from rigd.errors import EXPECTED_FAILURES
from rigd.site.site import Site
from rigd.site.walk import Walk

_WORSE_SHARE = 0.5  # the same round is never walked twice as fast
_STOPS = "points with a stop"


def shortfalls(site: Site, new: Walk, old: Walk) -> list[str]:
    """In what the new walk is clearly worse: far less of a sensor, or too few stops."""
    now, before = _amounts(site, new), _amounts(site, old)
    needed = {what: _WORSE_SHARE * amount for what, amount in before.items()}
    needed[_STOPS] = min(before[_STOPS], LEAST_POINTS)
    return [f"{now[w]} {w} against {before[w]}" for w in needed if now[w] < needed[w]]


def _amounts(site: Site, walk: Walk) -> Counter[str]:
    amounts: Counter[str] = Counter()
    with suppress(*EXPECTED_FAILURES):  # what can't be read counts for nothing
        seconds = {(c, int(s)) for frames in walk.frame_times_s.values() for c, s in frames.items()}
        amounts.update(f"seconds of {camera}" for camera, _ in sorted(seconds))
        heard = {second for _, times_s in walk.timed_packets() for second in times_s.astype(int)}
        amounts["seconds of Wi-Fi"] = len(heard)
        amounts[_STOPS] = len({stop.point for stop in walk.stops(site.points)})
    return amounts
