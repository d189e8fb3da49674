"""Publish to ROS 2, over DDS."""

import math
import queue
import threading
from contextlib import suppress

import structlog

from rigd.fix import Update
from rigd.outputs.newest import steady_s
from rigd.ros.dds import READ_DEPTH, Participant
from rigd.ros.messages import TRANSFORMS, diagnostics, fix_messages, fix_topics
from rigd.ros.names import DIAGNOSTICS_TOPIC, TF_TOPIC, RosSettings
from rigd.site.floor import Floor

_QUEUED_UPDATES = 8
_DIAGNOSTICS_EVERY_S = 1.0
_LOOK_AT_TF_EVERY_S = 0.2
_FLUSH_S = 1.0
log = structlog.get_logger()


class RosOutput:
    """Writes from a thread, so that neither DDS nor a subscriber holds up a fix."""

    def __init__(self, settings: RosSettings) -> None:
        self._names = names = settings.names
        self._dds = Participant(settings.domain, settings.interface)
        for topic, kind in fix_topics(names).items():
            self._dds.advertise(topic, kind)
        self._tf_child = names.base_frame
        self._tf_readers = [
            self._dds.subscribe(TF_TOPIC, TRANSFORMS, latched=False),
            self._dds.subscribe(f"{TF_TOPIC}_static", TRANSFORMS, latched=True),
        ]
        self._diagnosed: tuple[str, float] = ("", -math.inf)
        self._looked_s = -math.inf
        self._updates: queue.Queue[Update | None] = queue.Queue(_QUEUED_UPDATES)
        self._thread = threading.Thread(target=self._run, name="ros", daemon=True)
        self._thread.start()
        log.info(f"ROS 2 domain {settings.domain} on {settings.interface}: {names.topic('pose')}")

    def show_floor(self, floor: Floor) -> None:
        """Subscribers have no use for it."""

    def publish(self, update: Update) -> None:
        with suppress(queue.Full):
            self._updates.put_nowait(update)

    def close(self) -> None:
        with suppress(queue.Full):
            self._updates.put(None, timeout=_FLUSH_S)
        self._thread.join(2 * _FLUSH_S)

    def _run(self) -> None:
        while update := self._updates.get():
            fix, now_s = update.fix, steady_s()
            if now_s - self._looked_s >= _LOOK_AT_TF_EVERY_S:
                self._looked_s = now_s
                self._give_way_on_tf()
            for topic, message in fix_messages(fix, self._names, self._tf_child):
                self._dds.write(topic, message)
            status, said_s = self._diagnosed
            if fix.status != status or now_s - said_s >= _DIAGNOSTICS_EVERY_S:
                self._diagnosed = fix.status, now_s
                self._dds.write(DIAGNOSTICS_TOPIC, diagnostics(fix, update.health, self._names))
        self._tf_readers.clear()
        self._dds.close()

    def _give_way_on_tf(self) -> None:
        """A frame can have only one parent, and on a robot the base's is `odom` (REP 105)."""
        base = self._names.base_frame
        heard = (message for tf in self._tf_readers for message in tf.take(READ_DEPTH))
        links = (link for message in heard for link in getattr(message, "transforms", ()))
        if any(link.child_frame_id == base for link in links):
            self._tf_child = f"{self._names.namespace}/{base}"
            self._tf_readers.clear()
            log.info(f"ROS 2: another node places {base}, so rigd's transform is {self._tf_child}")
