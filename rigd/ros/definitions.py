"""The layout of the standard ROS 2 messages that rigd writes."""

import hashlib
import json
import re
from functools import cache
from typing import NamedTuple

_HEADER = "std_msgs/Header header"
_XYZ = "float64 x, float64 y, float64 z"
_LAYOUTS = {
    "builtin_interfaces/Time": "int32 sec, uint32 nanosec",
    "diagnostic_msgs/DiagnosticArray": f"{_HEADER}, diagnostic_msgs/DiagnosticStatus[] status",
    "diagnostic_msgs/DiagnosticStatus": "byte level, string name, string message,"
    " string hardware_id, diagnostic_msgs/KeyValue[] values",
    "diagnostic_msgs/KeyValue": "string key, string value",
    "geometry_msgs/Point": _XYZ,
    "geometry_msgs/PointStamped": f"{_HEADER}, geometry_msgs/Point point",
    "geometry_msgs/Pose": "geometry_msgs/Point position, geometry_msgs/Quaternion orientation",
    "geometry_msgs/PoseWithCovariance": "geometry_msgs/Pose pose, float64[36] covariance",
    "geometry_msgs/PoseWithCovarianceStamped": f"{_HEADER}, geometry_msgs/PoseWithCovariance pose",
    "geometry_msgs/Quaternion": f"{_XYZ}, float64 w",
    "geometry_msgs/Transform": "geometry_msgs/Vector3 translation,"
    " geometry_msgs/Quaternion rotation",
    "geometry_msgs/TransformStamped": f"{_HEADER}, string child_frame_id,"
    " geometry_msgs/Transform transform",
    "geometry_msgs/Twist": "geometry_msgs/Vector3 linear, geometry_msgs/Vector3 angular",
    "geometry_msgs/TwistWithCovariance": "geometry_msgs/Twist twist, float64[36] covariance",
    "geometry_msgs/Vector3": _XYZ,
    "nav_msgs/Odometry": f"{_HEADER}, string child_frame_id,"
    " geometry_msgs/PoseWithCovariance pose, geometry_msgs/TwistWithCovariance twist",
    "sensor_msgs/CompressedImage": f"{_HEADER}, string format, uint8[] data",
    "std_msgs/Float32": "float32 data",
    "std_msgs/Float32MultiArray": "std_msgs/MultiArrayLayout layout, float32[] data",
    "std_msgs/Header": "builtin_interfaces/Time stamp, string frame_id",
    "std_msgs/MultiArrayDimension": "string label, uint32 size, uint32 stride",
    "std_msgs/MultiArrayLayout": "std_msgs/MultiArrayDimension[] dim, uint32 data_offset",
    "std_msgs/String": "string data",
    "tf2_msgs/TFMessage": "geometry_msgs/TransformStamped[] transforms",
}
_FIELD = re.compile(r"([\w/]+)(\[\d*\])? (\w+)")
# The numbers of type_description_interfaces/FieldType.
_TYPE_IDS = {"uint8": 3, "int32": 6, "uint32": 7, "float32": 10, "float64": 11, "byte": 16}
_NESTED_ID, _STRING_ID, _ARRAY_OFFSET, _SEQUENCE_OFFSET = 1, 17, 48, 144


class Field(NamedTuple):
    kind: str  # a primitive type, or package/Message
    brackets: str  # none, "[]" of a sequence, or "[36]" of an array
    name: str

    @property
    def is_nested(self) -> bool:
        return "/" in self.kind

    @property
    def length(self) -> int:
        """Of an array; otherwise 0."""
        return int(self.brackets[1:-1] or 0)


@cache
def fields_of(kind: str) -> tuple[Field, ...]:
    return tuple(Field(*parts) for parts in _FIELD.findall(_LAYOUTS[kind]))


def full_name(kind: str) -> str:
    return kind.replace("/", "/msg/")


def definition_text(kind: str) -> str:
    """As a bag holds it: the .msg text, then that of each message within."""

    def text(part: str) -> str:
        return "".join(f"{f.kind}{f.brackets} {f.name}\n" for f in fields_of(part))

    return text(kind) + "".join(f"{'=' * 80}\nMSG: {part}\n{text(part)}" for part in _within(kind))


def type_hash(kind: str) -> str:
    """As REP 2011 defines it. Nodes since Iron warn of a publisher without one."""
    description = {
        "type_description": _description(kind),
        "referenced_type_descriptions": [_description(part) for part in _within(kind)],
    }
    return f"RIHS01_{hashlib.sha256(json.dumps(description).encode()).hexdigest()}"


def _within(kind: str) -> list[str]:
    nested = {field.kind for field in fields_of(kind) if field.is_nested}
    return sorted(nested.union(*map(_within, nested)))


def _description(kind: str) -> dict[str, object]:
    fields = [{"name": field.name, "type": _field_type(field)} for field in fields_of(kind)]
    return {"type_name": full_name(kind), "fields": fields}


def _field_type(field: Field) -> dict[str, object]:
    single = _NESTED_ID if field.is_nested else _TYPE_IDS.get(field.kind, _STRING_ID)
    offset = {"": 0, "[]": _SEQUENCE_OFFSET}.get(field.brackets, _ARRAY_OFFSET)
    return {
        "type_id": single + offset,
        "capacity": field.length,
        "string_capacity": 0,
        "nested_type_name": full_name(field.kind) if field.is_nested else "",
    }
