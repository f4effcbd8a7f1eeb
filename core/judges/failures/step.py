"""The same command worked after a step that readies it: an install, a build, a clean-up."""

import re
from typing import NamedTuple

from ...text.command import is_flag, operands_of, purpose_of
from .failure import Command, Failure
from .rule import Case, Lesson, Match, Rule
from .wording import fails_with, is_lasting, listed

_MOST_STEPS = 5  # commands between the failure and the retry; with more, the cure is a guess
_LACKS = r"not found|cannot find|can't find|no such file|no module|not resolve|missing|not exist"


class Step(NamedTuple):
    command: str  # a pattern for the step
    error: str  # a pattern for the errors that it can be the cure of
    rule: str
    personal: bool = False


# By the lesson's key. The first that fits a step is its kind.
_STEPS = {
    "activate": Step(
        r"^(?:source|\.) \S+/activate$",
        r"not found|no module",
        "Run `{step}` before {heads}, which needs the project's virtual environment.",
    ),
    "use": Step(
        r"^(?:nvm|fnm|sdk|rvm|asdf) use\b",
        r"version|engine|not found",
        "Run `{step}` before {heads}: the shell does not start with the version that it needs.",
        personal=True,
    ),
    "gh auth switch": Step(
        r"^gh auth switch",
        r"denied|403|404|not found|not resolve|permission|collaborator",
        "Run `{step}` before {heads} when another GitHub account is active; it has no access here.",
        personal=True,
    ),
    "up": Step(
        r"compose .*\b(?:up|start)\b|^(?:brew services|supabase|colima|docker) start",
        r"refused|not connect|can't reach|not running",
        "Start the services with `{step}` before {heads}, which cannot connect otherwise.",
    ),
    "format": Step(
        r"fmt|format|prettier|\bblack\b|spotless|\bfix\b|--write",
        r"format|prettier|biome|fixable|--fix|--write|diff in|code style|\bfmt\b",
        "Run `{step}` after editing and before {heads}, which otherwise fails on formatting.",
    ),
    # With an operand, it installs one package, which the task needed.
    "install": Step(
        r"\b(?:install|sync|restore|i|ci|deps\.get|pub get)(?: -\S+)*$|^(?:yarn|bundle)$",
        rf"{_LACKS}|not installed|not recognized",
        "In a new checkout or worktree, run `{step}` before {heads}; the dependencies are not"
        " installed there yet.",
    ),
    "generate": Step(
        r"\bgen(?:erate)?\b|codegen",
        rf"{_LACKS}|generate|out of date|no exported member",
        "Run `{step}` before {heads} when the generated files are missing or out of date.",
    ),
    "build": Step(
        r"\bbuild\b",
        r"\b(?:dist|build|out|target|lib)/|cannot find module|failed to resolve|no exported member",
        "Run `{step}` before {heads} when the build output is missing or out of date.",
    ),
}
_REMOVE = Step(
    "", "", "If {heads} fails on leftover files in `{step}/`, delete them and run it again."
)
_ASKED_FOR = Step("", "", "Run `{step}` before {heads}, which otherwise fails and asks for it.")


def match(failure: Failure) -> Match | None:
    for command in failure.suspects:
        retry = next(failure.reruns(command), None)
        if retry is None or retry.after_edits:
            continue
        if retry.command.words != command.words and command.head != "git commit":
            continue
        steps = [step for step in retry.steps if _does_something(step, failure)]
        if len(steps) > _MOST_STEPS:
            continue
        for step in reversed(steps):
            if found := _as_a_cure(step, command, failure):
                kind, text = found
                about = {"remove": f"rm {text}", "asked for": step.head}.get(kind, kind)
                return Match(failure, f"step:{about}", command.head, text, detail=kind)
    return None


def _does_something(step: Command, failure: Failure) -> bool:
    if step.program in ("rm", "source", "."):
        return True
    is_repeated = any(step.words == command.words for command in failure.commands)
    return step.is_work and not (step.only_looks or is_repeated or step.head == "git add")


def _as_a_cure(step: Command, failed: Command, failure: Failure) -> tuple[str, str] | None:
    """The step's kind and its words, if it fits the error."""
    if step.program == "rm":
        folders = (re.sub(r"/[^/]*[*\d][^/]*$|/$", "", path) for path in operands_of(step.words))
        return next((("remove", f) for f in folders if f and f"{f}/" in failure.error), None)
    text = " ".join(step.words)
    kind = next((kind for kind, known in _STEPS.items() if re.search(known.command, text)), "")
    if step.head == failed.head:
        return None
    if not kind:
        is_asked_for = " " in step.head and step.head in failure.error and step.program != "git"
        return ("asked for", step.head) if is_asked_for else None
    if kind == "format":
        is_only_a_linter = purpose_of(failed.head) == "lint" and len(failure.suspects) == 1
        if not is_only_a_linter and failed.head not in ("git commit", "git push"):
            return None
        # The files that it was given are the task's.
        text = " ".join(word for word in step.words if is_flag(word) or word in step.head.split())
    if step.folder not in (failed.folder, ""):
        text = f"cd {step.folder} && {text}"
    return (kind, text) if re.search(_STEPS[kind].error, failure.error.lower()) else None


def word(case: Case) -> Lesson | None:
    failure, _, head, step, _, kind, _ = case.typical
    cured = case.by(lambda match: match.detail if match.right else "")[0]
    heads = cured.commonest(lambda match: match.wrong, 1 if kind in ("format", "remove") else 2)
    # Any code is badly formatted now and then, and that is the linter's job to say.
    if not is_lasting(" ".join([step, *heads])) or cured.sessions < (3 if kind == "format" else 2):
        return None
    known = _STEPS.get(kind) or (_REMOVE if kind == "remove" else _ASKED_FOR)
    name = step.rpartition("&& ")[2].partition(" -")[0]
    return Lesson(
        f"Clear {step}/ first" if kind == "remove" else f"{name} first",
        fails_with(head, failure),
        known.rule.format(step=step, heads=listed(heads, "or")),
        personal=known.personal,
    )


RULE = Rule(match, word)
