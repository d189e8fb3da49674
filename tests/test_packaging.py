import shutil
import subprocess
import sys
import zipfile

from rigd.commands.demo import DEMO_SITE
from tests.helpers import ROOT


def test_a_wheel_built_from_the_sdist_holds_every_file_of_one_package(tmp_path):
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=litter)
    expected = shutil.copytree(source / "rigd", tmp_path / "expected/rigd")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = (path for path in expected.rglob("*") if path.is_file())
    assert packed == {str(path.relative_to(expected.parent)) for path in files}


def test_the_demos_site_stays_under_7_mb():
    assert sum(path.stat().st_size for path in DEMO_SITE.rglob("*") if path.is_file()) < 7e6
