"""Take the stops that the surveyor names, and say what became of each."""

from rigd.collect.walking.stops import next_point, points_of_other_surveys, stops_problem
from rigd.site.points import POINTS_FILE, Point, Role
from rigd.site.site import Site
from rigd.site.walk import Stop


class StopBook:
    def __init__(self, site: Site, walk_name: str, role: Role) -> None:
        self.stops: list[Stop] = []
        self._site, self._role = site, role
        self._others = points_of_other_surveys(site, walk_name)
        self._has_left = True  # the last stop
        self._is_moving = False

    @property
    def offered(self) -> Point | None:
        """What Enter alone names."""
        return next_point(self._site, self._role, self.stops)

    @property
    def problem(self) -> str | None:
        return stops_problem(self._site, self._role, self.stops, self._others)

    def follow(self, is_moving: bool | None) -> None:
        """None where that is unknown, and then the surveyor is believed."""
        self._is_moving = bool(is_moving)
        self._has_left |= is_moving is not False

    def name(self, typed: str, time_s: float) -> str:
        """`typed` is an id, or nothing for the point on offer."""
        last = self.stops[-1].point if self.stops else None
        if not typed and not self._has_left:
            return f"No stop: the rig has not moved since point {last}."
        point = self._site.points.get(typed) if typed else self.offered
        if point is None:
            return f"No stop: {POINTS_FILE} has no point {typed!r}."
        doubt = ""
        if self._is_moving:
            doubt = " But the rig was moving: undo it with u, and name it while standing still."
        elif not self._has_left and point.id != last:
            doubt = f" But the rig has not moved since point {last}: u undoes the latest stop."
        self.stops.append(Stop(time_s=time_s, point=point.id))
        self._has_left = False
        room = self._site.config.room_at(point.x, point.y)
        place = f"{f'{room}, ' if room else ''}x {point.x:g}, y {point.y:g}"
        return f"Stop on point {point.id} ({place}) at {time_s:.1f} s.{doubt}"

    def undo(self) -> str:
        if not self.stops:
            return "There is no stop to undo."
        self._has_left = True
        return f"The stop on point {self.stops.pop().point} is undone."
