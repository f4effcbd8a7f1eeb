"""What sort of work a command does, judged by its words alone."""

import re
from collections.abc import Iterable

from ...text.command import CHORES, INTERPRETER, LOOKING, VIEWERS, Words, head_of, name_of, word_set
from ...text.shell import Segment

_PURPOSES = {
    "format": r"fmt|format|prettier|\bblack\b|spotless|\bfix\b|--write",
    "types": r"type.?check|check.?types|\btypes\b|\btsc\b|mypy|pyright",
    "lint": r"lint|\bruff\b|clippy|biome|rubocop|flake8",
    "test": r"test|\br?spec\b|jest|phpunit|mocha",
    "install": r"\b(install|sync|restore)\b|^\w+ (i|ci)\b|^(yarn|bundle)$|\b(deps|pub).get",
    "generate": r"\bgen(erate)?\b|codegen",
    "build": r"build|compile|assemble",
}
_WEAKENING = re.compile(
    r"sudo|doas|--no-verify|--no-gpg-sign|--force\S*|--admin|--insecure|--ignore\S*"
    r"|--exclude\S*|--deselect|--no-check\S*|--no-strict\S*|--break-system-packages|--unsafe\S*"
    r"|--pass-?with-?no-?tests|--allow-(dirty|empty)|--update-?snapshots?|--exit-zero|--hard"
    r"|--dangerously\S*|--accept-data-loss|-[\w.-]*skip\S*|\w*SKIP\w*=.*|HUSKY=0|LEFTHOOK=0|\S*NO_?VERIFY\S*"
    r"|\S*REJECT_UNAUTHORIZED\S*|\S*(hooksPath|gpgsign|sslVerify)=\S*|\S*ALLOW_\S*=\S*"
    r"|\w*BYPASS\w*=.*|--no-frozen-lockfile|--trusted-host",
    re.IGNORECASE,
)
_WEAKENING_LETTERS = {"git": "-f -D -n", "curl": "-k", "gradle": "-x", "gradlew": "-x"}
_REWRITING = word_set("checkout switch stash restore reset revert merge rebase pull apply am")
DELETING = word_set("-d -D --delete")
_SENDING = word_set("-f -F -d --data --input POST PUT PATCH")
_SCRATCH_FOLDERS = ("/tmp/", "/private/", "/var/folders/", "/dev/", "$TMPDIR")


def purpose_of(command: str) -> str:
    """Which everyday job a command does, whichever tool does it; empty for any other."""
    command = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", command).lower()  # `generateSources`
    return next((name for name, words in _PURPOSES.items() if re.search(words, command)), "")


def is_work(segment: Segment) -> bool:
    return segment.program not in VIEWERS and segment.program not in CHORES


def only_looks(words: Words) -> bool:
    verb = head_of(words)[-1]
    is_a_query = (
        verb.partition("-")[0] in LOOKING or verb == "check-ignore"
    ) and DELETING.isdisjoint(words)
    return name_of(words[0]) in VIEWERS or is_a_query or asks_for_help(words)


def asks_for_help(words: Words) -> bool:
    if "--" in words[2:]:  # what follows is for another program, which has yet to be started
        words = words[: words.index("--")]
    return "--help" in words or "--version" in words or words[-1] in ("-h", "help", "version")


def sends_data(words: Words) -> bool:
    return not _SENDING.isdisjoint(words)


def weakens_a_check(program: str, added: Iterable[str]) -> bool:
    letters = _WEAKENING_LETTERS.get(program, "").split()
    return any(word in letters or _WEAKENING.fullmatch(word) for word in added)


def changes_sources(segment: Segment) -> bool:
    """Whether it is an edit made through the shell."""
    if any(not is_scratch(path) for path in segment.writes):
        return True
    program, words = segment.program, segment.words
    if program in ("sed", "perl"):
        return any(re.match(r"-[0a-z]*i", word) for word in words)
    if program == "git":
        return not _REWRITING.isdisjoint(head_of(words))
    if INTERPRETER.match(program):
        # A script on its input, or inline code that writes.
        return words[1:] in ((), ("-",)) or any(re.search(r"\.write", word) for word in words)
    return program in ("patch", "apply_patch", "mv", "cp")


def is_scratch(path: str) -> bool:
    """Whether writing there leaves the project's behaviour as it was."""
    return path.endswith((".log", ".md", ".out")) or path.startswith(_SCRATCH_FOLDERS)
