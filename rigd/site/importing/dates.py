"""When imported takes were recorded. The card's clock tells no date."""

from collections.abc import Sequence
from datetime import UTC, datetime

from rigd.site.importing.manifest import PlannedTake

# Files that follow each other this closely may have been copied, in any order.
_ONE_BATCH_S = 60


def recording_dates(takes: Sequence[PlannedTake]) -> dict[str, datetime]:
    """By take: the manifest's date; else when the last file of its batch was written."""
    written_s = {take.name: max(path.stat().st_mtime for path in take.sources) for take in takes}
    dates, end_s, later_s = {}, 0.0, float("inf")
    for name, time_s in sorted(written_s.items(), key=lambda item: -item[1]):
        end_s, later_s = time_s if later_s - time_s > _ONE_BATCH_S else end_s, time_s
        dates[name] = datetime.fromtimestamp(end_s, UTC)
    return dates | {take.name: take.recorded_at for take in takes if take.recorded_at}
