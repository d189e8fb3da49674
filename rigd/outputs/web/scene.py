"""A floor as the page draws it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from rigd.outputs.plan import check_plan
from rigd.site.coverage import coverage_of
from rigd.site.floor import Floor


@dataclass(frozen=True)
class Scene:
    json: str
    plan_image: Path | None
    plan_type: str

    @classmethod
    def of(cls, floor: Floor) -> Self:
        """Holds no device's path or address."""
        config, image = floor.config, floor.plan_image
        plan_type, plan = "", None
        if image and config.floor_plan:
            plan_type = check_plan(image)
            plan = {"url": f"plan?{image.stat().st_mtime_ns}", "extent": config.floor_plan.extent}
        coverage, states = coverage_of(floor), floor.states()
        drawn = {
            "name": config.name,
            "rooms": [room.model_dump() for room in config.rooms],
            "transmitters": [{"name": t.name, "position": t.position} for t in config.transmitters],
            "cameras": [
                c.model_dump(include={"name", "yaw_deg", "fov_deg"}) for c in config.cameras
            ],
            "marks": [
                {"id": mark.id, "x": mark.x, "y": mark.y, "takes": floor.takes.get(mark.id, 0)}
                | {"state": states[mark.id]}
                for mark in floor.marks
            ],
            "walks": [asdict(walk) for walk in floor.walks],
            "covered": coverage.share if coverage else None,
            "uncovered": coverage.gaps if coverage else [],
            "plan": plan,
        }
        return cls(json.dumps(drawn), image if plan else None, plan_type)
