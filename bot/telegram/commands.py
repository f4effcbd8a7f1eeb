"""The chat commands that are not about one card. `buttons.py` has the others."""

import math
from collections import Counter

from ...core.domain.errors import UserError
from ...core.domain.project import Project
from ...core.reports.knowledge import find_projects
from ...core.reports.signs import list_signs
from ...core.reports.stats import stats as count_stats
from ...core.reports.status import overview
from ...core.review import chat_state, outbox, review_list, typed_rule
from ...core.review.chat_state import Choice
from ...core.review.typed_rule import DoubtfulPrefix
from ...core.text.clip import clip
from ...core.text.durations import duration
from ..views.reports import sign_lines, status_lines
from ..views.stats import stats_lines
from ..views.text import bold, count, line, until
from . import buttons
from .audit import send_audit
from .chat import Chat
from .client import Button
from .list_message import put_off_line
from .requests import ChatRequest

MENU = {
    "status": "Counts, the last scan, and anything wrong",
    "review": "The lessons that wait, as a list. Add a project to narrow it",
    "signs": "Each sign with its record",
    "stats": "What mistakes cost, and which signs hold",
    "audit": "What is wrong with the lines that your files have already",
    "add": "Add a rule of your own",
    "pause": "Stop sending cards, until /resume or for a time like 1w",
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
    now = chat.ctx.now()
    end = now + duration(request.argument, now) if request.argument else None
    await outbox.set_paused(chat.ctx, True, until=end)
    when = until(end, now) if end else "/resume"
    await chat.say(request, f"Paused. I keep learning, and send nothing until {when}.")


async def resume(chat: Chat, request: ChatRequest) -> None:
    await outbox.set_paused(chat.ctx, False)
    await chat.say(request, "Resumed. Cards will come again.")


async def signs(chat: Chat, request: ChatRequest) -> None:
    """`/signs [PAGE]` or `/signs PROJECT`. `/signs_2_3` is page 2 of project 3."""
    wanted, project_id = request.number or 1, _project_id(request)
    if request.argument.isdecimal() and not request.number:
        wanted = int(request.argument[:9])
    elif request.argument and not project_id:
        if not (project := await _one_project(chat, request)):
            return
        project_id = project.id
    listed = [each for each in await list_signs(chat.ctx) if project_id in (None, each.project.id)]
    if not listed:
        await chat.say(request, "No signs yet. Approve a card, or /add a rule of your own.")
        return
    pages = math.ceil(len(listed) / SIGNS_A_PAGE)
    page = max(1, min(pages, wanted))
    lines = [
        line(bold(count(len(listed), "sign")), f", page {page} of {pages}" if pages > 1 else "")
    ]
    for entry in listed[(page - 1) * SIGNS_A_PAGE : page * SIGNS_A_PAGE]:
        lines += [[], *sign_lines(entry)]
        if entry.proposal:
            lines.append(line(f"/edit_{entry.proposal.id} · /undo_{entry.proposal.id}"))
    turns = [("◂ Back", page - 1), ("Next ▸", page + 1)]
    row = [
        Button(label, "signs", to, None, f"{project_id or ''}")
        for label, to in turns
        if 1 <= to <= pages
    ]
    if page < pages:
        lines += [[], line(f"Next page: {row[-1].typed}")]
    if request.tapped:
        await chat.client.edit(request.chat, request.tapped, lines, [row] if row else [])
    else:
        await chat.client.send(request.chat, lines, [row] if row else [])


async def review(chat: Chat, request: ChatRequest) -> None:
    """`/review [PROJECT]`. In `/review_12_3`, the list goes on after #12, in project 3."""
    if request.argument and not request.number:
        if not (project := await _one_project(chat, request)):
            return
        await _list(chat, request, project.id)
    else:
        await _list(chat, request, _project_id(request), after=request.number)


async def audit(chat: Chat, request: ChatRequest) -> None:
    """`/audit [PROJECT]`. `/audit_2_3` is page 2 of project 3."""
    projects = await typed_rule.available_projects(chat.ctx)
    projects = [each for each in projects if _project_id(request) in (None, each.id)]
    if not projects:
        raise UserError("That project is gone, or excluded in the config. Send /audit to pick one.")
    if request.argument and not request.number:
        projects = list(filter(None, [await _one_project(chat, request)]))
    elif len(projects) != 1:
        choices = [
            Choice(label, "audit", (), str(each.root)) for each, label in _labelled(projects)
        ]
        await chat.ask(request, "Which project?", choices)
    if len(projects) == 1:
        await send_audit(chat, request, projects[0], request.number or 1)


async def _list(
    chat: Chat, request: ChatRequest, project: int | None, *, after: int | None = None
) -> None:
    page = await review_list.next_page(chat.ctx, project, after=after)
    if page.cards:
        await chat.delivery.send_list(request.chat, page)
        return
    nothing = f"Nothing {'else ' if after or page.put_off else ''}waits for review"
    put_off = [put_off_line(page.put_off)] if page.put_off else []
    await chat.say(request, f"{nothing}{' there' if project else ''}.", *put_off)


async def _one_project(chat: Chat, request: ChatRequest) -> Project | None:
    """The project that the request's text names. If that is not clear, asks and returns None."""
    projects = await find_projects(chat.ctx, "")
    named = typed_rule.projects_named(projects, request.argument)
    if len(named) == 1:
        return named[0]
    wanted = request.argument.casefold()
    near = named or [project for project in projects if wanted in project.name.casefold()]
    choices = [
        Choice(label, request.command, (), str(project.root))
        for project, label in _labelled(near or projects)
    ]
    unknown = "" if named else f"I know no project called “{clip(request.argument, 60)}”. "
    await chat.ask(request, f"{unknown}Which do you mean?", choices)
    return None


def _project_id(request: ChatRequest) -> int | None:
    """A button names a project by its id, after the number of the page or the card."""
    has_id = request.number and request.argument.isdecimal()
    return int(request.argument[:18]) if has_id else None


def _labelled(projects: list[Project]) -> list[tuple[Project, str]]:
    """Projects with the same name are told apart by the folder above."""
    names = Counter(project.name for project in projects)
    return [
        (project, "/".join(project.root.parts[-min(2, names[project.name]) :]))
        for project in projects[:MOST_PROJECTS]
    ]


async def add(chat: Chat, request: ChatRequest) -> None:
    """`/add [PROJECT:] [global:] RULE`. The request's number, if it has one, is a project's."""
    ctx, text = chat.ctx, request.argument
    projects = await typed_rule.available_projects(ctx)
    if request.number and not text:
        text = await chat_state.saved_rule(ctx, request.chat, request.user.id)
    rule = typed_rule.read_rule(text, projects)
    if not rule.text:
        question = line("Reply with the rule, as you would tell the agent.")
        await chat.prompt(request, f"add {text}".strip(), question)
        return
    if not request.number and (doubt := typed_rule.doubtful_prefix(text, projects)):
        await _ask_about_prefix(chat, request, doubt)
        return
    projects = [each for each in rule.projects if each.id == request.number] or rule.projects
    if len(projects) > 1 and rule.scope != "global":
        choices = [Choice(label, "add", (each.id,), text) for each, label in _labelled(projects)]
        choices += [] if rule.scope else [Choice("All, just for me", "add", (), f"global: {text}")]
        await chat.ask(request, "For which project?", choices)
        return
    proposal = await typed_rule.submit_rule(ctx, projects[0], rule)
    await chat.delivery.send_card(request.chat, proposal.id)


async def _ask_about_prefix(chat: Chat, request: ChatRequest, doubt: DoubtfulPrefix) -> None:
    word, guess, rest = doubt
    choices = [
        Choice(f"No, it means {guess}", "add", (), f"{guess}: {rest}")
        if guess
        else Choice("No, leave it out", "add", (), rest),
        Choice("Yes, keep it", "add", (), f"Solution: {request.argument}"),
    ]
    await chat.ask(request, f"Is “{word}” part of the rule?", choices)


async def cancel(chat: Chat, request: ChatRequest) -> None:
    await chat.say(request, "All right. Nothing was changed.")


async def run(chat: Chat, request: ChatRequest) -> None:
    if request.argument and request.command in TAKE_NO_TEXT:
        await chat.say_left_out(request, request.argument)
    await COMMANDS.get(request.command, unknown)(chat, request)


TAKE_NO_TEXT = ("help", "status", "resume")
COMMANDS = {
    "start": show_help,
    "help": show_help,
    "status": status,
    "review": review,
    "signs": signs,
    "stats": stats,
    "audit": audit,
    "add": add,
    "pause": pause,
    "resume": resume,
    "cancel": cancel,
}
