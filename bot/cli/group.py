"""The click group. Each subcommand is imported only when it is run, for a quick start."""

import atexit
import errno
import gc
from importlib import import_module

import click

from ...core.domain.errors import UserError
from . import COMMANDS, GROUPS

# Allocations between garbage collections. At Python's default of 700, imports and scans waste
# much of their time looking for reference cycles that are not there.
GC_THRESHOLD = 200_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f".{COMMANDS[cmd_name]}", __package__)
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List each command with its whole first sentence. click would cut it to one line."""
        width = max(map(len, COMMANDS))
        for title, names in GROUPS.items():
            rows = [
                (name.ljust(width), command.get_short_help_str(200))
                for name in names
                if (command := self.get_command(ctx, name))
            ]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> object:
        gc.set_threshold(GC_THRESHOLD)
        atexit.register(gc.freeze)  # Python would search every object for cycles as it ends.
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.errno in (errno.EPIPE, None):
                raise
            advice = "Free some space" if error.errno == errno.ENOSPC else "Put that right"
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(
                f"{where}{error.strerror}. {advice}, then try again."
            ) from None


@click.group("signkeeper", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="signkeeper")
def cli() -> None:
    """Find the mistakes that coding agents repeat, and put a sign against each in CLAUDE.md.

    New here? Run `signkeeper start`.
    """
