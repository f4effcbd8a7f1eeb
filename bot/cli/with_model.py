"""What `--model` adds to `preview` and `extract`."""

from collections.abc import Callable
from pathlib import Path

from ...core.config.file import load_config
from ...core.config.locations import config_file
from ...core.config.schema import Config, Model
from ...core.context import Context
from ...core.domain.errors import UserError
from ...core.learn.judging import Worker
from ...core.learn.preview import Previewed, preview
from ...core.learn.previewing import Sitting
from ...core.learn.scan import scan
from ..daemon import is_running
from ..views.text import count
from .terminal import tell


def preview_with_model(
    path: Path, progress: Callable[[int, int], None], warn: Callable[[str], None]
) -> list[Previewed]:
    config = load_config()
    model = Sitting(_settings(config), config.secrets)
    lessons = preview(path, progress=progress, warn=warn, model=model)
    unread = f" It left {count(model.unread, 'message')} unread." if model.unread else ""
    tell(f"The model used {model.tokens:,} tokens in {count(model.calls, 'call')}.{unread}")
    if model.trouble:
        tell(model.trouble)
    return lessons


async def read_with_model(ctx: Context) -> list[int]:
    """The lessons that it added."""
    worker = Worker(ctx, _settings(ctx.config))
    if is_running(ctx.folder):
        tell("The daemon is running, so the model is left to it.")
        return []
    tell("The model is reading. Ctrl-C stops it, and loses nothing.")
    await worker.wake()
    await worker.read()
    return (await scan(ctx, [])).new


def _settings(config: Config) -> Model:
    if not config.model:
        raise UserError(
            f"--model needs a model, and {config_file()} has none. "
            'Add a [model] table with url = "…" or command = "claude".'
        )
    return config.model
