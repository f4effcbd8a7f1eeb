"""Whether the model works, for `doctor`. The question holds nothing of the user's."""

import msgspec

from ..config.schema import ModelSettings
from ..transcripts.own_calls import OPENING
from .asking import ask, parsed
from .question import ModelError, Question, object_of

PROBE = Question(
    prompt=f'{OPENING} Answer with this JSON and nothing else: {{"ready": true}}',
    schema=object_of(ready={"type": "boolean"}),
    reply_tokens=400,
)


class _Ready(msgspec.Struct):
    ready: bool


async def check(settings: ModelSettings) -> str:
    """The fault with its cure; empty if there is none."""
    try:
        parsed(await ask(settings, PROBE), _Ready)
    except ModelError as fault:
        return str(fault)
    return ""
