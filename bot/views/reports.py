"""What the status, the list of signs and the digests say."""

from ...core.agents.registry import is_global_file
from ...core.domain.proposal import Stage, Status
from ...core.reports.digest import WeeklyDigest, WelcomeDigest
from ...core.reports.signs import ListedSign
from ...core.reports.status import ModelUse, Overview
from ...core.text.clip import clip
from .card import ALL_PROJECTS
from .stats import SIGNS_SHOWN, cost_lines, record_lines, signs_lines
from .text import Line, ago, bold, count, dim, line, with_code

MOST_SHOWN = 6


def status_lines(status: Overview) -> list[Line]:
    shown = [stage for stage in Status if status.counts[stage] or stage != Status.RETIRED]
    counts = " · ".join(f"{status.counts[stage]:,} {stage}" for stage in shown)
    scanned = ago(status.last_scan, status.now) if status.last_scan else "never"
    read = f"{count(status.sessions, 'session')} in {count(status.projects, 'project')}"
    lines = [line(bold(counts)), line(f"Last scan: {scanned}. Read so far: {read}.")]
    if status.model:
        lines += _spending_lines(status.model)
    if status.paused:
        lines.append(line("Cards are paused; /resume brings them back."))
    lines += [line(f"⚠️ {clip(problem, 400)}") for problem in status.problems[:MOST_SHOWN]]
    if len(status.problems) > MOST_SHOWN:
        lines.append(line(f"…and {len(status.problems) - MOST_SHOWN} more."))
    return lines


def _spending_lines(use: ModelUse) -> list[Line]:
    spent = [f"{use.tokens_today:,} of {use.tokens_per_day:,} today"]
    if use.history_tokens:
        spent.append(f"{use.history_tokens_spent:,} of {use.history_tokens:,} for the history")
    spent.append(f"{use.tokens_total:,} in all")
    calls, unread = count(use.calls_today, "call"), count(use.unread_sessions, "session")
    return [
        line(f"Editor: {calls} today. Waiting to be read: {unread}."),
        line(f"Tokens: {' · '.join(spent)}."),
    ]


def sign_lines(listed: ListedSign) -> list[Line]:
    sign, proposal = listed.sign, listed.proposal
    project = ALL_PROJECTS if is_global_file(listed.path) else listed.project.name
    where = clip(f"{project} · {listed.project.label(listed.path)}", 100)
    title = clip(sign.title, 80)
    name = f"#{proposal.id} {title}" if proposal else title
    heading = line(bold(name), " — " if title else "", dim(where))
    lines = [heading, with_code(clip(sign.solution, 240))]
    if proposal and listed.track_record and not proposal.lesson.submitted:
        lines += record_lines(proposal.lesson, listed.track_record)
    elif sign.origin:
        lines.append(line(dim(clip(sign.origin, 80))))
    if listed.elsewhere and proposal and proposal.stage == Stage.MERGED:
        base = clip(proposal.branch, 80)
        lines.append(line(f"Merged into {base}; your checkout does not have it yet."))
    elif listed.elsewhere is not None:
        branches = clip(", ".join(listed.elsewhere), 80) or "another branch"
        lines.append(line(f"Not in the checked-out branch; it is on {branches}."))
    return lines


def digest_lines(digest: WelcomeDigest | WeeklyDigest) -> list[Line]:
    if isinstance(digest, WelcomeDigest):
        read = f"{count(digest.sessions, 'session')} in {count(digest.projects, 'project')}"
        strong = f"Strong lessons: {digest.strong}."
        if digest.strong:
            strong += f" They come as cards, best first, at most {digest.cards_per_day} a day."
        weaker = f"Weaker ones: {digest.weaker}. They wait in /review." if digest.weaker else ""
        news = [line(bold(f"I read {read}.")), line(strong), line(weaker)]
        return _paragraphs(news, cost_lines(digest.stats))
    lines = [line(bold("This week"))]
    if digest.found:
        found = count(digest.found, "new lesson")
        lines.append(line(f"{found}; {digest.waiting} in all wait in /review."))
    if digest.dormant:
        lines.append(line(f"{count(digest.dormant, 'lesson')} faded for want of new evidence."))
    signs = digest.stats.signs
    records = signs_lines(signs, digest.signs[:SIGNS_SHOWN]) if signs else []
    return _paragraphs([*lines, *cost_lines(digest.stats)], records)


def _paragraphs(first: list[Line], second: list[Line]) -> list[Line]:
    return [*filter(None, first), [], *second] if second else first


def editor_could_read(failures: int) -> str:
    recur = "1 more failure recurs" if failures == 1 else f"{failures:,} more failures recur"
    return f"{recur}. A model could read them: see `signkeeper editor setup`."
