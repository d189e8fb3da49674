"""The `rigd` command. Each verb imports what it needs only when it runs, so help is instant."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from rigd.system.small_arrays import suit_small_arrays

_VERBS = (
    *("demo", "init", "import", "doctor", "transmit", "collect", "status", "takes", "inspect"),
    *("train", "calibrate", "locate", "explain", "evaluate", "export"),
    *("serve", "watch", "keys", "radio", "install"),
)


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _VERBS:
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = import_module(f"rigd.commands.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `rigd watch | head` expects
        except Exception as error:
            from rigd.errors import EXPECTED_FAILURES, describe

            if isinstance(error, MemoryError):
                raise click.ClickException("out of memory") from None
            if isinstance(error, EXPECTED_FAILURES):
                raise click.ClickException(describe(error)) from None
            raise


@click.group(
    cls=_Verbs,
    commands=dict.fromkeys(_VERBS),  # from which click suggests one for a mistyped verb
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="rigd")
def main() -> None:
    """Say where a rig is, from Wi-Fi channel state and its cameras."""
    _fill_closed_streams()
    from rigd.system.terminal import log_to_stderr

    suit_small_arrays()
    log_to_stderr()


def _fill_closed_streams() -> None:
    """Or the next file or socket that is opened would become standard input, output or error."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            nothing = os.open(os.devnull, os.O_RDWR)  # gets the lowest free number
            os.set_inheritable(nothing, True)
            setattr(sys, name, os.fdopen(nothing, mode, errors="replace"))
