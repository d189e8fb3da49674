"""Read what is typed without ever waiting for it."""

import codecs
import os
import re
import select
import termios
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

END_OF_INPUT = "\x04"  # Ctrl-D
_ERASE = "\x7f\b"
_ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|O.)?")  # arrows and function keys
_LONGEST_LINE = 200


class Keyboard:
    """Lines from a terminal or a pipe. On a terminal, whoever draws the screen echoes `typed`."""

    def __init__(self, descriptor: int | None) -> None:
        self.typed = ""
        self.is_terminal = descriptor is not None and os.isatty(descriptor)
        self._descriptor = descriptor
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def lines(self) -> list[str]:
        """Those that were finished since the call before; Ctrl-D is one by itself."""
        lines = []
        for key in _ESCAPE_SEQUENCE.sub("", re.sub("\r\n?", "\n", self._read())):
            if key in ("\n", END_OF_INPUT):
                lines.append(self.typed.strip() if key == "\n" else key)
                self.typed = ""
            elif key in _ERASE:
                self.typed = self.typed[:-1]
            elif key.isprintable():
                self.typed = (self.typed + key)[:_LONGEST_LINE]
        return lines

    def _read(self) -> str:
        if self._descriptor is None or not select.select([self._descriptor], [], [], 0)[0]:
            return ""
        with suppress(OSError):  # the terminal has gone
            if data := os.read(self._descriptor, 4096):
                return self._decode(data)
        self._descriptor = None
        return "\n" if self.typed else ""


@contextmanager
def open_keyboard(path: str | None = None) -> Iterator[Keyboard]:
    """Of standard input, or of the terminal at `path`. One that can't be read gives no lines."""
    with ExitStack() as stack:
        try:
            descriptor: int | None = _take_over(path, stack)
        except (OSError, termios.error):
            descriptor = None
        yield Keyboard(descriptor)


def _take_over(path: str | None, stack: ExitStack) -> int | None:
    descriptor = os.open(path, os.O_RDONLY) if path else os.dup(0)
    stack.callback(os.close, descriptor)
    if os.isatty(descriptor):
        with suppress(OSError):  # it is not this process's own terminal
            if os.tcgetpgrp(descriptor) != os.getpgrp():
                return None  # a job in the background would be stopped for touching it
        stack.callback(_restore, descriptor, termios.tcgetattr(descriptor))
        tty.setcbreak(descriptor, termios.TCSANOW)
        settings = termios.tcgetattr(descriptor)
        settings[tty.IFLAG] &= ~termios.IXON  # Ctrl-S would hold up whoever prints
        termios.tcsetattr(descriptor, termios.TCSANOW, settings)
    return descriptor


def _restore(descriptor: int, settings: list[Any]) -> None:
    with suppress(termios.error):
        termios.tcsetattr(descriptor, termios.TCSAFLUSH, settings)
