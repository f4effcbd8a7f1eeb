"""The answer to /audit: a page of findings, and what the files cost."""

import math

from ...core.domain.project import Project
from ...core.domain.proposal import Status
from ...core.learn import auditing
from ..views.audit import cost_lines, finding_lines, summary_line
from ..views.text import dim, line
from .chat import Chat
from .client import Button
from .requests import ChatRequest

FINDINGS_A_PAGE, SECTIONS_SHOWN = 4, 3


async def send_audit(chat: Chat, request: ChatRequest, project: Project, page: int) -> None:
    ctx = chat.ctx
    audit, offers = await auditing.audit_and_offer(ctx, project.root)
    pages = max(1, math.ceil(len(offers) / FINDINGS_A_PAGE))
    page = min(page, pages)
    lines = [summary_line(audit), *(line(f"⚠️ {ctx.scrub(text)}") for text in audit.problems[:2])]
    keyboard = []
    for offer in offers[(page - 1) * FINDINGS_A_PAGE : page * FINDINGS_A_PAGE]:
        lines += [[], *finding_lines(offer, ctx.scrub, lambda name, number: f"/{name}_{number}")]
        label = f"🔎 Line {offer.finding.line + 1}"
        opened = (each.id for each in offer.proposals if each.status == Status.PENDING)
        if row := [Button(f"{label} · #{number}", "show", number) for number in opened]:
            keyboard.append(row)
    if page < pages:
        keyboard.append([Button("Next ▸", "audit", page + 1, None, str(project.id))])
        lines += [[], line(f"Page {page} of {pages}. Next: {keyboard[-1][0].typed}")]
    await chat.client.send(request.chat, lines, keyboard)
    if page == 1 and audit.documents:
        budget = ctx.signs_for(project.root)
        lines = cost_lines(audit, budget, ctx.scrub, most=SECTIONS_SHOWN)
        if auditing.may_read_prose(ctx, project.root) and not audit.is_prose_read:
            lines += [[], line(dim("The editor reads the prose rules next. Ask again in a while."))]
        await chat.say(request, *lines)
    chat.wakeup.notify()
