"""Run the named checks, each whatever became of the one before."""

import sys
import traceback
from importlib import import_module

from tools.checks.qemu_guest.shell import sh

failed = []
print(sh("uname -r; systemctl --version | head -1"))
for name in sys.argv[1:]:
    print(f"== {name}")
    try:
        import_module(f"tools.checks.qemu_guest.{name}").check()
    except Exception:
        traceback.print_exc(file=sys.stdout)
        print(sh("journalctl --no-pager -n 40 -u 'rigd*' || true"))
        failed.append(name)
print(f"FAILED: {', '.join(failed)}" if failed else "all checks passed")
