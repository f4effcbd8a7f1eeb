"""A command that found nothing to work on, and then worked from another folder."""

from ...extractors.calls.forms import ELSEWHERE
from ...text.command import operands_of
from ...text.screened import Screened
from .failure import Command, Failure
from .rule import Case, Lesson, Match, Rule
from .wording import fails_with, is_lasting, listed

_NOT_HERE = Screened(
    r"(?i)no such file|not (?:be )?found|(?:n.t|not|unable to) (?:find|open)|did not match|enoent"
    r"|does not (?:exist|contain)|missing script|no rule to make|failed to resolve|no module named"
    r"|no (?:config|test|targets|package\.json|makefile|justfile|pubspec|importer manifest)"
    r"|unknown revision or path|matched no packages"
)
_ROOT = "folder:."


def match(failure: Failure) -> Match | None:
    if not _NOT_HERE.search(failure.error):
        return None
    entering = [command for command in failure.commands if command.program == "cd"]
    for command in (*entering, *failure.suspects):
        if _has_drifted(command, failure):
            return Match(failure, _ROOT, command.folder, ".", command.head)
    for command in failure.suspects:
        for retry in failure.reruns(command):
            moved = retry.command
            if retry.after_edits or not _is_same_work(command, moved):
                continue
            # The recorded folder can lag behind the shell's, so a `cd` that was added counts too.
            if not moved.folder and moved.follows_cd and not command.follows_cd:
                return Match(failure, _ROOT, command.folder or "-", ".", command.head)
            if moved.folder and not command.folder and not moved.folder.startswith(("/", "~", ".")):
                return Match(failure, f"folder:{moved.folder}", "-", moved.folder, command.head)
    return None


def _has_drifted(command: Command, failure: Failure) -> bool:
    """Whether it gave a path from the root, while the shell was still in a folder on that path."""
    top = f"{command.folder.partition('/')[0]}/"
    paths = (word for word in command.words[1:] if f"{word.removeprefix('./')}/".startswith(top))
    return bool(command.folder) and not command.follows_cd and any(map(failure.names, paths))


def _is_same_work(one: Command, other: Command) -> bool:
    """Paths may have lost the folder from their front."""
    first, second = (
        {word.rstrip("/").rpartition("/")[2] for word in operands_of(c.words)} for c in (one, other)
    )
    return first == second or bool(first & second and one.head == "git add")


def word(case: Case) -> Lesson | None:
    heads, folder = case.fixed.commonest(lambda match: match.head), case.typical.right
    if not all(map(is_lasting, (*heads, folder))):
        return None
    problem = fails_with(heads[0], case.typical.failure)
    if folder == ".":
        usual = case.by(lambda match: match.wrong.strip("-"))[0]
        left_in = usual.typical.wrong if 2 * usual.sessions > case.sessions else ""
        stays = "the shell stays in the folder of the last `cd`"
        if heads := [head for head in heads if head != "cd"]:
            go = f"After working in `{left_in}/`, go" if left_in and is_lasting(left_in) else "Go"
            rule = (
                f"{go} back to the repository root before running `{heads[0]}`, "
                f"or any other command that expects it: {stays}."
            )
        else:
            rule = f"Give `cd` an absolute path: {stays}, where root-relative paths fail."
        return Lesson(
            "Return to the repository root",
            f"The shell was left in a subfolder, where {problem}",
            rule,
        )
    heads = [head for head in heads if not case.sessions_that_ran(head, without=[ELSEWHERE])]
    if not heads:
        return None
    return Lesson(
        f"Run {heads[0].split()[0]} from {folder.rpartition('/')[2]}/",
        f"From the repository root, {problem}",
        f"Run {listed(heads)} from `{folder}/`, not from the repository root.",
    )


RULE = Rule(match, word)
