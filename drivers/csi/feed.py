"""Turn a live source into fresh packets, however seldom they are asked for."""

import threading
import time

from rigd.drivers.backlog import Backlog
from rigd.drivers.csi.foreign import other_format
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.reader import LogReader
from rigd.drivers.csi.source import Gap, Source

_IDLE_READ_S = 0.1
_TELLING_BYTES = 2**12  # several records of any tool


class PacketFeed:
    """Reads when asked, and meanwhile from a thread, so that no buffer fills with old packets."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._reader = LogReader()
        self._backlog: Backlog[Packets] = Backlog()
        self._overruns = 0
        self._fruitless = b""  # the first bytes since the last packet
        self._other_format: str | None = None
        self._read_s = time.monotonic()
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_reading, name="csi", daemon=True)
        self._thread.start()

    @property
    def fault(self) -> str | None:
        """Why no packets can come now."""
        return f"the input is {self._other_format}" if self._other_format else self.source.fault

    def take(self) -> tuple[Packets, int]:
        """The packets and the number of overruns since the call before."""
        with self._lock:
            self._read()
            batches, lost = self._backlog.take()
            overruns, self._overruns = self._overruns + lost, 0
        return Packets.join(batches), overruns

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self.source.close()

    def _keep_reading(self) -> None:
        while not self._closing.wait(_IDLE_READ_S):
            with self._lock:
                if time.monotonic() - self._read_s >= _IDLE_READ_S / 2:
                    self._read()

    def _read(self) -> None:
        since_s, self._read_s = self._read_s, time.monotonic()
        for piece in self.source.read():
            if isinstance(piece, bytes):
                if len(packets := self._reader.feed(piece)):
                    self._backlog.add(packets, since_s)
                    self._fruitless, self._other_format = b"", None
                else:
                    self._identify(piece)
                continue
            self._overruns += piece is not Gap.RESTART
            if piece is Gap.OVERRUN:
                self._reader.note_overrun()
            else:
                self._reader = LogReader()  # a torn record must not swallow what follows

    def _identify(self, piece: bytes) -> None:
        if len(self._fruitless) < _TELLING_BYTES:
            self._fruitless += piece[:_TELLING_BYTES]
            if len(self._fruitless) >= _TELLING_BYTES:
                self._other_format = other_format(self._fruitless)
