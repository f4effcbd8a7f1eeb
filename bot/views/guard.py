"""What is said about a guard, on a phone and in a terminal alike."""

from collections.abc import Iterator

from ...core.guards.enforce import Plan
from ...core.guards.matcher import Matcher
from ...core.guards.trial import Trial
from ...core.text.clip import clip
from .text import Line, Span, bold, code, count, dim, line, with_code

EXAMPLES = 3
MOST_NAMED = 8


def plan_lines(plan: Plan) -> list[Line]:
    """What a guard matches, and its trial against history."""
    rule = plan.rule
    where = "every project" if rule.everywhere else clip(rule.project.name, 60)
    where += f", under {clip(plan.matcher.folder, 60)}/" if plan.matcher.folder else ""
    under = clip(rule.heading, 60)
    if plan.allows_repeat:
        repeat = "If the agent sends the same command again, it goes through."
    else:
        repeat = "It is denied every time, even if the agent sends it again."
    return [
        line(bold(f"A guard for #{rule.sign}" if rule.sign else "A guard"), f" in {where}"),
        with_code(clip(rule.text, 400)),
        *matcher_lines(plan.matcher),
        *([line(f"It holds in every task, not only under “{under}”.")] if under else []),
        *_trial_lines(plan.trial),
        line(dim(repeat)),
    ]


def matcher_lines(matcher: Matcher) -> Iterator[Line]:
    anywhere = [str(pattern) for pattern in matcher.commands if not pattern.at_root]
    at_root = [str(pattern) for pattern in matcher.commands if pattern.at_root]
    if anywhere:
        also = "" if matcher.is_about_path or matcher.runners else ", however it is started"
        yield line("It denies ", *_listed(anywhere), f", with any further arguments{also}.")
    if at_root:
        yield line("It denies ", *_listed(at_root), " at the top of the project.")
    if matcher.unless:
        yield line("It lets ", *_listed([*map(str, matcher.unless)]), " through.")
    if matcher.files:
        unless = ", unless the same command may generate it anew" if matcher.is_generated else ""
        files = _listed([*matcher.files])
        yield line("It denies edits to ", *files, f", and moving or deleting it{unless}.")


def _trial_lines(trial: Trial) -> Iterator[Line]:
    if not trial.sessions:
        yield line("No session has been scanned, so there is no history to try it on.")
        return
    stopped = f"{count(trial.failed, 'call')} that failed, and {trial.worked:,} that worked"
    yield line(f"In {count(trial.sessions, 'session')}, it would have stopped ", bold(stopped), ".")
    for failed, mark in ((True, "✗ "), (False, "✓ ")):
        latest = dict.fromkeys(hit.text for hit in reversed(trial.hits) if hit.failed == failed)
        yield from (line(mark, code(text, 100)) for text in list(latest)[:EXAMPLES])
    if trial.gone:
        gone = f"The transcripts of {count(trial.gone, 'session')} are gone"
        yield line(dim(f"{gone}, so only the failed commands of those were tried."))


def _listed(names: list[str]) -> Iterator[str | Span]:
    for index, name in enumerate(names[:MOST_NAMED]):
        yield "" if not index else " and " if index == len(names) - 1 else ", "
        yield code(name)
    if len(names) > MOST_NAMED:
        yield f" and {len(names) - MOST_NAMED} more"
