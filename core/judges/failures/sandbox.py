"""A command that failed in the agent's sandbox, and then worked outside it."""

import re

from ...extractors.calls.forms import UNSANDBOXED
from .failure import Failure
from .rule import Case, Lesson, Match, Rule
from .wording import fails_with, is_lasting, listed

_WARNING = "This lets the command run outside the sandbox, with your full permissions."
# What the sandbox blocked, by the words of the error. The first match wins.
_NEEDS = {
    "writes to `.git`": r"\.git/",
    "access to Docker": r"docker\.sock|docker (?:daemon|api)",
    "local ports": r"\b(?:listen|bind)\b|127\.0\.0\.1|localhost",
    "network access": r"x509|\btls\b|resolve host|no such host|read from remote|known_hosts|\bdns\b"
    r"|error connecting|enotfound|eai_again|network|ssh:|proxy|dial tcp",
    "cache writes": r"cache",
    "access": r"not permitted|permission denied|read-only file|eperm|eacces|sandbox",
}
_ONLINE = re.compile(r"git (?:push|pull|fetch|clone)|gh |curl|\S+ install")


def match(failure: Failure) -> Match | None:
    if failure.call.unsandboxed or not any(call.unsandboxed for call in failure.call.later):
        return None
    need = next((n for n, cue in _NEEDS.items() if re.search(cue, failure.error.lower())), "")
    suspects = failure.suspects
    if need == "network access":
        suspects = [command for command in suspects if _ONLINE.match(command.head)] or suspects
    if len({command.program for command in suspects}) != 1:
        return None
    if failure.is_about_the_code and not need:
        return None
    for command in reversed(suspects):
        for retry in failure.reruns(command):
            if retry.call.unsandboxed and (need or retry.proves_a_fix):
                key = f"sandbox:{command.program}"
                heads = "\n".join(suspect.head for suspect in suspects) if ".git" in need else ""
                return Match(failure, key, command.head, "outside", heads, need)
    return None


def word(case: Case) -> Lesson | None:
    fixed = case.fixed
    # Each of a line's git commands needed `.git`, though only the first could say so.
    heads = [*fixed.typical.head.split("\n"), *fixed.commonest(lambda match: match.wrong, 4)]
    heads = [head for head in dict.fromkeys(heads) if head and not _works_inside(head, case)]
    first, *others = fixed.by(lambda match: match.detail if match.wrong in heads else "")
    usual = [first, *(other for other in others[:1] if other.sessions > 1)]
    needs = [part.matches[0].detail for part in usual if part.matches]
    if not heads or not all(map(is_lasting, heads)) or (not needs and fixed.sessions < 2):
        return None
    program = heads[0].split()[0]
    # Every subcommand of these goes to the network, or to the cache.
    is_whole_program = program == "gh" or (len(heads) > 2 and program != "git")
    commands = f"`{program}` commands" if is_whole_program else listed(heads[:3])
    needs = [need for need in needs if need != "access"] or needs
    blocked = " and ".join(needs)
    is_one = len(heads) == 1 and not is_whole_program
    explained = {match.wrong for match in fixed.matches if match.detail in needs}
    unexplained = {match.wrong for match in fixed.matches} - explained
    if blocked and (is_whole_program or unexplained.isdisjoint(heads[:3])):
        reason = f"the sandbox blocks the {blocked} that {'it needs' if is_one else 'they need'}"
    else:
        reason = f"{'it fails' if is_one else 'they fail'} inside"
    return Lesson(
        f"{program.rpartition('/')[2]} needs to leave the sandbox",
        f"In the sandbox, {fails_with(case.typical.wrong, case.typical.failure)}",
        f"Run {commands} outside the sandbox, asking for approval: {reason}.",
        personal=True,
        warning=_WARNING,
    )


def _works_inside(head: str, case: Case) -> bool:
    """A session that never leaves the sandbox may have none, so it shows nothing."""
    forms = case.history.worked.by_form
    sandboxed = {done.session for form in forms if UNSANDBOXED in form for done in forms[form]}
    return len(case.sessions_that_ran(head, without=[UNSANDBOXED]) & sandboxed) > 1


RULE = Rule(match, word)
