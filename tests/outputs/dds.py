"""A DDS node on loopback, with the message definitions of ROS 2 Jazzy as `rosbags` ships them."""

import gc
from collections import defaultdict
from functools import cache

from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import make_idl_struct, types
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

JAZZY = get_typestore(Stores.ROS2_JAZZY)
ON_LOOPBACK = """<CycloneDDS><Domain><General>
<Interfaces><NetworkInterface address="127.0.0.1" multicast="false"/></Interfaces>
<AllowMulticast>false</AllowMulticast></General><Discovery><ParticipantIndex>auto</ParticipantIndex>
<Peers><Peer address="127.0.0.1"/></Peers></Discovery></Domain></CycloneDDS>"""
TOPICS = {
    "/rigd/fix": "std_msgs/msg/String",
    "/rigd/position": "geometry_msgs/msg/PointStamped",
    "/rigd/pose": "geometry_msgs/msg/PoseWithCovarianceStamped",
    "/rigd/odometry": "nav_msgs/msg/Odometry",
    "/tf": "tf2_msgs/msg/TFMessage",
    "/diagnostics": "diagnostic_msgs/msg/DiagnosticArray",
}


@cache
def struct_of(name):
    members = {field: _type_of(*kind) for field, kind in JAZZY.fielddefs[name][1]}
    package, _, message = name.split("/")
    return make_idl_struct(message, f"{package}::msg::dds_::{message}_", members)


def _type_of(node, detail):
    if node == Nodetype.NAME:
        return struct_of(detail)
    if node == Nodetype.BASE:
        return str if detail[0] == "string" else getattr(types, detail[0])
    item = _type_of(*detail[0])
    return types.array[item, detail[1]] if node == Nodetype.ARRAY else types.sequence[item]


class Node:
    """Keeps all that it hears on `TOPICS`, with the reliability that rclcpp asks for by default."""

    def __init__(self, domain):
        self.domain = Domain(domain, ON_LOOPBACK)
        self.participant = DomainParticipant(domain)
        qos = Qos(Policy.Reliability.Reliable(0), Policy.History.KeepAll)
        self.readers = {t: DataReader(self.participant, self.topic(t), qos) for t in TOPICS}
        self.publications = BuiltinDataReader(self.participant, BuiltinTopicDcpsPublication)
        self.messages = defaultdict(list)

    def topic(self, name):
        return Topic(self.participant, f"rt{name}", struct_of(TOPICS[name]))

    def writer(self, name):
        return DataWriter(self.participant, self.topic(name))

    def heard(self, name):
        taken = self.readers[name].take(1000)
        self.messages[name] += [message for message in taken if message.sample_info.valid_data]
        return self.messages[name]

    def user_data(self):
        """What the writers of other participants say of themselves."""
        return {writer.qos[Policy.Userdata].data for writer in self.publications.take(100)}

    def close(self):
        """The domain last, or the next test couldn't make it anew."""
        del self.readers, self.publications, self.participant
        gc.collect()
        del self.domain
