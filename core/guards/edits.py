"""The files that a shell command changes by hand, as against those that a generator makes."""

from collections.abc import Iterator, Sequence
from posixpath import basename, join

from ..text.command import VIEWERS, word_set
from .commands import Command

# What these print was written by the agent. Any other program's output may be a generator's.
_PRINTS_TEXT = word_set("cat echo printf sed awk")
_COPIES = word_set("cp mv ln install rsync")
_LEAVES_THE_FILE = word_set("--help --version --dry-run --cached -n --no-clobber")
_MAKES_NOTHING = VIEWERS | _COPIES | word_set("rm rmdir unlink cd mkdir touch git")


def written(command: Command, redirected: Sequence[str], piped_from: str) -> Iterator[str]:
    name = basename(command.program)
    if name in _PRINTS_TEXT:
        yield from redirected
    if name == "tee" and piped_from in ("", *_PRINTS_TEXT):
        yield from command.operands
    in_place = any(word.startswith(("-i", "--in-place")) for word in command.flags)
    if name in ("sed", "perl") and in_place:
        yield from [word for word in command.operands if word][1:]  # after the script
    if name == "dd":
        yield from (word[3:] for word in command.operands if word.startswith("of="))
    action, sources, target = _transfer(command)
    if action == "truncate":
        yield from sources
    elif target:
        yield target
        if len(sources) > 1 or target.endswith(("/", ".")):
            yield from (join(target, basename(source.rstrip("/"))) for source in sources)


def removed(command: Command) -> list[str]:
    action, sources, _ = _transfer(command)
    return sources if action in ("rm", "unlink", "mv") else []


def may_generate(command: Command) -> bool:
    return basename(command.program) not in _MAKES_NOTHING


def _transfer(command: Command) -> tuple[str, list[str], str]:
    """The action, such as `mv` for `git mv` too; the files that it takes; and where they go."""
    action, paths = basename(command.program), [word for word in command.operands if word != "--"]
    if action == "git" and paths[:1] in (["mv"], ["rm"]) and not command.placed:
        action, *paths = paths
    if not _LEAVES_THE_FILE.isdisjoint(command.flags):
        return "", [], ""
    if action not in _COPIES or not paths:
        return action, paths, ""
    for name, _, joined in (flag.partition("=") for flag in command.flags):
        if name == "--target-directory" and joined:
            return action, paths, f"{joined}/"
        if name in ("-t", "--target-directory") and action != "rsync":
            folder = command.values.get(name, paths[0])
            return action, [path for path in paths if path != folder], f"{folder}/"
    return action, paths[:-1], paths[-1] if paths[1:] else ""
