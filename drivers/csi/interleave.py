"""Make one log of several, each of which holds one transmitter and names no sender."""

from collections.abc import Mapping
from statistics import median
from zlib import crc32

import numpy as np

from rigd.drivers.csi.card import INJECTED_HEAD
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.records import FRAME_CODE, with_length

# The shortest live window, of 0.25 s, then still holds two packets of the shortest log.
_LONGEST_INTERVAL_S = 0.1
_INTERVAL_WITHOUT_A_CLOCK_S = 0.005


def interleave(logs: Mapping[int, Packets]) -> Packets:
    """The logs, by sender, as if all had been heard at once.

    Their clocks have nothing to do with each other, so each log is spread evenly over one common
    span, and any stretch of the result holds every sender. Only clocks and counts change.
    """
    span_s = median(_span_s(packets) for packets in logs.values())
    span_s = min(span_s, min(map(len, logs.values())) * _LONGEST_INTERVAL_S)
    times_s = np.concatenate([np.linspace(0, span_s, len(packets)) for packets in logs.values()])
    order = np.argsort(times_s, kind="stable")
    joined = Packets.join(list(logs.values()))[order]
    senders = np.repeat(list(logs), [len(packets) for packets in logs.values()])[order].tolist()
    heads = joined.head.copy()
    heads["clock_us"] = (1e6 * times_s[order]).astype(np.int64)
    heads["count"] = np.arange(len(heads))
    records = joined.with_heads(heads).records.tolist()
    frames = {sender: _frame_naming(sender) for sender in logs}
    return Packets.of(senders, records, [frames[sender] for sender in senders])


def _span_s(packets: Packets) -> float:
    return float(packets.steps_s().sum()) or len(packets) * _INTERVAL_WITHOUT_A_CLOCK_S


def _frame_naming(sender: int) -> bytes:
    """The record of an empty frame, as our own transmitters address theirs."""
    frame = INJECTED_HEAD + sender.to_bytes(6) + bytes(2)
    return with_length(bytes([FRAME_CODE]) + frame + crc32(frame).to_bytes(4, "little"))
