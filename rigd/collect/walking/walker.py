"""Record a walk until the surveyor, the input or the disk ends it."""

from collections.abc import Iterator
from dataclasses import dataclass

from rigd.capture.source import Source
from rigd.collect.walking.lookout import Lookout
from rigd.collect.walking.naming import StopBook
from rigd.collect.walking.saver import WalkSaver
from rigd.collect.walking.screen import Screen
from rigd.errors import InputError
from rigd.models.vision.mapping.walks.settings import FRAMES
from rigd.site.site import Site
from rigd.site.walk import Stop, Walk
from rigd.system.keyboard import END_OF_INPUT, Keyboard

_KEYS = (
    "Stand on a point and type its id, then Enter; Enter alone names the point on offer."
    " u, Enter: undo a stop. q, Enter or Ctrl-C: finish."
)
_LOW_DISK_S = 180.0
_LONG_SURVEY_S = FRAMES.max_sets * FRAMES.min_interval_s - 120  # two minutes are left to finish
_CUE_AHEAD_S = 1.0  # the time that it takes to read and type


@dataclass(frozen=True)
class Outcome:
    summary: str
    problems: list[str]
    failure: OSError | None  # what cut it short


class Walker:
    def __init__(
        self, site: Site, book: StopBook, source: Source, saver: WalkSaver, keyboard: Keyboard
    ) -> None:
        self._site, self._source, self._saver, self._keyboard = site, source, saver, keyboard
        self._book, self._ending = book, False
        self._lookout, self._screen = Lookout(site.config, source), Screen()
        self._told_of_disk = self._told_of_length = self._asked_to_finish = False

    def walk(self, timeout_s: float) -> Outcome:
        failure = self._record(timeout_s)
        saver, problems = self._saver, list(self._problems(failure))
        if not (writer := saver.writer):
            causes = "".join(f"; {problem}" for problem in problems)
            raise failure or InputError(f"{saver.path}: nothing usable was recorded{causes}")
        try:
            saver.finish(problems)
        except OSError as error:
            failure = failure or error
        summary = (
            f"{saver.duration_s:.0f} s with {writer.packets} packets, {writer.sets} frame sets"
            f" and {len(self._book.stops)} stops"
        )
        return Outcome(summary, problems, failure)

    def end(self, *_: object) -> None:
        """Finish in good order, with the next readings. A signal may call it."""
        self._ending = True

    def _record(self, timeout_s: float) -> OSError | None:
        """Returns the disk's error, if that is what ended it."""
        self._screen.say(_KEYS)
        started_s, cues = None, self._recorded_stops()
        try:
            while not self._ending and (readings := self._source.rig.poll()):
                self._saver.save(readings, self._lookout.see(readings))
                self._book.follow(self._lookout.is_moving)
                for trouble in self._lookout.stretches.begun:
                    self._screen.say(f"{trouble.what}: {trouble.advice}", alarm=trouble.spoils)
                while cues and cues[0].time_s - _CUE_AHEAD_S <= readings.time_s:
                    self._screen.say(f"The replay stops on point {cues.pop(0).point}: name it now.")
                for line in self._keyboard.lines() if self._saver.writer else ():
                    self._obey(line)
                self._mind_length()
                self._screen.progress(self._progress, self._prompt)
                started_s = readings.time_s if started_s is None else started_s
                if readings.time_s - started_s >= timeout_s or self._saver.is_at_limit:
                    break
        except OSError as error:
            self._screen.say("The recording has ended: stop walking.", alarm=True)
            return error
        finally:
            self._screen.clear()
        return None

    def _recorded_stops(self) -> list[Stop]:
        """Whoever rehearses on a replay can't see where the rig stands."""
        take = self._source.take
        return Walk(take.path).stops(self._site.points) if take else []

    def _problems(self, failure: OSError | None) -> Iterator[str]:
        writer = self._saver.writer
        if failure or self._saver.is_at_limit:
            cause = failure.strerror if failure else "that is the limit of one walk"
            yield f"cut off at {self._saver.duration_s:.0f} s: {cause}"
        yield from self._lookout.problems(writer.origin_s if writer else 0)
        if writer and (problem := self._book.problem):
            yield problem

    def _obey(self, line: str) -> None:
        word = "" if line in self._site.points else line.lower()
        if word in ("q", "quit", END_OF_INPUT):
            self._finish_or_warn()
            return
        self._asked_to_finish = False
        if word in ("u", "undo"):
            notice = self._book.undo()
        else:
            notice = self._book.name(line, self._saver.duration_s)
        self._saver.save_stops(self._book.stops, self._site.points)
        self._screen.say(notice)

    def _finish_or_warn(self) -> None:
        """A missing stop can be added now, and never later."""
        if self._keyboard.is_terminal and self._book.problem and not self._asked_to_finish:
            self._asked_to_finish = True
            advice = "Walk on, or type q again to finish all the same."
            self._screen.say(f"Not yet: {self._book.problem}. {advice}", alarm=True)
        else:
            self.end()

    def _mind_length(self) -> None:
        is_long = self._saver.role == "reference" and self._saver.duration_s > _LONG_SURVEY_S
        if is_long and not self._told_of_length:
            self._told_of_length = True
            advice = "finish on a mark within two minutes, and go on in a new walk"
            self._screen.say(f"nearly too long to map: {advice}", alarm=True)

    def _progress(self) -> str:
        if not (writer := self._saver.writer):
            return "waiting for the first readings"
        room_s = self._saver.room_s()
        if room_s is not None and room_s < _LOW_DISK_S and not self._told_of_disk:
            self._told_of_disk = True
            self._screen.say(f"the disk has room for {room_s:.0f} s more", alarm=True)
        minutes, seconds = divmod(int(self._saver.duration_s), 60)
        troubles = ", ".join(trouble.what for trouble in self._lookout.stretches.current)
        stops = f"stops {len(self._book.stops)}{' (more needed)' if self._book.problem else ''}"
        return f"{minutes}:{seconds:02}, sets {writer.sets}, {stops} | {troubles or 'all well'}"

    def _prompt(self) -> str:
        offered = self._book.offered
        return f"point{f' [{offered.id}]' if offered else ''}: {self._keyboard.typed}"
