"""A DDS participant whose topics, types and quality of service are those that ROS 2 expects."""

import socket
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from xml.sax.saxutils import quoteattr

from rigd.errors import InputError, in_extra
from rigd.ros.definitions import Field, fields_of, type_hash
from rigd.ros.names import LOOPBACK

try:
    from cyclonedds.core import DDSException
    from cyclonedds.domain import Domain, DomainParticipant
    from cyclonedds.idl import make_idl_struct, types
    from cyclonedds.pub import DataWriter
    from cyclonedds.qos import Policy, Qos
    from cyclonedds.sub import DataReader
    from cyclonedds.topic import Topic
except ImportError as error:
    raise InputError(f"--ros needs cyclonedds ({error}), {in_extra('ros')}") from None

READ_DEPTH = 64
_WRITE_DEPTH = 10
# Without multicast, rigd calls at the well-known ports of the first participants, again and again.
_ON_LOOPBACK = """<CycloneDDS><Domain>
<General>
  <Interfaces><NetworkInterface address="127.0.0.1" multicast="false"/></Interfaces>
  <AllowMulticast>false</AllowMulticast>
</General>
<Discovery>
  <ParticipantIndex>auto</ParticipantIndex>
  <MaxAutoParticipantIndex>60</MaxAutoParticipantIndex>
  <SPDPInterval>1s</SPDPInterval>
  <Peers><Peer Address="127.0.0.1" PruneDelay="inf"/></Peers>
</Discovery>
</Domain></CycloneDDS>"""
_ON_A_NETWORK = """<CycloneDDS><Domain>
<General><Interfaces><NetworkInterface name={}/></Interfaces></General>
</Domain></CycloneDDS>"""


class Participant:
    """Its configuration is its own, so that no $CYCLONEDDS_URI opens it to the network."""

    def __init__(self, domain: int, interface: str) -> None:
        if interface not in (known := [name for _, name in socket.if_nameindex()]):
            raise InputError(f"--ros-interface: no {interface!r} among {', '.join(known)}")
        config = (
            _ON_LOOPBACK if interface == LOOPBACK else _ON_A_NETWORK.format(quoteattr(interface))
        )
        try:
            self._domain = Domain(domain, config)
            self._participant = DomainParticipant(domain)
        except DDSException:
            raise InputError(f"--ros: DDS can't start on {interface}; is it up?") from None
        if interface == LOOPBACK:
            _hear_only_loopback()
        self._writers: dict[str, Any] = {}

    def advertise(self, topic: str, kind: str) -> None:
        """Reliable, which serves best-effort subscribers too; a slow one loses the oldest."""
        qos = _qos(kind, Policy.Reliability.Reliable(0), Policy.History.KeepLast(_WRITE_DEPTH))
        self._writers[topic] = DataWriter(self._participant, self._topic(topic, kind), qos)

    def write(self, topic: str, message: SimpleNamespace) -> None:
        writer = self._writers[topic]
        if writer.get_publication_matched_status().current_count:
            with suppress(DDSException):  # a time-out, as a subscriber has stalled
                writer.write(writer.data_type(**vars(message)))

    def subscribe(self, topic: str, kind: str, latched: bool) -> Any:
        """A reader of the newest that others have written. `latched` is as for /tf_static."""
        kept = (Policy.Reliability.Reliable(0), Policy.Durability.TransientLocal) * latched
        qos = _qos(kind, Policy.IgnoreLocal.Participant, Policy.History.KeepLast(READ_DEPTH), *kept)
        return DataReader(self._participant, self._topic(topic, kind), qos)

    def close(self) -> None:
        """Say goodbye, once the last messages have arrived or a second has passed."""
        self._writers.clear()
        del self._participant, self._domain

    def _topic(self, topic: str, kind: str) -> Any:
        return Topic(self._participant, f"rt{topic}", _idl_struct(kind))


def _hear_only_loopback() -> None:
    """Cyclone sends from loopback, but listens on every address, and has no setting against it.

    A UDP socket that is connected to port 0 of an address hears that address alone, on any port.
    """
    for entry in list(Path("/proc/self/fd").iterdir()):
        with suppress(OSError), socket.fromfd(int(entry.name), socket.AF_INET, 0) as link:
            if link.getsockopt(socket.SOL_SOCKET, socket.SO_PROTOCOL) == socket.IPPROTO_UDP:
                host, port, *_ = link.getsockname()
                if host == "0.0.0.0" and port:
                    link.connect(("127.0.0.1", 0))


def _qos(kind: str, *policies: Any) -> Qos:
    return Qos(
        Policy.Userdata(f"typehash={type_hash(kind)};".encode()),
        Policy.DataRepresentation(use_cdrv0_representation=True),
        *policies,
    )


@cache
def _idl_struct(kind: str) -> Any:
    package, name = kind.split("/")
    members = {field.name: _idl_type(field) for field in fields_of(kind)}
    return make_idl_struct(name, f"{package}::msg::dds_::{name}_", members)


def _idl_type(field: Field) -> Any:
    if field.is_nested:
        single = _idl_struct(field.kind)
    else:
        single = str if field.kind == "string" else getattr(types, field.kind)
    if field.length:
        return types.array[single, field.length]  # type: ignore[misc]
    return types.sequence[single] if field.brackets else single  # type: ignore[misc]
