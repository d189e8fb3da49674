"""Write rendered floors as sites: python -m tools.sim.floors OUT [NAME...]"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
import cv2

from tools.sim.floors import FLOORS
from tools.sim.floors.demo import write_demo_floor
from tools.sim.floors.standing import write_standing_floor
from tools.sim.floors.walked import WALKED, write_walked_floor

_STANDING = {f"floor{number:02}": number for number in range(FLOORS)}


def _write(out: Path, name: str) -> None:
    if name == "demo_site":
        write_demo_floor(out / name)
    elif name in WALKED:
        write_walked_floor(out / name, WALKED[name])
    else:
        write_standing_floor(out / name, _STANDING[name])


@click.command()
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice([*WALKED, *_STANDING, "demo_site"]))
def main(out: Path, names: tuple[str, ...]) -> None:
    """Render the named floors, or all."""
    with ProcessPoolExecutor(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        list(pool.map(partial(_write, out), names or [*WALKED, *_STANDING]))


if __name__ == "__main__":
    main()
