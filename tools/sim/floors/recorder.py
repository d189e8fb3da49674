"""Writes what a rendered rig records as a site."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rigd.site.take import LOG_FILE, frame_file
from tools.sim.motion import Trajectory, steady
from tools.sim.pushing import Push
from tools.sim.radio import Radio
from tools.sim.rooms import NOISE, FakeRig, World

MARK_SCATTER = 0.015, 0.015, 3.0  # how far the rig stands off a mark: x, y, heading
_MID_GREY = 125
_TAKE_S, _FIRST_SET_S, _FRAMES_A_SECOND = 1.25, 0.2, 30
_SKEWS_S = 0.007, 0.017  # from a set's first frame to its last, at a walk's start and end
_STAMP_JITTER_S = 0.0002


@dataclass(frozen=True)
class Sensor:
    """What the cameras make of the light."""

    softness_px: float
    vignetting: float = 0.0  # the share of light lost in the corners
    auto_exposure: float = 0.0  # 1 brings every picture to mid grey
    delays_s: Any = 0.0  # by which each camera's time stamps are late
    jpeg_quality: int = 80


class Recorder:
    def __init__(self, site: Path, rig: FakeRig, sensor: Sensor) -> None:
        site.mkdir(parents=True)
        self.site, self.rig, self._sensor = site, rig, sensor
        self._points: list[str] = []
        width, height = rig.size
        down, across = np.mgrid[-height / 2 : height / 2, -width / 2 : width / 2]
        falloff = 1 - sensor.vignetting * (down**2 + across**2) / (width**2 + height**2) * 4
        self._falloff = np.dstack([falloff] * 3).astype(np.float32)
        # Each picture takes a stretch of this: drawing its own would take longer than rendering.
        self._noise = (
            np.random.default_rng(0).normal(0, NOISE, 12 * width * height).astype(np.float32)
        )

    def marks(self, places: Any) -> list[int]:
        """Points without a take, for a walk to stop on. Gives their ids."""
        ids = [len(self._points) + n for n in range(1, len(places) + 1)]
        self._points += [f"{n},{x},{y},reference,0" for n, (x, y) in zip(ids, places, strict=True)]
        return ids

    def takes(self, survey: str, typed: Any, world: World, radio: Radio | None = None) -> None:
        """A standing take and a point for each x, y and heading."""
        rig, marked = self.rig, survey == "reference"
        for x, y, heading in typed:
            take = self.site / "surveys" / survey / str(len(self._points) + 1)
            take.mkdir(parents=True)
            role = survey if marked else "test"
            self._points.append(f"{take.name},{x:.4f},{y:.4f},{role},{heading:.2f}")
            pose = rig.random.normal((x, y, heading), np.multiply(MARK_SCATTER, marked))
            standing = steady(rig.set_down(*pose), (0, 0), 0, 0)
            self._frame_set(take, 0, world, standing, np.zeros(len(rig.cameras)))
            if radio:
                (take / LOG_FILE).write_bytes(radio.log(standing, _TAKE_S, rig.random))

    def walk(
        self,
        folder: str,
        role: str,
        push: Push,
        every: int,
        world_at: Callable[[float], World],
        radio: Radio,
        stops: Sequence[int] = (),
    ) -> None:
        """Keeps one frame set in `every`. Only a test walk holds its own truth."""
        walk, random = self.site / folder, self.rig.random
        walk.mkdir(parents=True)
        times_s = np.arange(_FIRST_SET_S, push.duration_s, every / _FRAMES_A_SECOND)
        # Each camera runs at a rate of its own, so they drift apart.
        phases = random.normal(size=len(self.rig.cameras))
        phases = (phases - phases.mean()) / np.ptp(phases)
        stamps_s = times_s[:, None] + np.outer(np.linspace(*_SKEWS_S, len(times_s)), phases)
        for number, stamps in enumerate(stamps_s):
            exposed_s = random.normal(stamps - self._sensor.delays_s, _STAMP_JITTER_S)
            self._frame_set(walk, number, world_at(times_s[number]), push.trajectory, exposed_s)
        (walk / LOG_FILE).write_bytes(radio.log(push.trajectory, push.duration_s, random))
        names = [camera.name for camera in self.rig.cameras]
        stamped = (f"{frame_file(names[k], n)},{at:.4f}" for (n, k), at in np.ndenumerate(stamps_s))
        _write_table(walk / "times.csv", "file,time_s", stamped)
        sets = [
            {"time_s": round(stamps.mean(), 4), "skew_ms": round(1e3 * np.ptp(stamps), 1)}
            for stamps in stamps_s
        ]
        (walk / "take.json").write_text(json.dumps({"role": role, "frame_sets": sets}))
        if stops:
            rows = (f"{at:.1f},{point}" for at, point in zip(push.stops_s, stops, strict=True))
            _write_table(walk / "stops.csv", "time_s,point", rows)
        truth = walk / "truth.csv" if role == "test" else self.site / f"{walk.name}-truth.csv"
        rows = (
            f"{n},{times_s[n]:.4f},{x:.4f},{y:.4f},{(heading + 180) % 360 - 180:.2f}"
            for n, (x, y, *_, heading) in enumerate(push.trajectory(times_s))
        )
        _write_table(truth, "frame,t,x,y,heading_deg", rows)

    def describe(self, name: str = "", **tables: list[dict[str, Any]]) -> None:
        """Write points.csv, and site.toml with the cameras and these other tables."""
        _write_table(self.site / "points.csv", "id,x,y,role,heading_deg", self._points)
        tables["cameras"] = [
            {"name": camera.name, "yaw_deg": camera.yaw_deg, "fov_deg": camera.fov_deg}
            for camera in self.rig.cameras
        ]
        lines = [f'name = "{name or self.site.name}"']
        for kind, entries in tables.items():
            for entry in entries:
                lines += ["", f"[[{kind}]]", *(f"{k} = {json.dumps(v)}" for k, v in entry.items())]
        (self.site / "site.toml").write_text("\n".join(lines) + "\n")

    def _frame_set(
        self, folder: Path, number: int, world: World, trajectory: Trajectory, times_s: Any
    ) -> None:
        jpeg = cv2.IMWRITE_JPEG_QUALITY, self._sensor.jpeg_quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1
        for index, camera in enumerate(self.rig.cameras):
            light = self.rig.expose(world, index, trajectory, times_s[index])
            file = folder / frame_file(camera.name, number)
            cv2.imwrite(str(file), self._developed(light), jpeg)

    def _developed(self, light: Any) -> Any:
        light = cv2.GaussianBlur(light, (0, 0), self._sensor.softness_px) * self._falloff
        gain = (_MID_GREY / float(light[::8, ::8].mean())) ** self._sensor.auto_exposure
        start = self.rig.random.integers(self._noise.size - light.size)
        noise = self._noise[start : start + light.size].reshape(light.shape)
        return cv2.addWeighted(light, gain, noise, gain, 0, dtype=cv2.CV_8U)


def _write_table(path: Path, header: str, rows: Iterable[str]) -> None:
    path.write_text("\n".join([header, *rows]) + "\n")
