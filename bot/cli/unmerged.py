"""`signkeeper unmerged`: what the plugin's SessionStart hook runs."""

import json
import sys
from pathlib import Path

import click

from ...core.context import Context
from ...core.review.unmerged import unmerged_rules
from .context import with_context


@click.command("unmerged")
@click.option("--hook", is_flag=True, help="Read a SessionStart event, and answer it.")
@with_context
async def unmerged_command(ctx: Context, hook: bool) -> None:
    """Print the approved rules that this checkout does not have yet."""
    event = _event() if hook else {}
    # A session that is resumed or compacted has already worked without them.
    is_new = event.get("source") not in ("resume", "compact")
    session = event.get("session_id", "") if is_new else ""
    rules = await unmerged_rules(ctx, event.get("cwd") or str(Path.cwd()), session)
    if rules and hook:
        answer = {"hookEventName": "SessionStart", "additionalContext": rules}
        click.echo(json.dumps({"hookSpecificOutput": answer}))
    elif rules:
        click.echo(rules)


def _event() -> dict[str, str]:
    try:
        return {key: text for key, text in json.load(sys.stdin).items() if isinstance(text, str)}
    except (ValueError, AttributeError):
        return {}
