"""The same command worked once an environment variable was set, or unset."""

import re

from .failure import Failure
from .rule import Case, Lesson, Match, Rule
from .signature import signature
from .wording import fails_with, is_lasting, listed

# These serve one run, switch a check off, or hold a secret.
_NO_LESSON = re.compile(
    r"(?i)DEBUG|VERBOSE|TRACE|COLOR|_LOG|LOG_|^PORT=|SKIP|HUSKY|LEFTHOOK|VERIFY|UNAUTHORIZED"
    r"|ALLOW_|BYPASS|(?:KEY|TOKEN|SECRET|PASS|PW|CREDENTIAL|AUTH)\w*=.|://[^/]*@"
)
_SANDBOX_CACHE = re.compile(r"(?<==)(?:/private)?/tmp/[\w./-]+$")


def match(failure: Failure) -> Match | None:
    for command in failure.suspects:
        for retry in failure.reruns(command):
            added = [new for new in retry.command.variables if new not in command.variables]
            if len(added) != 1 or "=" not in added[0] or _NO_LESSON.search(added[0]):
                continue
            name = added[0].partition("=")[0]
            is_asked_for = failure.names(name) and not retry.after_edits
            is_same = retry.command.words == command.words or not failure.is_about_the_code
            if is_asked_for or (retry.proves_a_fix and is_same):
                key, cause = f"variable:{name}", signature(failure.call)
                return Match(failure, key, command.head, added[0], detail=name, cause=cause)
    return None


def word(case: Case) -> Lesson | None:
    failure, _, head, setting, _, name, _ = case.typical
    cured = case.by(lambda match: "cured" if match.right else "")[0]
    if cured.sessions < 2 and not failure.names(name):
        return None
    heads = [
        head
        for head in cured.commonest(lambda match: match.wrong)
        if len(case.sessions_that_ran(head, without=[f"{name}="])) < 2
    ]
    is_scratch = bool(_SANDBOX_CACHE.search(setting))
    if not heads or not is_lasting(" ".join(heads) if is_scratch else " ".join([*heads, setting])):
        return None
    if is_scratch:
        advice = f"Point `{name}` at a temporary folder"
    else:
        advice = f"Unset `{name}`" if setting.endswith("=") else f"Set `{setting}`"
    fails = "they fail" if len(heads) > 1 else "it fails"
    return Lesson(
        f"{head.split()[0].rpartition('/')[2]} and {name}",
        fails_with(head, failure),
        f"{advice} when running {listed(heads)}; {fails} otherwise.",
        personal=is_scratch or setting.endswith("=") or "=/" in setting,
    )


RULE = Rule(match, word)
