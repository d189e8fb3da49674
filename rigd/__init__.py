"""Indoor positioning from Wi-Fi channel state and cameras.

The names below are the Python API. They load on first use, so that the command starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rigd.bus.subscriber import Subscription
    from rigd.drivers.csi.logfile import read_log
    from rigd.drivers.csi.packets import Packets
    from rigd.errors import EXPECTED_FAILURES
    from rigd.export.arrays import export_arrays
    from rigd.fix import Fix
    from rigd.pipeline.model import Model
    from rigd.pipeline.playback import locate_walk

__all__ = [
    "EXPECTED_FAILURES",
    "Fix",
    "Model",
    "Packets",
    "Subscription",
    "export_arrays",
    "locate_walk",
    "read_log",
]

_MODULES = {
    "EXPECTED_FAILURES": "errors",
    "Fix": "fix",
    "Model": "pipeline.model",
    "Packets": "drivers.csi.packets",
    "Subscription": "bus.subscriber",
    "export_arrays": "export.arrays",
    "locate_walk": "pipeline.playback",
    "read_log": "drivers.csi.logfile",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'rigd' has no attribute {name!r}")
        return getattr(import_module(f"rigd.{_MODULES[name]}"), name)
