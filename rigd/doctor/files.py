"""Is there room for the survey, and are the floor plan and the model sound?"""

import os
import shlex
import shutil
from pathlib import Path

from rigd.doctor.report import Finding, failed, ok, warning
from rigd.errors import EXPECTED_FAILURES, describe
from rigd.outputs.plan import check_plan
from rigd.pipeline.misfits import misfits
from rigd.pipeline.model_store import read_model
from rigd.site.site import SURVEYS_FOLDER, Site

# A default take, generously: 1000 packets, and 40 frames a camera at 3 bits a pixel.
_PACKETS_BYTES, _BYTES_PER_PIXEL = 1_000_000, 40 * 3 / 8


def check_disk(site: Site) -> Finding:
    """Whether takes can be written, one for each point."""
    surveys = site.path / SURVEYS_FOLDER
    folder = surveys if surveys.is_dir() else site.path
    quoted = shlex.quote(str(folder))
    if not os.access(folder, os.W_OK | os.X_OK):
        return failed("disk", f"{folder} can't be written", f"sudo chown -R $USER {quoted}")
    pixels = sum(camera.width * camera.height for camera in site.config.cameras)
    take_bytes = _PACKETS_BYTES + _BYTES_PER_PIXEL * pixels
    free_bytes = shutil.disk_usage(folder).free
    takes = int(free_bytes // take_bytes)
    detail = f"{free_bytes / 1e9:.1f} GB free, enough for {takes} takes"
    remedy = (
        f"free some space (`df -h {quoted}`); the driver's kernel log line for each packet may"
        " have filled /var/log (firmware_notes/card.md)"
    )
    if not takes:
        return failed("disk", detail, remedy)
    if takes < len(site.points):
        return warning("disk", f"{detail} of {len(site.points)}", remedy)
    return ok("disk", detail)


def check_floor_plan(path: Path) -> Finding:
    """`rigd serve --http` doesn't start with a bad one."""
    try:
        check_plan(path)
    except EXPECTED_FAILURES as error:
        return failed("floor plan", describe(error), "correct or remove [floor_plan] in site.toml")
    return ok("floor plan", str(path))


def check_model(folder: Path, required: bool, site: Site | None) -> Finding:
    """Before the survey there is no model, and that is no fault."""
    if not (required or folder.exists()):
        return warning(
            "model", f"there is none yet in {folder}", "`rigd collect`, then `rigd train`"
        )
    try:
        manifest = read_model(folder).manifest
    except EXPECTED_FAILURES as error:
        return failed("model", describe(error), "rigd train")
    if site and (changes := "; ".join(misfits(manifest, site))):
        return warning("model", f"since its training: {changes}", "undo that, or train again")
    return ok("model", str(folder))
