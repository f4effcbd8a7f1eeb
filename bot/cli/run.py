"""`signkeeper run` and `start`."""

import logging
import shutil
import sys

import click

from ...core.context import Context
from ...core.learn.scan import all_transcripts
from ...core.reports.stats import has_scanned
from ...core.review.first_start import set_up_new_user
from ...core.review.verdicts import waiting
from .. import daemon
from .consent import offer_editor
from .context import with_context
from .extract import extract, nowhere, show_cost, summary
from .review import review_all
from .terminal import interactive, show
from .with_model import read_with_model


@click.command("run")
@with_context
async def run_command(ctx: Context) -> None:
    """Run the daemon: scan, send cards to Telegram, and commit what is approved."""
    await _run(ctx)


@click.command("start")
@with_context
async def start_command(ctx: Context) -> None:
    """Scan, then open the review: on Telegram if it is set up, else here."""
    if interactive():
        ctx = await set_up_new_user(ctx)
    found = all_transcripts(ctx.config)
    if not found:
        from .demo import play

        show(nowhere(), "Here is a demo instead.")
        await play()
    if ctx.config.telegram:
        ctx = await offer_editor(ctx)
        show("The review is on Telegram. Ctrl-C stops it.")
        await _run(ctx)
    elif found:
        is_first = not await has_scanned(ctx)
        show(*summary(await extract(ctx, None, None)))
        ctx = await offer_editor(ctx)
        if ctx.config.model and interactive():
            await read_with_model(ctx)
        if is_first:
            await show_cost(ctx)
        await review_all(ctx, await waiting(ctx))
        show("`signkeeper init` moves the review to your phone.")
    if not (ctx.config.telegram or shutil.which("signkeeper")):
        show(f"The command is {sys.argv[0]}. `pipx install .` in the clone puts it on your PATH.")


async def _run(ctx: Context) -> None:
    logging.getLogger("signkeeper").setLevel(logging.INFO)
    await daemon.run(ctx)
