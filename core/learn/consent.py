"""The user's consent to the editor: what to offer them, and keeping their answer."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from ..config.file import ConfigEditor, model_settings_from
from ..config.schema import ModelSettings
from ..context import Context
from ..domain.errors import UserError
from ..model.asking import CLIENTS, back_end, estimate
from ..review.outbox import MODEL_TOPIC
from ..store import spending, state
from .budget import SETTINGS_CHANGED
from .editing import Planned, planned_questions

ANSWERED = "editor_question_answered"  # the last one: FIRST_QUESTION or WIDER_QUESTION
FIRST_QUESTION, WIDER_QUESTION = "first", "wider"
# The keys of [model] that an answer sets. The others stay as the user wrote them.
CHOSEN_KEYS = ("command", "url", "name", "key", "send", "history_tokens")


@dataclass(frozen=True)
class Choice:
    """A back end that could be used now."""

    settings: ModelSettings
    account: str  # who pays, in words


@dataclass(frozen=True)
class Plan:
    """What a yes would send."""

    questions: list[Planned]
    tokens: Counter[Path]  # for each project's history

    @property
    def allowance(self) -> int:
        """Rounded up to two digits, as it is only an estimate."""
        total = self.tokens.total()
        step: int = 10 ** max(0, len(str(total)) - 2)
        return math.ceil(total / step) * step


def saved_settings() -> ModelSettings | None:
    """The config's [model] table, even if it is switched off."""
    table = ConfigEditor().document.unwrap().get("model")
    return None if table is None else model_settings_from(table)


async def unasked_choice(ctx: Context) -> Choice | None:
    """What `start` and `init` should offer, if the user has not answered that yet."""
    saved = saved_settings()
    if saved and "send" in saved.model_fields_set:
        return None
    if await state.get(ctx.store.read, ANSWERED) == _question(ctx):
        return None
    return await _first_logged_in(_candidates(saved))


async def named_choice(*, command: str = "", url: str = "", name: str = "") -> Choice:
    """The back end that is named, else the config's, else a client that is logged in."""
    saved = saved_settings()
    candidates = _candidates(saved)
    if (command or url) and not (saved and (saved.command, saved.url or "") == (command, url)):
        # A model's name means nothing to another back end, and a key must not be sent to one.
        kept = saved.model_dump(exclude={"name", "key"}) if saved else {}
        candidates = [model_settings_from(kept | {"command": command, "url": url or None})]
    if name:
        candidates = [settings.model_copy(update={"name": name}) for settings in candidates]
    if choice := await _first_logged_in(candidates):
        return choice
    tried = " or ".join(f"`{settings.command}`" for settings in candidates)
    raise UserError(
        f"Found no {tried} that is logged in. Log in with `claude auth login` or `codex login`, "
        "or name another model: see `signkeeper editor setup --help`."
    )


def with_key(choice: Choice, key: str) -> Choice:
    settings = model_settings_from(choice.settings.model_dump() | {"key": key})
    return replace(choice, settings=settings)


async def plan(ctx: Context, settings: ModelSettings, root: Path | None = None) -> Plan:
    """Scan first, or the newest sessions are missing. This asks no model."""
    accepted = replace(ctx, config=ctx.config.model_copy(update={"model": settings}))
    questions = await planned_questions(accepted, settings, root)
    tokens: Counter[Path] = Counter()
    for planned in questions:
        if planned.is_history:
            tokens[planned.project.root] += estimate(settings, planned.question)
    return Plan(questions, tokens)


async def accept(ctx: Context, settings: ModelSettings, allowance: int) -> None:
    """The allowance replaces whatever is left of an earlier one."""
    spent = (await spending.get(ctx.store.read, ctx.now())).allowance
    values = settings.model_dump() | {"history_tokens": spent + allowance}
    draft = ConfigEditor()
    table = draft.table("model")
    for key in CHOSEN_KEYS:
        if values[key]:
            table[key] = values[key]
        else:
            table.pop(key, None)
    saved = saved_settings()
    if added := settings.exclude[len(saved.exclude) if saved else 0 :]:
        table.setdefault("exclude", [])
        table["exclude"].extend(added)
    draft.save()
    await _note_change(ctx)


async def decline(ctx: Context) -> None:
    await _remember(ctx, ANSWERED, _question(ctx))


async def switch_off(ctx: Context) -> None:
    """The rest of the table stays, so a project that was left out is still left out later."""
    if ctx.config.model:
        draft = ConfigEditor()
        draft.table("model")["send"] = "nothing"
        draft.save()
    await _note_change(ctx)
    await _remember(ctx, ANSWERED, FIRST_QUESTION)


def _question(ctx: Context) -> str:
    return WIDER_QUESTION if ctx.config.model else FIRST_QUESTION


def _candidates(saved: ModelSettings | None) -> list[ModelSettings]:
    return [saved] if saved else [ModelSettings(command=command) for command in CLIENTS]


async def _first_logged_in(candidates: list[ModelSettings]) -> Choice | None:
    for settings in candidates:
        if account := await back_end(settings).account(settings):
            return Choice(settings.model_copy(update={"send": "all"}), account)
    return None


async def _note_change(ctx: Context) -> None:
    """A running daemon stops asking, and an error under the old settings is forgotten."""
    await _remember(ctx, SETTINGS_CHANGED, "yes")
    await ctx.report(MODEL_TOPIC, "")


async def _remember(ctx: Context, key: str, value: str) -> None:
    async with ctx.store.transaction() as db:
        await state.put(db, key, value)
