"""Run all cameras together for a moment, as they share the USB's bandwidth."""

import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

from rigd.doctor.report import Finding, failed, not_checked, ok, warning
from rigd.drivers.camera import Camera, CameraSettings, OpenStream
from rigd.drivers.jpeg import BadFrame, Picture
from rigd.drivers.live import NO_DEVICE
from rigd.drivers.lock import Busy
from rigd.drivers.rig import POLL_S, Frame

_LEAST_RATE_SHARE = 0.7
_FRAMES_CHECKED = 5  # the last ones, as the first are black while the exposure settles


def check_cameras(
    cameras: Sequence[CameraSettings], open_stream: OpenStream, watch_s: float
) -> list[Finding]:
    """One finding for each camera."""
    with ExitStack() as opened:
        running = {
            c.name: opened.enter_context(
                closing(Camera(c.name, c.device, c.mode, open_stream, threading.Event()))
            )
            for c in cameras
            if c.device
        }
        frames = _watch(list(running.values()), watch_s)
        return [_judge(c, running.get(c.name), frames.get(c.name, [])) for c in cameras]


def _watch(cameras: Sequence[Camera], watch_s: float) -> dict[str, list[Frame]]:
    for camera in cameras:
        camera.await_start()
    frames: dict[str, list[Frame]] = {camera.name: [] for camera in cameras}
    end_s = time.monotonic() + watch_s
    while time.monotonic() < end_s and any(camera.has_streamed for camera in cameras):
        time.sleep(POLL_S)
        for camera in cameras:
            frames[camera.name] += camera.frames.take()[0]
    return frames


def _judge(settings: CameraSettings, camera: Camera | None, frames: Sequence[Frame]) -> Finding:
    name = settings.name
    if camera is None:
        return failed(name, NO_DEVICE, "plug it in; `rigd doctor` then ends with its `device` line")
    failure = camera.failure
    if isinstance(failure, Busy):
        return not_checked(name, failure)
    if failure:
        return failed(name, f"{settings.device}: {failure}", failure.remedy)
    last = frames[-_FRAMES_CHECKED:]
    causes = [cause for frame in last if (cause := _why_unusable(frame))]
    if 2 * len(causes) > len(last):
        remedy = "uncover the lens, or light the room" if "black" in causes else "change its cable"
        return failed(name, f"its frames are {causes[-1]}", remedy)
    if len(last) > 1 and len({frame.jpeg for frame in last}) == 1:
        return failed(name, "frozen: it repeats one frame", "unplug it and plug it in again")
    span_s = frames[-1].time_s - frames[0].time_s if frames else 0
    if span_s and (rate := (len(frames) - 1) / span_s) < _LEAST_RATE_SHARE * settings.mode.fps:
        remedy = "light the room, as it may be exposing for longer; or lower its fps in site.toml"
        return warning(name, f"{rate:.0f} frames/s, not {settings.mode.fps:g}", remedy)
    return ok(name, str(settings.mode))


def _why_unusable(frame: Frame) -> str | None:
    try:
        Picture(frame.jpeg)
    except BadFrame as cause:
        return str(cause)
    return None
