"""Keep one camera streaming, from a thread of its own."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rigd.drivers.backlog import Backlog
from rigd.drivers.errors import DriverError
from rigd.drivers.lock import Busy, hold
from rigd.drivers.rig import Frame
from rigd.drivers.v4l2 import CameraFailure, CameraLost, CameraRefused, Mode

_READ_S = 0.1  # how soon the thread notices that it should end
_RETRY_S = 0.25
_STALL_S, _STALL_FRAMES = 0.5, 3
_STALLED = "stalled"
_STARTING_S = 7.0  # OpenCV waits for two frames, and can't be interrupted meanwhile


@dataclass(frozen=True)
class CameraSettings:
    name: str
    device: Path | None
    mode: Mode


class Stream(Protocol):
    """As `V4l2Stream`."""

    def read(self, timeout_s: float) -> tuple[bytes, float] | None: ...

    def close(self) -> None: ...


OpenStream = Callable[[Path, Mode], Stream]


class Camera:
    """Opens the device, and opens it again whenever it fails or stalls."""

    def __init__(
        self, name: str, device: Path, mode: Mode, open_stream: OpenStream, arrived: threading.Event
    ) -> None:
        self.name = name
        self.has_streamed = False
        self.frames: Backlog[Frame] = Backlog()
        self._device, self._mode = device, mode
        self._open_stream, self._arrived = open_stream, arrived
        self._stall_s = max(_STALL_S, _STALL_FRAMES / mode.fps)
        self._failure: CameraFailure | Busy | None = CameraLost("does not start")
        self._started_s = self._frame_s = time.monotonic()
        self._tried = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def failure(self) -> CameraFailure | Busy | None:
        """Why no frames come now. Told by the clock too, as the thread may hang in the driver."""
        if failure := self._failure:
            return failure
        return CameraLost(_STALLED) if time.monotonic() - self._frame_s > self._stall_s else None

    def await_start(self) -> None:
        """Wait for the first frame or failure."""
        self._tried.wait(max(self._started_s + _STARTING_S - time.monotonic(), 0))

    def raise_lasting_failure(self) -> None:
        """Raise a failure that is not one that may pass."""
        failure = self._failure
        if isinstance(failure, Busy):
            raise Busy(f"{self.name}: {failure}")
        if isinstance(failure, CameraRefused):
            raise DriverError(f"{self.name} ({self._device}): {failure}; {failure.remedy}")

    def stop(self) -> None:
        """Tell the thread to end, without waiting."""
        self._closing.set()

    def close(self) -> None:
        self.stop()
        self._thread.join(_STARTING_S)

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                self._stream()
            except (CameraFailure, Busy) as failure:
                self._failure = failure
            except OSError as error:
                self._failure = CameraLost(str(error))
            self._tried.set()
            self._closing.wait(_RETRY_S)

    def _stream(self) -> None:
        # The node behind a port's name changes when the camera is plugged in again.
        node = Path(os.path.realpath(self._device))
        with hold(str(node)), closing(self._open_stream(node, self._mode)) as stream:
            heard_s = time.monotonic()
            while not self._closing.is_set():
                if frame := stream.read(_READ_S):
                    heard_s = time.monotonic()
                    self._deliver(*frame)
                elif time.monotonic() - heard_s > 2 * self._stall_s:
                    raise CameraLost(_STALLED)

    def _deliver(self, jpeg: bytes, captured_s: float) -> None:
        self.frames.add(Frame(self.name, jpeg, captured_s, captured_s), captured_s)
        self._frame_s, self._failure, self.has_streamed = captured_s, None, True
        self._arrived.set()
        self._tried.set()
