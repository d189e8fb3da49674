"""What the checks found."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from rigd.drivers.lock import Busy


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str | None = None


def ok(name: str, detail: str) -> Finding:
    return Finding(name, "ok", detail)


def warning(name: str, detail: str, remedy: str) -> Finding:
    """The rig works, but not as well as it could; or the check could not be made."""
    return Finding(name, "warning", detail, remedy)


def failed(name: str, detail: str, remedy: str) -> Finding:
    return Finding(name, "failed", detail, remedy)


def not_checked(name: str, busy: Busy) -> Finding:
    """A device that another rigd is using."""
    return warning(name, f"not checked: {busy}", "end that process, or `sudo systemctl stop rigd`")


@dataclass(frozen=True)
class Report:
    findings: Sequence[Finding]
    ports: dict[Path, str | None]  # the cameras that are plugged in, with their names in the site

    @property
    def failed(self) -> list[str]:
        """The names of the checks that failed."""
        return [finding.name for finding in self.findings if finding.status == "failed"]

    def as_json(self) -> dict[str, Any]:
        return {
            "ok": not self.failed,
            "checks": [asdict(finding) for finding in self.findings],
            "ports": [{"device": str(port), "camera": name} for port, name in self.ports.items()],
        }

    def as_text(self) -> str:
        width = max(len(finding.name) for finding in self.findings)
        lines = []
        for finding in self.findings:
            status = "FAILED" if finding.status == "failed" else finding.status
            lines.append(f"{status:7}  {finding.name:{width}}  {finding.detail}")
            if finding.remedy:
                lines.append(f"{'':7}  {'':{width}}  -> {finding.remedy}")
        if self.ports:
            lines += ["", "Cameras that are plugged in, as lines for site.toml:"]
            lines += [
                f"device = {json.dumps(str(port))}  # {name or 'not in site.toml'}"
                for port, name in self.ports.items()
            ]
        return "\n".join(lines)
