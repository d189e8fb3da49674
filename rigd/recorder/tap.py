"""The recorder's end in the capture process."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import zmq

from rigd.bus.sockets import open_socket
from rigd.capture.sample import Sample
from rigd.drivers.csi.packets import Packets
from rigd.drivers.rig import Readings

_QUEUED_SAMPLES = 2  # few, as they die with this process
_WAIT_MS = 100


class Tap:
    """Sends a copy of each sample that has, for its window, the packets since the one before."""

    def __init__(self, endpoint: str, while_waiting: Callable[[], None] | None) -> None:
        """Without `while_waiting` it never waits: what the recorder has no room for is lost."""
        self._socket = open_socket(zmq.PUSH, _QUEUED_SAMPLES)
        self._socket.connect(endpoint)
        self._while_waiting = while_waiting
        self._unsent: list[Readings] = []

    def add(self, readings: Readings) -> None:
        if len(readings.packets):
            self._unsent.append(readings)

    def send(self, sample: Sample) -> None:
        unsent, self._unsent = self._unsent, []
        packets = Packets.join([readings.packets for readings in unsent])
        times_s = np.concatenate([[], *(readings.packet_times_s() for readings in unsent)])
        ages_s = (sample.header.time_s - times_s).astype(np.float32)
        message = Sample(sample.header, sample.jpegs, packets, ages_s).to_message()
        while self._while_waiting and not self._socket.poll(_WAIT_MS, zmq.POLLOUT):
            self._while_waiting()
        with suppress(zmq.Again):
            self._socket.send_multipart(message, zmq.NOBLOCK)

    def close(self) -> None:
        self._socket.close()
