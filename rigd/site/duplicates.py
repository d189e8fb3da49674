"""One recording can't be of two places, nor both teach a model and test it."""

from collections.abc import Iterator, Mapping

from rigd.site.site import SiteTake


def copies(fingerprints: Mapping[SiteTake, str]) -> Iterator[str]:
    """The takes that are the same recording as an earlier one, in words."""
    firsts: dict[str, SiteTake] = {}
    for take, fingerprint in fingerprints.items():
        if (first := firsts.setdefault(fingerprint, take)) is not take:
            yield f"{take.name} is the same recording as {first.name}; set one of them aside"
