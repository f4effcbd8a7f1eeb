"""One command of a shell call, in its setting: its folder, its variables and its neighbours."""

import re
from itertools import takewhile

from msgspec import Struct, structs

from ...domain.session import Call
from ...text.shell import Segment, parse, resolve, with_folders

_MOST_SEGMENTS = 50
_GOES_TO = frozenset({"-C", "--prefix", "--cwd", "--dir", "--directory"})
_WORKTREE = re.compile(r"^(\.\w+/|\.)?worktrees/[^/]+/?")
_SHOWS_ERRORS = frozenset({"head", "tail", "tee", "cat"})


class Attempt(Struct, frozen=True, gc=False):
    call: Call
    segment: Segment
    words: tuple[str, ...]
    folder: str
    before: tuple[Segment, ...]  # the call's other commands
    after: tuple[Segment, ...]

    @property
    def place(self) -> str:
        """Where it does its work, which an option may set."""
        if len(self.words) > 2 and self.words[1] in _GOES_TO:
            return resolve(self.words[2], self.folder)
        return self.folder

    @property
    def follows_cd(self) -> bool:
        return any(segment.program == "cd" for segment in self.before)

    @property
    def is_a_probe(self) -> bool:
        """It asks whether something is there, and is ready for either answer."""
        has_fallback = bool(self.after) and self.after[0].operator == "||"
        return self.segment.silenced and (has_fallback or self.segment.operator == "||")

    def moved_from(self, other: "Attempt", root: str) -> str:
        """The folder of the project that it went to, if that is not the other's."""
        # The recorded folder can lag behind the shell's, so a `cd` that was added counts by itself.
        if self.place == other.place and (other.follows_cd or not self.follows_cd):
            return ""
        if self.place == root:
            return "."
        return self.below(root)

    def below(self, root: str) -> str:
        """Its place in the project, whichever worktree that is in; empty at the top or outside."""
        inside = self.place[len(root) + 1 :] if self.place.startswith(f"{root}/") else ""
        return _WORKTREE.sub("", inside)

    @property
    def variables(self) -> list[str]:
        """As NAME=value, with no value for one that is unset."""
        variables: list[str] = []
        for segment in self.before:
            if segment.program == "export":
                variables += segment.words[1:]
            elif segment.program == "unset":
                variables += (f"{name}=" for name in segment.words[1:])
        return [*variables, *self.segment.env]

    @property
    def hides_errors(self) -> bool:
        filters = takewhile(lambda segment: segment.operator == "|", self.after)
        return self.segment.silenced or any(one.program not in _SHOWS_ERRORS for one in filters)


def attempts_of(call: Call) -> list[Attempt]:
    segments = parse(call.command)[:_MOST_SEGMENTS]
    attempts = []
    for index, (segment, folder) in enumerate(with_folders(segments, call.cwd)):
        if segment.words[0] in ("env", "time"):
            segment = _unwrapped(segment)
        if not segment.words[0].strip():
            continue
        before, after = segments[:index], segments[index + 1 :]
        attempts.append(Attempt(call, segment, segment.words, folder, before, after))
    return attempts


def _unwrapped(segment: Segment) -> Segment:
    """`env -u A B=1 cmd` as `A= B=1 cmd`."""
    words, env, start = segment.words, list(segment.env), 1
    while start < len(words) - 1:
        if words[start] == "-u":
            env.append(f"{words[start + 1]}=")
            start += 2
        elif "=" in words[start]:
            env.append(words[start])
            start += 1
        else:
            break
    if start >= len(words):
        return segment
    return structs.replace(segment, words=words[start:], raw=segment.raw[start:], env=tuple(env))
