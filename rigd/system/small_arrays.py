"""Settings of the whole process, so only rigd's own processes make them."""

import ctypes
import os

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def suit_small_arrays() -> None:
    """The limits on threads hold for libraries that load later, and for children."""
    # A pool of threads would only spin, and take the other core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # glibc would give each picture's memory back to the kernel, and fault it in again for the next.
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 16 * 2**20)
    libc.mallopt(_M_TRIM_THRESHOLD, 32 * 2**20)
