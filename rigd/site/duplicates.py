"""One recording can't be of two places, nor both teach a model and test it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from rigd.site.site import SiteTake


def copies(fingerprints: Mapping[SiteTake, str]) -> Iterator[str]:
    """A sentence for each recording that is in several takes."""
    names = defaultdict(list)
    for take, fingerprint in fingerprints.items():
        names[fingerprint].append(take.name)
    for first, *others in names.values():
        if others:
            more = f" and {len(others) - 1} more" if others[1:] else ""
            yield f"{first} is the same recording as {others[0]}{more}; set all but one aside"
