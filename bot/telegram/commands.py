"""The chat commands that are not about one card. `buttons.py` has the others."""

import math

from ...core.domain.project import Project
from ...core.reports.signs import list_signs
from ...core.reports.stats import stats as count_stats
from ...core.reports.status import overview
from ...core.review import chat_state, outbox, typed_rule
from ...core.text.clip import clip
from ..views.reports import sign_lines, status_lines
from ..views.stats import stats_lines
from ..views.text import bold, count, line
from . import buttons
from .chat import Chat
from .client import Button
from .requests import ChatRequest

MENU = {
    "status": "Counts, the last scan, and anything wrong",
    "review": "The lessons that wait, as cards",
    "signs": "Each sign with its record",
    "stats": "What mistakes cost, and which signs hold",
    "add": "Add a rule of your own",
    "pause": "Stop sending cards",
    "resume": "Send cards again",
    "help": "What I can do",
}
SIGNS_A_PAGE, MOST_PROJECTS = 6, 30


async def show_help(chat: Chat, request: ChatRequest) -> None:
    await chat.say(
        request,
        "I find the mistakes that your coding agents repeat, and send each as a card. "
        "Approve it, and its rule is committed to the project's instruction file.",
        "",
        *(f"/{name}: {what}" for name, what in MENU.items()),
        "",
        line(bold("If the laptop is asleep,"), " a tap is lost, but a message waits for a day:"),
        *buttons.HELP,
    )


async def unknown(chat: Chat, request: ChatRequest) -> None:
    await chat.say(
        request, "I did not understand that. Reply to a card to act on it, or see /help."
    )


async def status(chat: Chat, request: ChatRequest) -> None:
    await chat.say(request, *status_lines(await overview(chat.ctx)))


async def stats(chat: Chat, request: ChatRequest) -> None:
    """`/stats` or `/stats PROJECT`."""
    counted = await count_stats(chat.ctx, request.argument)
    await chat.say(request, *stats_lines(counted, brief=True))


async def pause(chat: Chat, request: ChatRequest) -> None:
    await outbox.set_paused(chat.ctx, True)
    await chat.say(request, "Paused. I keep learning, and send nothing until /resume.")


async def resume(chat: Chat, request: ChatRequest) -> None:
    await outbox.set_paused(chat.ctx, False)
    await chat.say(request, "Resumed. Cards will come again.")


async def signs(chat: Chat, request: ChatRequest) -> None:
    listed = await list_signs(chat.ctx)
    if not listed:
        await chat.say(request, "No signs yet. Approve a card, or /add a rule of your own.")
        return
    pages = math.ceil(len(listed) / SIGNS_A_PAGE)
    wanted = int(request.argument[:9]) if request.argument.isdecimal() else request.number or 1
    page = max(1, min(pages, wanted))
    lines = [
        line(bold(count(len(listed), "sign")), f", page {page} of {pages}" if pages > 1 else "")
    ]
    for entry in listed[(page - 1) * SIGNS_A_PAGE : page * SIGNS_A_PAGE]:
        lines += [[], *sign_lines(entry)]
        if entry.proposal:
            lines.append(line(f"/edit_{entry.proposal.id} · /undo_{entry.proposal.id}"))
    turns = [("◂ Back", page - 1), ("Next ▸", page + 1)]
    row = [Button(label, "signs", to) for label, to in turns if 1 <= to <= pages]
    if page < pages:
        lines += [[], line(f"Next page: /signs_{page + 1}")]
    if request.tapped:
        await chat.client.edit(request.chat, request.tapped, lines, [row] if row else [])
    else:
        await chat.client.send(request.chat, lines, [row] if row else [])


async def review(chat: Chat, request: ChatRequest) -> None:
    page, left = await outbox.review_page(chat.ctx)
    if not page:
        await chat.say(request, "Nothing waits for review.")
    for proposal in page:
        await chat.delivery.send_card(request.chat, proposal.id)
    if left:
        more = line(f"{count(left, 'more lesson')}. /review brings the next.")
        await chat.client.send(request.chat, [more], [[Button("Next ▸", "review")]])


async def add(chat: Chat, request: ChatRequest) -> None:
    """`/add RULE` or `/add PROJECT: RULE`. `/add_3` chooses project 3 for the last rule typed."""
    ctx, text = chat.ctx, request.argument
    projects = await typed_rule.available_projects(ctx)
    if request.number and not text:
        text = await chat_state.saved_rule(ctx, request.chat, request.user.id)
    if not text:
        await chat.prompt(request, "add", line("Reply with the rule, as you would tell the agent."))
        return
    projects, text = typed_rule.narrow_projects(projects, text, request.number)
    if len(projects) > 1:
        await chat_state.save_rule(ctx, request.chat, request.user.id, text)
        await _ask_for_project(chat, request, projects[:MOST_PROJECTS])
        return
    proposal = await typed_rule.submit_rule(ctx, projects[0], text)
    await chat.delivery.send_card(request.chat, proposal.id)


async def _ask_for_project(chat: Chat, request: ChatRequest, projects: list[Project]) -> None:
    lines = [line(f"{clip(project.name, 60)} /add_{project.id}") for project in projects]
    keyboard = [[Button(clip(project.name, 60), "add", project.id)] for project in projects]
    await chat.client.send(request.chat, [line(bold("For which project?")), *lines], keyboard)


COMMANDS = {
    "start": show_help,
    "help": show_help,
    "status": status,
    "review": review,
    "signs": signs,
    "stats": stats,
    "add": add,
    "pause": pause,
    "resume": resume,
}
