"""Check the user's floor-plan image before a browser or a plot has to decode it."""

import warnings
from pathlib import Path

from rigd.errors import InputError

MAX_PLAN_BYTES = 20 * 2**20
MAX_PLAN_PIXELS = 40_000_000


def check_plan(path: Path) -> str:
    """The image's media type, if it is a whole PNG or JPEG within the limits."""
    from PIL import Image  # the daemon of a site without a plan does without it

    if not path.is_file():
        raise InputError(f"{path}: the floor plan is not there")
    if path.stat().st_size > MAX_PLAN_BYTES:
        raise InputError(f"{path}: the floor plan is over the limit of {MAX_PLAN_BYTES >> 20} MB")
    too_large = InputError(
        f"{path}: the floor plan is over the limit of {MAX_PLAN_PIXELS // 10**6} megapixels"
    )
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=("PNG", "JPEG")) as image,
        ):
            if image.width * image.height > MAX_PLAN_PIXELS:
                raise too_large
            if image.format == "PNG":
                image.verify()
                return "image/png"
            image.draft(None, (1, 1))  # a JPEG has no checksum, but decodes quickly at 1/8 size
            image.load()
            return "image/jpeg"
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "the floor plan is not a whole PNG or JPEG"
        raise InputError(f"{path}: {cause}") from None
