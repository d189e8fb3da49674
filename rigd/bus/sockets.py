"""ZeroMQ sockets with bounded queues and messages."""

from collections.abc import Iterator

import zmq

from rigd.bus.codec import MAX_PART_BYTES

Socket = zmq.Socket[bytes]
VANISHED_AFTER_S = 4.0  # of silence from a TCP peer, which may have gone without closing


def open_socket(kind: int, queue: int) -> Socket:
    """A socket that queues at most `queue` messages for each peer, and never holds up an exit."""
    socket: Socket = zmq.Context.instance().socket(kind)
    socket.sndhwm = socket.rcvhwm = queue
    socket.maxmsgsize = MAX_PART_BYTES
    socket.linger = 0
    socket.reconnect_ivl = 20
    socket.reconnect_ivl_max = 200
    return socket


def waiting_messages(socket: Socket, timeout_s: float, most: int = 64) -> Iterator[list[bytes]]:
    """Wait for a message, then give it and those queued behind it."""
    timeout_ms = round(1000 * timeout_s)
    for _ in range(most):
        if not socket.poll(timeout_ms):
            return
        yield socket.recv_multipart()
        timeout_ms = 0
