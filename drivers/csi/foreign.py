"""Say what a file is that is not the Intel 5300's log, from its first bytes."""

import re
import struct

from rigd.drivers.csi.records import SHAPE_OF_ANY_LAYOUT

_ONLY = "rigd reads only the logs of the Linux 802.11n CSI Tool (Intel 5300)"
_PCAP = rb"\xd4\xc3\xb2\xa1|\xa1\xb2\xc3\xd4|\x4d\x3c\xb2\xa1|\xa1\xb2\x3c\x4d|\x0a\x0d\x0d\x0a"
_MATLAB = "a MATLAB file; give rigd the .dat log that it was made from"
_SIGNATURES = {
    rb"\x1f\x8b\x08": "compressed with gzip; unpack it first (gunzip)",
    rb"PK\x03\x04": "a zip archive; unpack it first",
    rb"BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed; unpack it first",
    # UDP to port 5500, whose data starts with 0x1111.
    rb"(?:%b).*(?:NEXMON|\x15\x7c.{4}\x11\x11)" % _PCAP: f"a pcap capture of Nexmon CSI; {_ONLY}",
    _PCAP: f"a pcap packet capture; {_ONLY}",
    # 0x20150315 after the frame's length, which once had two bytes.
    rb"(?:..){1,2}\x15\x03\x15\x20": f"a PicoScenes recording; {_ONLY}",
    rb"MATLAB \d\.\d MAT-file|# Created by Octave": _MATLAB,
    rb"\xff\xd8\xff|\x89PNG": "a picture, not a CSI log",
}
# Version 4 has no magic: a matrix's type, rows, columns, whether it is complex, and its name.
_MATLAB_4 = re.compile(rb"[\0-\x34]\0{3}.{8}[\0\1]\0{3}[\2-\x40]\0{3}[A-Za-z]\w*\0", re.DOTALL)
_ESP32 = re.compile(rb"CSI_DATA|sig_mode.mcs")
# A record's length, time, matrix length, channel, 4 bytes, tones, 6 bytes and payload length.
_ATHEROS_HEAD = "H8xH6xB6xH"
_ATHEROS_STATUS_BYTES, _ATHEROS_TONES = 25, (56, 114)
_CONTROL_BYTES = frozenset(range(32)) - frozenset(b"\t\n\r\f")


def signed_format(start: bytes) -> str | None:
    """What the file is, if it begins with another format's signature."""
    kinds = (kind for magic, kind in _SIGNATURES.items() if re.match(magic, start, re.DOTALL))
    return next(kinds, None)


def other_format(start: bytes) -> str | None:
    """What bytes are in which the reader found no record, where that can be told."""
    if kind := signed_format(start):
        return kind
    if _ESP32.search(start.replace(b"\0", b"")):  # PowerShell saves a serial port's text as UTF-16
        return f"text of an ESP32's CSI; {_ONLY}"
    if _is_atheros(start):
        return f"a log of the Atheros CSI Tool; {_ONLY}"
    if _MATLAB_4.match(start):
        return _MATLAB
    if _CONTROL_BYTES.isdisjoint(start):
        return "text, not the CSI tool's binary log"
    if len(SHAPE_OF_ANY_LAYOUT.findall(start)) > 1:
        return (
            "an Intel 5300's CSI, but its records are not the stock layout: a modified driver or"
            " logger has added or changed fields. Record with the stock ones"
        )
    return None


def _is_atheros(start: bytes) -> bool:
    """It has the byte order of the machine that wrote it, which a first byte may flag."""
    heads = [struct.Struct(lead + _ATHEROS_HEAD) for lead in ("<", ">", "<x", ">x")]
    for head in (head for head in heads if head.size <= len(start)):
        length, matrix_bytes, tones, payload_bytes = head.unpack_from(start)
        spare = length - _ATHEROS_STATUS_BYTES - matrix_bytes - payload_bytes
        if abs(spare) <= 2 and (tones in _ATHEROS_TONES or not matrix_bytes):
            return True
    return False
