"""The thresholds of locating, stage by stage. Similarities are products of unit descriptors."""

from dataclasses import dataclass
from math import radians


@dataclass(frozen=True)
class Window:
    """How far from its projection a landmark is looked for."""

    radius_rad: float
    min_similarity: float  # the wider the window, the more chance finds
    scales: tuple[float, ...] = ()  # of the Cauchy loss, step by step; without, the pose stays
    sweep: float = 1.0  # the window is this many times as wide as it is high


@dataclass(frozen=True)
class SearchSettings:
    """From features to poses."""

    asked_share: float = 0.65  # of the features, the strongest, are looked up in the index
    min_asked: int = 500  # but all, where there are few
    putative_share: float = 0.3  # of the features keep their match
    rarity_bonus: float = 0.5  # similarity for each unit of commonness less
    proposal_scales: tuple[float, ...] = (8, 4, 2)  # of the loss, from a rough pose
    min_putative_inliers: int = 5  # for a pose to be verified by projection
    min_rival_share: float = 0.4  # of the best pose's inliers, likewise
    max_verified: int = 4  # bounds the time
    same_place_m: float = 0.15  # nearer poses end as one
    loose_sigmas: float = 6.0  # within it, a match without a depth joins in
    keyframes_compared: int = 6  # in full, by the exhaustive search
    keyframes_around: int = 3  # likewise, round a pose
    thin_share: float = 0.25  # of a keyframe's corners; with more in the index, that is in vain
    keyframes_projected: int = 7  # the nearest
    levels_too_small: float = 1.2  # a landmark this far below the finest level can't be seen
    min_likeness: float = 0.4  # about the cosine between two views of a landmark
    level_share: float = 0.5  # of a window's radius that one level of size counts as
    usual_range_m: float = 3.0  # turns a shift into an angle
    exact: Window = Window(radians(1.0), 0.55, (3, 1.5, 1))
    near: Window = Window(radians(2.5), 0.65, (5, 2, 1))
    far: Window = Window(radians(6.0), 0.75, (16, 6, 2))


@dataclass(frozen=True)
class IndexingSettings:
    """Visual words. A map holds words learned with these."""

    words_per_root: float = 0.8  # of the number of descriptors
    samples_per_word: int = 60  # to learn from; bounds the time
    rounds: int = 6  # of k-means; more hardly move the words
    probes: int = 3  # words looked under, as a descriptor often lies between some
    slack_bits: int = 8  # of 128: a signature this much further than the nearest is compared too


@dataclass(frozen=True)
class ProposingSettings:
    """Rough poses from pairs of matches."""

    samples: int = 5000  # pairs; enough where a few matches in a hundred are right
    max_scored: int = 500  # of the pairs that fit; bounds the time
    max_poses: int = 6  # likewise
    min_inverse_depth: float = 0.01  # 1/m; brings a landmark on the horizon to a finite place
    min_slope: float = 0.04  # of a ray; nearer the horizon, height tells no range
    max_range_m: float = 15.0  # nor does it further off
    min_span_m: float = 0.3  # between a pair's landmarks, to give a heading
    max_stretch: float = 0.12  # share by which that span may differ from the map's
    tolerance_rad: float = radians(2.5)  # allows for the tilt that a level pose ignores
    min_support: float = 3.0  # matches; a pair always supports itself
    min_share_of_best: float = 0.35  # of its support, for another pose to be a rival
    same_place_m: float = 0.45  # nearer poses would be refined into one
    same_heading_rad: float = 0.2  # if they also face alike


@dataclass(frozen=True)
class ComparingSettings:
    """Poses from a full comparison with one keyframe."""

    max_matches_for_motion: int = 120  # the most distinct; bounds the time
    tolerance_rad: float = radians(1.2)  # of a match, under a level move
    steps: int = 25  # places tried along the line from the keyframe, up to 4.8 m
    step_m: tuple[float, float] = (0.12, 0.264)  # the first and the last; near ones need care
    miss_sigmas: float = 5.0  # by which a level pose at a rough distance may miss


@dataclass(frozen=True)
class PoseFitSettings:
    """Fitting a pose, and its uncertainty. Sizes are standard deviations."""

    inlier_sigmas: float = 2.5
    loose_sigma: float = 2.0  # 1/m, of the inverse depth of what one keyframe alone saw
    inflation: float = 4.5  # a plain fit takes its matches' errors for independent
    map_inflation: float = 1.3  # so does the adjustment
    map_lever_m: float = 1.5  # the map's errors in heading and scale double this far from it
    least_error_m: float = 0.005  # of any position


