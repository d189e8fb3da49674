"""Choose the frame sets of a walk that are worth keeping."""

import math

# Sets this far apart overlap by three quarters of a view at 120 degrees a second.
MOVING_GAP_S = 0.14
# Those of a standing rig add nothing, but a replay takes a longer pause for lost cameras.
STANDING_GAP_S = 0.3


class Thinner:
    def __init__(self) -> None:
        self._offered_s = self._kept_s = -math.inf

    def keeps(self, time_s: float, longest_gap_s: float) -> bool:
        """Whether waiting for the set after this one would leave too long a gap."""
        next_s = time_s + (time_s - self._offered_s)
        self._offered_s = time_s
        if next_s - self._kept_s <= longest_gap_s:
            return False
        self._kept_s = time_s
        return True
