import logging

import click

from ...core.keeper import Keeper
from ...core.review import waiting
from ...core.scan import all_transcripts
from .. import daemon
from .extract import extract, nowhere, summary
from .keeping import with_keeper
from .review import review_all
from .terminal import show


@click.command("run")
@with_keeper
async def run_command(keeper: Keeper) -> None:
    """Run the daemon: scan, send cards to Telegram, and commit what is approved."""
    await _run(keeper)


@click.command("start")
@with_keeper
async def start_command(keeper: Keeper) -> None:
    """Scan, then open the review: on Telegram if it is set up, else here."""
    found = all_transcripts()
    if not found:
        from .demo import play

        show(nowhere(), "Here is a demo instead.")
        await play()
    if keeper.config.telegram:
        show("The review is on Telegram. Ctrl-C stops it.")
        await _run(keeper)
    elif found:
        show(*summary(await extract(keeper, None, None)))
        await review_all(keeper, await waiting(keeper))
        show("`signkeeper init` moves the review to your phone.")


async def _run(keeper: Keeper) -> None:
    logging.getLogger("signkeeper").setLevel(logging.INFO)
    await daemon.run(keeper)
