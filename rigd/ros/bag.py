"""Write ROS 2 messages into an MCAP file."""

from types import SimpleNamespace
from typing import BinaryIO

from mcap.well_known import MessageEncoding, Profile, SchemaEncoding
from mcap.writer import Writer

from rigd.ros.cdr import serialize
from rigd.ros.definitions import definition_text, full_name, type_hash
from rigd.ros.messages import nanoseconds


class Bag:
    """Indexed and compressed, with each message's definition, as `ros2 bag record` writes it."""

    def __init__(self, file: BinaryIO) -> None:
        self._writer = Writer(file)
        self._writer.start(Profile.ROS2, library="rigd")
        self._schemas: dict[str, int] = {}  # by kind
        self._channels: dict[str, int] = {}  # by topic

    def add(self, time_s: float, topic: str, kind: str, message: SimpleNamespace) -> None:
        """`time_s` is in seconds since 1970."""
        if topic not in self._channels:
            self._channels[topic] = self._new_channel(topic, kind)
        time_ns = nanoseconds(time_s)
        self._writer.add_message(self._channels[topic], time_ns, serialize(kind, message), time_ns)

    def finish(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]

    def _new_channel(self, topic: str, kind: str) -> int:
        if kind not in self._schemas:
            self._schemas[kind] = self._writer.register_schema(
                full_name(kind), SchemaEncoding.ROS2, definition_text(kind).encode()
            )
        about = {"offered_qos_profiles": "", "topic_type_hash": type_hash(kind)}
        return self._writer.register_channel(topic, MessageEncoding.CDR, self._schemas[kind], about)
