"""Setting up someone who starts signkeeper for the first time."""

from dataclasses import replace

from ..config.file import ConfigEditor, load_config
from ..config.locations import config_file
from ..context import Context
from ..store import proposals
from .maintain import decay


async def set_up_new_user(ctx: Context) -> Context:
    """Write a config, unless there is one or signs were written without. Returns it in use."""
    db = ctx.store.read
    if config_file().exists() or any(each.written_at for each in await proposals.having(db)):
        return ctx
    config = ConfigEditor()
    config.set_up_if_new()
    config.save()
    ctx = replace(ctx, config=load_config())
    # What an earlier scan drafted, and nobody has seen, follows the new settings.
    await decay(ctx)
    return ctx
