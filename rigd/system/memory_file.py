"""Files that lie in memory alone, for handing to a child process."""

import ctypes
import os
from typing import BinaryIO

_MFD_CLOEXEC = 1


def memory_file(name: str) -> BinaryIO:
    """Through libc, as the Pythons of conda and uv may be built without `os.memfd_create`."""
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return os.fdopen(descriptor, "w+b")
