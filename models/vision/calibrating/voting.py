"""Which cameras are for a pose, and whether the others agree on another place."""

from dataclasses import dataclass

import numpy as np

from rigd.models.arrays import Ints
from rigd.models.vision.calibrating.settings import CROSS_CHECK
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.scoring import Hints, Verdict, are_alike, are_rivals
from rigd.models.vision.localizing.search import Searcher
from rigd.models.vision.localizing.settings import SEARCH


@dataclass(frozen=True)
class Vote:
    backing: tuple[int, ...]
    against: tuple[int, ...]
    undecided: int  # cameras that see something or should, yet prefer neither


def dissenters(verdict: Verdict) -> Ints:
    evidence = verdict.evidence
    votes = evidence.textured >= CROSS_CHECK.min_cells
    return np.flatnonzero(votes & (evidence.support < CROSS_CHECK.min_support))


def lost(verdict: Verdict) -> Ints:
    """The cameras that match so little that they may show another place."""
    few = verdict.evidence.matches <= CROSS_CHECK.stale_matches
    return np.flatnonzero(few | (verdict.evidence.support < CROSS_CHECK.stale_support))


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


def own_place(searcher: Searcher, hints: Hints, query: Query, cameras: Ints) -> Pose | None:
    """Where these cameras alone put the rig. What the others suggest does not steer them."""
    own, penalty = query.only(cameras), hints.penalty
    pose = searcher.likeliest(own, searcher.putative(own, np.where(np.isinf(penalty), penalty, 0)))
    return pose and searcher.register(own, pose, penalty, SEARCH.near).pose


def poll(plain: Verdict, explained: Verdict, other: Verdict) -> Vote | None:
    """None unless cameras show the other place, better than any new mount has `explained`."""
    against = _preferring(other, explained)
    seconded = len(against) > 1 or np.isin(against, supporters(other)).any()
    convinced = seconded and other.evidence.recognised[against].sum() >= CROSS_CHECK.min_matches
    if not convinced or not differ(plain, other):
        return None
    backing = np.setdiff1d(_preferring(plain, other), against)
    cells = np.maximum(2 * plain.evidence.textured, plain.evidence.due)
    seeing = np.flatnonzero(cells >= CROSS_CHECK.min_cells)
    undecided = len(np.setdiff1d(seeing, np.r_[against, backing]))
    return Vote(tuple(backing.tolist()), tuple(against.tolist()), undecided)


def differ(a: Verdict, b: Verdict) -> bool:
    return are_rivals(a, b, CROSS_CHECK.stale_m) or not are_alike(a, b)


def _preferring(place: Verdict, other: Verdict) -> Ints:
    here, there = place.evidence.matches, other.evidence.matches
    return np.flatnonzero(here >= CROSS_CHECK.vote_lead * there + CROSS_CHECK.vote_matches)
