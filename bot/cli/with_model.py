"""Letting the editor read from a command: `start`, and `--model` on `preview` and `extract`."""

from ...core.config.locations import config_file
from ...core.config.schema import Config, ModelSettings
from ...core.context import Context
from ...core.domain.errors import UserError
from ...core.learn.editing import Editor
from ...core.learn.scan import scan
from ...core.reports.status import overview
from ..daemon import is_running
from ..views.text import count
from .terminal import tell


async def read_with_model(ctx: Context) -> list[int]:
    """The lessons that it added."""
    added = []

    async def save_answer() -> None:
        added.extend((await scan(ctx, [])).new)
        if (use := (await overview(ctx)).model) and use.unread_sessions:
            tell(f"Still to read: {count(use.unread_sessions, 'session')}.")

    editor = Editor(ctx, model_settings(ctx.config), save_answer)
    if is_running(ctx.folder):
        tell("The daemon is running, so the model is left to it.")
        return []
    if is_reading := bool((use := (await overview(ctx)).model) and use.unread_sessions):
        tell("The model is reading. Ctrl-C stops it, and loses nothing.")
    if unanswered := (await editor.read_all()).unanswered:
        tell(f"{count(unanswered, 'call')} went unanswered. `signkeeper status` says why.")
    elif is_reading:
        tell("The model has finished.")
    return added


def model_settings(config: Config) -> ModelSettings:
    if not config.model:
        raise UserError(
            f"--model needs a model, and {config_file()} has none that is switched on. "
            "Run `signkeeper editor setup`, which writes its [model] table."
        )
    return config.model
