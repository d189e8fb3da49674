"""`rigd export`"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rigd.commands.options import (
    PATH,
    is_given,
    method_option,
    model_option,
    site_option,
)
from rigd.commands.trolley_options import trolley_of, trolley_options

if TYPE_CHECKING:
    from rigd.pipeline.trolley import Trolley


@dataclass(frozen=True)
class _Request:
    recording: Path | None
    out: Path
    site: Path
    model: Path
    trolley: "Trolley"
    method: str
    poses: str
    all_positions: bool
    image_width: int


def _write_trajectory(request: _Request) -> str:
    from rigd.export import tum
    from rigd.pipeline.model import Model
    from rigd.site.outputs import write_output
    from rigd.site.walk import Walk

    if request.recording is None:
        raise click.UsageError("a trajectory is that of one walk: name its folder")
    walk = Walk(request.recording)
    if request.poses == "truth":
        poses = tum.true_poses(walk)
    elif request.poses == "survey":
        poses = tum.survey_poses(Model.load(request.model), walk)
    else:
        model = Model.load(request.model, request.trolley)
        poses = tum.located_poses(model, walk, request.method, request.all_positions)
    write_output(request.out, tum.tum_text(poses).encode())
    return f"{len(poses)} poses"


def _write_bag(request: _Request) -> str:
    import structlog

    from rigd.export import mcap
    from rigd.pipeline.model import Model
    from rigd.recorder.fixes import has_own_fixes
    from rigd.site.walk import walks_in

    if request.recording is None:
        raise click.UsageError("name a take, a walk or a folder of them")
    walks, model = walks_in(request.recording), None
    if not all(map(has_own_fixes, walks)):
        if is_given("model") or request.model.exists():
            model = Model.load(request.model, request.trolley)
        else:
            structlog.get_logger().warning(f"no model in {request.model}, so no fixes; see --model")
    return mcap.write_mcap(request.out, walks, model, request.method)


def _write_arrays(request: _Request) -> str:
    import numpy as np

    from rigd.export.arrays import export_arrays
    from rigd.pipeline.model import Model
    from rigd.site.outputs import private_output
    from rigd.system.terminal import show_progress

    if request.recording:
        raise click.UsageError("arrays are those of a whole site: give it as --site")
    model = Model.load(request.model)
    arrays = export_arrays(
        request.site, model, image_width=request.image_width, progress=show_progress
    )
    with private_output(request.out) as file:
        np.savez(file, allow_pickle=False, **arrays)
    return f"{len(arrays['take'])} samples ({', '.join(arrays)})"


# By the output's suffix. Each says what it has written.
_WRITERS: dict[str, Callable[[_Request], str]] = {
    ".mcap": _write_bag,
    ".npz": _write_arrays,
    ".tum": _write_trajectory,
    ".txt": _write_trajectory,
}


@click.command("export")
@click.argument("recording", type=PATH, required=False, metavar="[TAKE_OR_WALK]")
@click.option("--out", type=PATH, required=True, metavar="FILE", help="Its suffix is the format.")
@site_option
@model_option
@method_option
@trolley_options
@click.option(
    "--poses",
    type=click.Choice(("fixes", "truth", "survey")),
    default="fixes",
    show_default=True,
    help="Of a trajectory: rigd's fixes, the walk's truth.csv, or the path that training found.",
)
@click.option(
    "--all-positions", is_flag=True, help="Of a trajectory: also fixes without a heading, as 0."
)
@click.option(
    "--image-width",
    type=click.IntRange(0, 4096),
    default=160,
    show_default=True,
    help="Of arrays: the images' width in pixels; 0 leaves them out.",
)
def command(
    recording: Path | None,
    out: Path,
    site: Path,
    model: Path | None,
    rig: Path | None,
    rig_name: str | None,
    base: str | None,
    **choices: Any,
) -> None:
    """Write recordings and results for other tools.

    \b
    FILE.mcap  pictures, CSI and fixes, for Foxglove and `ros2 bag`
    FILE.npz   the site's samples, features and fingerprints, with their labels
    FILE.tum   a walk's trajectory in the TUM format, as evo reads it
    """
    from rigd.commands.inputs import Inputs
    from rigd.site.outputs import check_outputs

    if (write := _WRITERS.get(out.suffix.lower())) is None:
        raise click.ClickException(f"{out}: the name must end in {', '.join(_WRITERS)}")
    inputs = Inputs.of(site, model, *filter(None, [recording]), needs_model=False)
    recording, site = next(iter(inputs.recordings), None), inputs.site
    out.parent.stat()  # a mistyped folder is an error before the long part
    check_outputs([out], [recording, site, model, rig])
    trolley = trolley_of(rig, rig_name, base)
    click.echo(f"{out}: {write(_Request(recording, out, site, inputs.model, trolley, **choices))}")
