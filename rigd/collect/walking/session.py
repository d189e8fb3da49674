"""`collect --walk` from start to end: where the walk goes, and what is said of it."""

import shlex
import signal
from contextlib import closing

import click

from rigd.capture.source import Source
from rigd.collect.settings import rig_settings
from rigd.collect.walking.naming import StopBook
from rigd.collect.walking.redo import shortfalls
from rigd.collect.walking.saver import WalkSaver
from rigd.collect.walking.walker import Walker
from rigd.errors import InputError
from rigd.site.points import Role
from rigd.site.site import Site
from rigd.site.take_info import TakeInfo
from rigd.site.walk import WALKS_FOLDER, Walk
from rigd.system.atomic import blaming
from rigd.system.keyboard import Keyboard
from rigd.system.shelf import is_filled


def collect_walk(
    site: Site,
    name: str,
    source: Source,
    keyboard: Keyboard,
    *,
    as_test: bool,
    redo: bool,
    timeout_s: float,
) -> None:
    """Ctrl-C, SIGTERM and a closed terminal finish it in good order."""
    path = site.walk_path(name)
    shelf = site.shelf(path)
    with shelf.staging() as draft:
        old = Walk(path) if is_filled(path) else None
        if old and not redo:
            raise InputError(f"{path} is already recorded; give another name, or --redo")
        # Recording it again must not slip a test walk into training.
        role: Role = "test" if as_test else old.role if old else "reference"
        site.close_recordings()
        info = TakeInfo(role=role, settings=rig_settings(site.config, source))
        with blaming(path), closing(WalkSaver(draft, shelf, info, source)) as saver:
            walker = Walker(site, StopBook(site, name, role), source, saver, keyboard)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, walker.end)
            outcome = walker.walk(timeout_s)
        lacks = shortfalls(site, Walk(saver.path), old) if old else []
        if old and not lacks:
            shelf.swap(saver.path)
    click.echo(
        f"Walk {name}: {'WEAK' if outcome.problems else 'good'}. Saved {outcome.summary}"
        f" as a {role} walk in {saver.path if lacks else path}"
    )
    for problem in outcome.problems:
        click.echo(f"  - {problem}")
    if lacks:
        kept = shlex.quote(f"{WALKS_FOLDER}/{saver.path.name}")
        raise InputError(
            f"{path} stays, as the new walk is clearly worse: {'; '.join(lacks)}. The new one is"
            f" set aside; `rigd takes restore {kept}` uses it all the same"
        )
    if old:
        click.echo(f"The walk that it replaces is kept in {saver.path}")
    if outcome.failure:
        with blaming(path):
            raise outcome.failure
