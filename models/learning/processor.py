"""What the processor can do."""

import re
from pathlib import Path

NO_AVX = "this processor lacks AVX, which TensorFlow needs for training"
TRAIN_ELSEWHERE = "copy the site to another machine, train there, and copy its model/ back"


def lacks_avx(root: Path = Path("/")) -> bool:
    """Whether it is an x86 on which TensorFlow would die of an illegal instruction."""
    info = root / "proc/cpuinfo"
    flags = re.search(r"^flags\s*:(.*)", info.read_text(), re.M) if info.exists() else None
    return flags is not None and "avx" not in flags[1].split()
