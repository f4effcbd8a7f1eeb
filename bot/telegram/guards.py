"""The Enforce button: it shows a guard's trial, and a second tap switches the guard on."""

from __future__ import annotations

import asyncio
import zlib
from typing import TYPE_CHECKING

from ...core.domain.proposal import Proposal
from ...core.guards import enforce as guards
from ...core.guards.settings import hook_problems
from ..views.guard import plan_lines
from ..views.text import bold, line, with_code
from .client import Button

if TYPE_CHECKING:  # Both of these modules depend on this one.
    from .chat import Chat
    from .requests import ChatRequest


async def enforce(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    if request.argument.casefold() == "off":
        return await lift(chat, request, proposal)
    rule = guards.rule_of(proposal)
    # The second tap carries this, so it cannot switch on a wording that nobody was shown.
    key = str(zlib.crc32(rule.text.encode(errors="replace")) % 100_000)
    if request.argument != key:
        plan = await guards.plan_for(chat.ctx, rule)
        button = Button("🛡 Switch it on", "enforce", proposal.id, None, key)
        await chat.client.send(request.chat, [*plan_lines(plan), line(button.typed)], [[button]])
        return ""
    await guards.switch_on(chat.ctx, rule)
    problems = await asyncio.to_thread(hook_problems)
    await chat.say(
        request,
        line(bold(f"🛡 The guard for #{proposal.id} is on."), f" /lift_{proposal.id} lifts it."),
        *(with_code(f"⚠️ {chat.ctx.scrub(problem)}") for problem in problems),
    )
    return "Switched on."


async def lift(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    was_on = await guards.switch_off(chat.ctx, guards.rule_of(proposal))
    toast = "The guard is off. The sign stays." if was_on else f"#{proposal.id} has no guard."
    if not request.tapped:
        await chat.say(request, toast)
    return toast
