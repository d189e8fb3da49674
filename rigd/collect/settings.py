"""What a recording's `take.json` says of the rig that made it."""

from importlib.metadata import version

from rigd.capture.source import Source
from rigd.site.config import SiteConfig


def rig_settings(config: SiteConfig, source: Source) -> dict[str, object]:
    return {
        "rigd": version("rigd"),
        "radio": config.radio.model_dump(),
        "cameras": [camera.model_dump() for camera in config.cameras],
        **({"replay": str(source.take.path)} if source.take else {}),
    }