@dataclass(frozen=True)
class EvidenceSettings:
    """The cues of one pose. Their weights must be fitted again after a change."""

    good_similarity: float = 0.75  # chance seldom reaches it within a degree of a projection
    close_similarity: float = 0.8  # and this hardly ever, for a rare landmark
    sharp_similarity: float = 0.85  # most matches of a sharp picture do
    never_alike: float = 1.02  # keeps a perfect match's surprise finite
    max_range_m: float = 20.0  # what lies beyond a window is the same from every room
    sector_rad: float = radians(90.0)  # about what one shared wall or object fills
    min_jury: int = 2  # cameras that must remain when the worst is left out
    witness_share: float = 0.5  # of a camera's due cells; others seldom lack as many by chance
    height_slack: float = 1.33  # a fix's height is less exact than a keyframe's
    unranged_worth: float = 0.15  # of a match without a depth, in fixing the place
    min_textured_cells: float = 10.0  # fewer would not be recognised anywhere
    # A landmark's chance of being found again falls off like a Gaussian with these widths.
    refound_within_rad: float = radians(11.7)  # between the survey's line of sight and the rig's
    refound_within_levels: float = 0.95  # between its two sizes
    sure_observations: int = 6  # a landmark seen less often is the less likely to be found
    levels_below_finest: float = 0.5  # a smaller one is not expected
    landmarks_for_due: float = 4.0  # with so many sure ones in a cell, one should be found
    # Shares start from these counts, so that a few cells or matches can't swing them.
    prior_camera_cells: float = 0.5
    prior_due_cells: float = 5.0
    prior_matches: int = 3


@dataclass(frozen=True)
class JudgingSettings:
    """Margins are log-odds over what a fine fix needs."""

    steering: float = 0.01  # similarity that a keyframe loses for each factor e of disbelief
    least_belief: float = 0.02  # the networks exclude no place
    belief_weight: float = 0.4  # of their log belief, in choosing between places
    radio_slack: float = 0.7  # of its own radius, from which Wi-Fi objects
    radio_objection: float = 3.0  # for each radius more
    max_radio_objection: float = 5.0  # so that the surest poses outlast a moved transmitter
    max_radio_consent: float = 1.5  # as Wi-Fi, too, only knows surveyed places
    max_fine_radius_m: float = 0.3
    min_anchors: int = 12  # matches of known depth or their worth, for a fine fix
    max_heading_sigma_rad: float = radians(2.0)  # a vaguer heading is not given
    rival_apart_m: float = 0.4  # poses further apart are two places
    rival_turn_rad: float = 0.2
    tie_gap: float = 0.7  # a rival this close behind rules out a fine fix
    twin_gap: float = 3.5  # one that would be fine itself does so from further behind
    twin_share: float = 0.6  # if it has this share of the matches
    close_rival_share: float = 0.8  # a pose at the same place with as many widens the radius
    close_rival_gap: float = 3.0  # a rival within it gets the same effort as the leader
    plausible_margin: float = -5.5  # below it, a pose is not worth following
    promising_margin: float = -3.5  # above it, a closer look may make it fine
    lone_matches: int = 20  # in one camera, earn it that look too
    narrow_miss_margin: float = -1.7  # above it even then, so may a full comparison
    faulty_miss_margin: float = -1.3  # for a pose that needs a fault, as look-alikes do
    sure_margin: float = 0.5  # ends the search
    sure_radius_m: float = 0.1  # if the pose is this tight
    sides: int = 3  # cameras; with so many for it, any fine pose ends it
    side_matches: int = 10  # that each of them needs
    beyond_doubt: float = 4.0  # ends it anyway
    # The more poses are tried, the more of the best one's margin is luck.
    unsettled_luck: float = 0.3  # if no stage ended the search
    exhaustive_luck: float = 0.9  # after a full comparison with other keyframes than the nearest


SEARCH = SearchSettings()
INDEXING = IndexingSettings()
PROPOSING = ProposingSettings()
COMPARING = ComparingSettings()
POSE_FIT = PoseFitSettings()
EVIDENCE = EvidenceSettings()
JUDGING = JudgingSettings()
