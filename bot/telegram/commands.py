"""The commands that are not about one card."""

import math

from ...core.domain.errors import UserError
from ...core.domain.project import Project
from ...core.reports.signs import list_signs
from ...core.reports.status import overview
from ...core.review import outbox, verdicts
from ...core.review.submit import Entry, submit
from ...core.store import cards, state, transcripts
from ..views.reports import sign_lines, status_lines
from ..views.text import bold, clip, count, line
from .chat import Chat
from .client import Button
from .requests import Request

MENU = {
    "status": "Counts, the last scan, and anything wrong",
    "review": "The lessons that wait, as cards",
    "signs": "Each sign with its record",
    "add": "Add a rule of your own",
    "pause": "Stop sending cards",
    "resume": "Send cards again",
    "help": "What I can do",
}
ON_A_CARD = (
    "/approve 12, or reply “yes” to the card",
    "/reject 12, with a reason if you like",
    "/edit 12 new wording, or reply with it",
    "/undo 12 takes a verdict back",
    "/later 12, /evidence 12, /file 12, /same 12, /show 12",
)
CARDS_A_PAGE, SIGNS_A_PAGE, MOST_PROJECTS = 3, 6, 30


async def help_(chat: Chat, asked: Request) -> None:
    await chat.say(
        asked,
        "I find the mistakes that your coding agents repeat, and send each as a card. "
        "Approve it, and its rule is committed to the project's instruction file.",
        "",
        *(f"/{name}: {what}" for name, what in MENU.items()),
        "",
        line(bold("If the laptop is asleep,"), " a tap is lost, but a message waits for a day:"),
        *ON_A_CARD,
    )


async def unknown(chat: Chat, asked: Request) -> None:
    await chat.say(asked, "I did not understand that. Reply to a card to act on it, or see /help.")


async def status(chat: Chat, asked: Request) -> None:
    await chat.say(asked, *status_lines(await overview(chat.ctx)))


async def pause(chat: Chat, asked: Request) -> None:
    await outbox.pause(chat.ctx, True)
    await chat.say(asked, "Paused. I keep learning, and send nothing until /resume.")


async def resume(chat: Chat, asked: Request) -> None:
    await outbox.pause(chat.ctx, False)
    await chat.say(asked, "Resumed. Cards will come again.")


async def review_(chat: Chat, asked: Request) -> None:
    """Those never sent come first, then the longest unseen, so asking again gives the next."""
    sent = await cards.last_sent(chat.ctx.store.read)
    waiting = sorted(await verdicts.waiting(chat.ctx), key=lambda one: sent.get(one.id, ""))
    unsent = [one for one in waiting if one.id not in sent]
    if not waiting:
        await chat.say(asked, "Nothing waits for review.")
    page = unsent or waiting
    for proposal in page[:CARDS_A_PAGE]:
        await chat.courier.send(asked.chat, proposal.id)
    if (left := len(page) - CARDS_A_PAGE) > 0:
        more = line(f"{count(left, 'more lesson')}. /review brings the next.")
        await chat.wire.send(asked.chat, [more], [[Button("Next ▸", "review:::")]])


async def signs(chat: Chat, asked: Request) -> None:
    listed = await list_signs(chat.ctx)
    if not listed:
        await chat.say(asked, "No signs yet. Approve a card, or /add a rule of your own.")
        return
    pages = math.ceil(len(listed) / SIGNS_A_PAGE)
    wanted = int(asked.argument[:9]) if asked.argument.isdecimal() else asked.number or 1
    page = max(1, min(pages, wanted))
    lines = [
        line(bold(count(len(listed), "sign")), f", page {page} of {pages}" if pages > 1 else "")
    ]
    for one in listed[(page - 1) * SIGNS_A_PAGE : page * SIGNS_A_PAGE]:
        lines += [[], *sign_lines(one)]
        if one.proposal:
            lines.append(line(f"/edit_{one.proposal.id} · /undo_{one.proposal.id}"))
    turns = [("◂ Back", page - 1), ("Next ▸", page + 1)]
    row = [Button(label, f"signs:{to}::") for label, to in turns if 1 <= to <= pages]
    if page < pages:
        lines += [[], line(f"Next page: /signs_{page + 1}")]
    if asked.tapped:
        await chat.wire.edit(asked.chat, asked.tapped, lines, [row] if row else [])
    else:
        await chat.wire.send(asked.chat, lines, [row] if row else [])


async def add(chat: Chat, asked: Request) -> None:
    """`/add RULE`, or `/add PROJECT: RULE`; `/add_3` names the project of the rule before it."""
    ctx, held = chat.ctx, f"rule:{asked.chat}:{asked.user.id}"
    projects = [
        one
        for one in await transcripts.projects(ctx.store.read)
        if one.root.is_dir() and ctx.config.projects.wants(one.root)
    ]
    if not projects:
        raise UserError("I know no project yet. Work in one with an agent first.")
    text = asked.argument
    if asked.number and not text:
        text = await state.get(ctx.store.read, held)
    if not text:
        await chat.ask(asked, "add", line("Reply with the rule, as you would tell the agent."))
        return
    name, _, rest = text.partition(":")
    if named := [one for one in projects if one.name.casefold() == name.strip().casefold()]:
        projects, text = named, rest
    projects = [one for one in projects if one.id == asked.number] or projects
    if len(projects) > 1:
        async with ctx.store.transaction() as db:
            await state.put(db, held, ctx.scrub(text))
        await _ask_for_project(chat, asked, projects[:MOST_PROJECTS])
        return
    fields = verdicts.fields_of(text)
    solution = fields.get("solution", "")
    entry = Entry(
        title=fields.get("title", clip(solution.replace("`", ""), 50).rstrip(".")),
        problem=fields.get("problem", "Agents do not know this rule unless they are told."),
        solution=solution,
    )
    proposal, _ = await submit(ctx, projects[0].root, entry, again=True, announce=False)
    await chat.courier.send(asked.chat, proposal.id)


async def _ask_for_project(chat: Chat, asked: Request, projects: list[Project]) -> None:
    lines = [line(f"{clip(one.name, 60)} /add_{one.id}") for one in projects]
    keyboard = [[Button(clip(one.name, 60), f"add:{one.id}::")] for one in projects]
    await chat.wire.send(asked.chat, [line(bold("For which project?")), *lines], keyboard)
