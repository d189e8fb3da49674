"""Which cameras are for a pose, and whether the others agree on another place."""

from dataclasses import dataclass

import numpy as np

from rigd.models.arrays import Ints
from rigd.models.vision.calibrating.settings import CROSS_CHECK
from rigd.models.vision.localizing.index import Matches
from rigd.models.vision.localizing.scoring import Hints, Verdict, are_rivals, judge
from rigd.models.vision.localizing.search import Searcher
from rigd.models.vision.localizing.settings import SEARCH


@dataclass(frozen=True)
class Vote:
    other: Verdict  # the place that the cameras against show
    backing: tuple[int, ...]
    against: tuple[int, ...]
    undecided: int  # cameras that see something, yet prefer neither


def dissenters(verdict: Verdict) -> Ints:
    evidence = verdict.evidence
    votes = evidence.textured >= CROSS_CHECK.min_cells
    return np.flatnonzero(votes & (evidence.support < CROSS_CHECK.min_support))


def silent(verdict: Verdict) -> Ints:
    """The cameras that see plenty, and nothing of this place."""
    evidence = verdict.evidence
    return np.flatnonzero((evidence.textured >= 2 * CROSS_CHECK.min_cells) & (evidence.matches < 2))


def matching(verdict: Verdict) -> Ints:
    """The cameras with more matches than chance gives."""
    return np.flatnonzero(verdict.evidence.matches >= CROSS_CHECK.min_matches)


def supporters(verdict: Verdict) -> Ints:
    cameras = matching(verdict)
    return cameras[verdict.evidence.support[cameras] >= CROSS_CHECK.min_support]


def poll(
    searcher: Searcher, hints: Hints, plain: Verdict, explained: Verdict, suspects: Ints
) -> Vote | None:
    """None unless the suspects show another place, better than any new mount has `explained`."""
    penalty, query = hints.penalty, plain.registration.query
    own = query.only(suspects)
    matches = searcher.putative(own, np.where(np.isinf(penalty), penalty, 0))
    if not (found := searcher.quick(own, matches, penalty)):
        return None
    whole = searcher.register(query, found[0].pose, penalty, SEARCH.exact, Matches.none())
    other = judge(searcher.map, whole, hints)
    against = _preferring(other, explained)
    rare = other.evidence.recognised[against].sum()
    convinced = np.isin(against, supporters(other)).any() and rare >= CROSS_CHECK.min_matches
    if not convinced or not are_rivals(other, plain, CROSS_CHECK.stale_m):
        return None
    backing = np.setdiff1d(_preferring(plain, other), against)
    seeing = np.flatnonzero(plain.evidence.textured >= CROSS_CHECK.min_cells / 2)
    undecided = len(np.setdiff1d(seeing, np.r_[against, backing]))
    return Vote(other, tuple(backing.tolist()), tuple(against.tolist()), undecided)


def _preferring(place: Verdict, other: Verdict) -> Ints:
    here, there = place.evidence.matches, other.evidence.matches
    return np.flatnonzero(here >= CROSS_CHECK.vote_lead * there + CROSS_CHECK.vote_matches)
