"""What `--model` adds to `preview` and `extract`."""

from collections.abc import Callable
from pathlib import Path

from ...core.config import Config, Model
from ...core.config_file import load_config
from ...core.errors import UserError
from ...core.keeper import Keeper
from ...core.model.previewing import Sitting
from ...core.model.worker import Worker
from ...core.places import config_file
from ...core.preview import Previewed, preview
from ...core.scan import scan
from ..daemon import is_running
from ..text import count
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


async def read_with_model(keeper: Keeper) -> list[int]:
    """The lessons that it added."""
    worker = Worker(keeper, _settings(keeper.config))
    if is_running(keeper.folder):
        tell("The daemon is running, so the model is left to it.")
        return []
    tell("The model is reading. Ctrl-C stops it, and loses nothing.")
    await worker.wake()
    await worker.read()
    return (await scan(keeper, [])).new


def _settings(config: Config) -> Model:
    if not config.model:
        raise UserError(
            f"--model needs a model, and {config_file()} has none. "
            'Add a [model] table with url = "…" or command = "claude".'
        )
    return config.model
