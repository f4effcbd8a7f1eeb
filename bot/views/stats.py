"""What the stats say: the cost of repeated mistakes, and each sign's sessions as a strip."""

from collections.abc import Iterator, Sequence

from ...core.agents.registry import is_global_file
from ...core.domain.finding import Kind
from ...core.domain.lesson import Lesson
from ...core.domain.track_record import Attempt, TrackRecord
from ...core.reports.stats import Cost, SignStats, Stats
from ...core.text.clip import clip
from .card import project_text, track_record_text
from .text import Line, bold, count, dim, line, with_code

MOST_MARKS = 12  # on each side of the sign, so that a strip fits across a phone
FEWEST_MARKS = 4  # below this, the figures read better alone
LEGEND = "Each mark is a session: ✗ made the mistake, ✓ got it right. │ is the sign."
MISTAKES_SHOWN, SIGNS_SHOWN = 3, 6  # in a message


def stats_lines(stats: Stats, *, brief: bool = False) -> list[Line]:
    """`brief` keeps it short enough for one message."""
    if not (stats.sessions or stats.signs or stats.blocked):
        return [line("No sessions have been read yet, so there is nothing to count.")]
    lines = cost_lines(stats, most=MISTAKES_SHOWN if brief else 10)
    lines = lines or [line(f"No mistake is known to repeat in {count(stats.sessions, 'session')}.")]
    if stats.blocked:
        lines.append(line(f"Guards blocked {count(stats.blocked, 'call')}."))
    if not stats.signs:
        then = " Approve a card, and I will count how often it holds." if stats.mistakes else ""
        return [*lines, [], line(f"No signs yet.{then}")]
    shown = stats.signs[: SIGNS_SHOWN if brief else None]
    return [*lines, [], *signs_lines(stats.signs, shown)]


def cost_lines(stats: Stats, *, most: int = MISTAKES_SHOWN) -> list[Line]:
    """What repeated mistakes have cost, and the worst of them. Empty if there are none."""
    lines, cost = [], stats.cost
    if stats.mistakes:
        mistakes = count(len(stats.mistakes), "repeated mistake")
        calls = count(cost.failed_calls, "failed call")
        lines.append(
            line(bold(f"{mistakes} cost {calls}"), f" in {count(cost.sessions, 'session')}.")
        )
        lines += map(line, _time_and_tokens(cost))
    several_projects = len({project_text(mistake.proposal) for mistake in stats.mistakes}) > 1
    for mistake in stats.mistakes[:most] if len(stats.mistakes) > 1 else ():
        proposal, own = mistake.proposal, mistake.cost
        facts = [count(own.failed_calls, "call"), _time(own.seconds) if own.seconds else ""]
        facts.append(project_text(proposal) if several_projects else "")
        rule = with_code(clip(proposal.sign.solution, 100))
        lines.append(line(f"#{proposal.id} ", dim(" · ".join(filter(None, facts))), ": ", *rule))
    if stats.repeated_rules:
        rules, times = count(stats.repeated_rules, "rule"), count(stats.times_said, "time")
        lines.append(line(f"You had to repeat yourself: {rules}, said {times}."))
    return lines


def signs_lines(signs: Sequence[SignStats], shown: Sequence[SignStats]) -> list[Line]:
    """The totals of `signs`, and then each of `shown`."""
    size = sum(sign.estimated_tokens for sign in signs)
    projects = {s.proposal.project for s in signs if not is_global_file(s.proposal.target)}
    held = sum(sign.record.held for sign in signs if _can_hold(sign.proposal.lesson))
    tried = sum(len(sign.record.since) for sign in signs if _can_hold(sign.proposal.lesson))
    where = "a session" if len(projects) <= 1 else f"over {len(projects)} projects"
    totals = f": an estimated {count(size, 'token')} {where}."
    if tried:
        totals += f" Held {held:,} of {count(tried, 'time')}."
    if failing := sum(sign.failing for sign in signs):
        totals += f" {failing:,} failing."
    lines = [line(bold(count(len(signs), "sign")), totals)]
    for sign in shown:
        lines += [[], *_sign_lines(sign, with_project=len(projects) > 1)]
    if 0 < len(shown) < len(signs):
        lines += [[], line(f"…and {len(signs) - len(shown):,} more in /signs.")]
    if any(strip(sign.proposal.lesson, sign.record) for sign in shown):
        lines += [[], line(dim(LEGEND))]
    return lines


def record_lines(lesson: Lesson, record: TrackRecord) -> list[Line]:
    """A track record: its strip, if it has one, and its figures."""
    marks, figures = strip(lesson, record), line(dim(track_record_text(lesson, record)))
    return [line(marks), figures] if marks else [figures]


def strip(lesson: Lesson, record: TrackRecord) -> str:
    """The latest sessions before and since the sign, as in `✗✗✓✗ │ ✓✓✓`. Empty if too few."""
    if not _can_hold(lesson) or len(record.before) + len(record.since) < FEWEST_MARKS:
        return ""
    return f"{_marks(record.before)} │ {_marks(record.since)}".strip()


def _marks(attempts: Sequence[Attempt]) -> str:
    marks = "".join("✗" if attempt.failed else "✓" for attempt in attempts[-MOST_MARKS:])
    return f"…{marks}" if len(attempts) > MOST_MARKS else marks


def _can_hold(lesson: Lesson) -> bool:
    """Only for a mistake does a transcript show that a session got it right."""
    return lesson.finding.kind is Kind.GOTCHA and not lesson.submitted


def _sign_lines(sign: SignStats, *, with_project: bool) -> Iterator[Line]:
    proposal = sign.proposal
    is_named = with_project or is_global_file(proposal.target)
    project = f" — {project_text(proposal)}" if is_named else ""
    yield line(bold(f"#{proposal.id} "), *with_code(clip(proposal.sign.solution, 120)), project)
    yield from record_lines(proposal.lesson, sign.record)
    held = f"held {count(sign.record.held, 'time')} · " if sign.record.held else ""
    yield line(dim(f"{held}about {count(sign.estimated_tokens, 'token')} a session"))
    if sign.failing:
        cure = "Enforce it, reword it" if sign.can_enforce else "Reword it"
        yield line(f"⚠️ Failing: it keeps happening with the sign loaded. {cure}, or undo it.")


def _time_and_tokens(cost: Cost) -> Iterator[str]:
    def covering(calls: int) -> str:
        return "" if calls == cost.failed_calls else f" (known for {count(calls, 'call')})"

    if cost.seconds:
        yield f"Time: {_time(cost.seconds)}{covering(cost.calls_with_time)}."
    if cost.calls_with_tokens:
        used = f"{cost.output_tokens:,} written and {cost.input_tokens:,} read, cached or not"
        yield f"Tokens: {used}{covering(cost.calls_with_tokens)}."


def _time(seconds: float) -> str:
    if seconds < 120:
        return count(round(seconds), "second") if seconds >= 1 else "under a second"
    return count(round(seconds / 60), "minute")
