"""What the recorder keeps."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RecorderSettings:
    default_mb: int = 2000  # about half an hour of four cameras on the move
    least_mb: int = 10  # a few seconds
    disk_share: float = 0.9  # of the room that there is, so that others can still write
    longest_walk_s: float = 60.0  # long enough to calibrate on, or to renew a room with
    largest_walk_share: float = 1 / 8  # of the size, as walks make room whole
    held_round_s: float = 10.0  # before an incident and after it
    held_share: float = 0.5  # of the size; the rest is always the recent past
    moved_m: float = 0.02  # a standing rig's fine fixes scatter less
    turned_deg: float = 1.0
    retry_after_s: float = 2.0  # after the disk has failed


SETTINGS = RecorderSettings()
