import shutil

import pytest

from tests.helpers import rigd
from tools.sim.logs import log_bytes


@pytest.fixture(scope="session")
def _imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    rows = ["file,point,x,y,role"]
    for n, role in enumerate(["reference"] * 3 + ["test"], 1):
        (folder / f"{n}.dat").write_bytes(log_bytes(200, first=1000 * n))
        rows.append(f"{n}.dat,{n},{n},0,{role}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    rigd("import", folder / "manifest.csv", "--site", folder / "site")
    return folder


@pytest.fixture
def small_site(_imported, tmp_path):
    """Marks 1 to 3 and test point 4 in a row, imported from `1.dat` ... beside the site."""
    return shutil.copytree(_imported, tmp_path / "work") / "site"
