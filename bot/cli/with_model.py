"""What `--model` adds to `preview` and `extract`."""

from ...core.config.locations import config_file
from ...core.config.schema import Config, ModelSettings
from ...core.context import Context
from ...core.domain.errors import UserError
from ...core.learn.judging import Worker
from ...core.learn.scan import scan
from ..daemon import is_running
from .terminal import tell


async def read_with_model(ctx: Context) -> list[int]:
    """The lessons that it added."""
    worker = Worker(ctx, model_settings(ctx.config))
    if is_running(ctx.folder):
        tell("The daemon is running, so the model is left to it.")
        return []
    tell("The model is reading. Ctrl-C stops it, and loses nothing.")
    await worker.wake()
    await worker.read()
    return (await scan(ctx, [])).new


def model_settings(config: Config) -> ModelSettings:
    if not config.model:
        raise UserError(
            f"--model needs a model, and {config_file()} has none. "
            'Add a [model] table with url = "…" or command = "claude".'
        )
    return config.model
