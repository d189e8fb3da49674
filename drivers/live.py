"""The real card and cameras, as a `Rig`."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from rigd.drivers.camera import Camera, CameraSettings, OpenStream
from rigd.drivers.csi.feed import PacketFeed
from rigd.drivers.csi.packets import NO_PACKETS
from rigd.drivers.csi.source import Source
from rigd.drivers.errors import DriverError
from rigd.drivers.lock import hold
from rigd.drivers.rig import POLL_S, RADIO, Frame, Readings
from rigd.drivers.v4l2 import V4l2Stream

NO_DEVICE = "no device in site.toml"


class LiveRig:
    """Devices may fail and return. Only what waiting can't mend is raised, and only at the start.

    What `poll` is not called for within a second is dropped, and counts as an overrun.
    """

    def __init__(
        self,
        cameras: Sequence[CameraSettings],
        open_source: Callable[[], Source] | None,
        open_stream: OpenStream = V4l2Stream,
    ) -> None:
        self.cameras = tuple(camera.name for camera in cameras)
        self.has_radio = open_source is not None
        self._unset = {camera.name: NO_DEVICE for camera in cameras if not camera.device}
        self._arrived = threading.Event()
        self._cameras: list[Camera] = []
        self._feed: PacketFeed | None = None
        self._held = ExitStack()
        try:
            self._start_cameras(cameras, open_stream)
            has_opened = any(camera.has_streamed for camera in self._cameras)
            if open_source:
                source = open_source()
                has_opened |= source.fault is None
                self._feed = PacketFeed(source)
                self._held.callback(self._feed.close)
            if not has_opened:
                raise self._no_sensor()
        except BaseException:
            self.close()
            raise
        self._take_frames()  # of cameras that were quicker than others

    def poll(self, wait_s: float = POLL_S) -> Readings | None:
        """Wait until a frame arrives or `wait_s` has passed. None once the input has ended."""
        ended = self._feed and self._feed.source.ended and not self._cameras
        self._arrived.wait(wait_s)
        self._arrived.clear()
        frames, frame_overruns = self._take_frames()
        packets, overruns = self._feed.take() if self._feed else (NO_PACKETS, 0)
        if ended and not len(packets):
            return None
        overruns += frame_overruns
        return Readings(time.monotonic(), packets, frames, overruns, self._faults())

    def close(self) -> None:
        """Release every device and thread."""
        for camera in self._cameras:
            camera.stop()
        self._held.close()

    def _start_cameras(self, cameras: Sequence[CameraSettings], open_stream: OpenStream) -> None:
        wired = [(camera, camera.device) for camera in cameras if camera.device]
        for _, device in wired:
            # The port stays ours while its camera is unplugged.
            self._held.enter_context(hold(f"camera {device}"))
        for settings, device in wired:
            camera = Camera(settings.name, device, settings.mode, open_stream, self._arrived)
            self._cameras.append(camera)
            self._held.callback(camera.close)
        for camera in self._cameras:
            camera.await_start()
            camera.raise_lasting_failure()

    def _no_sensor(self) -> DriverError:
        causes = "; ".join(f"{name}: {cause}" for name, cause in self._faults().items())
        return DriverError(
            f"no sensor could be opened ({causes or 'no cameras, and no source of CSI'});"
            " `rigd doctor` says how to mend that"
        )

    def _take_frames(self) -> tuple[list[Frame], int]:
        frames, overruns = [], 0
        for camera in self._cameras:
            taken, lost = camera.frames.take()
            frames += taken
            overruns += lost
        return sorted(frames, key=lambda frame: frame.time_s), overruns

    def _faults(self) -> dict[str, str]:
        faults = {camera.name: str(cause) for camera in self._cameras if (cause := camera.failure)}
        if self._feed and (fault := self._feed.fault):
            faults[RADIO] = fault
        return faults | self._unset
