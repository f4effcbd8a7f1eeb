"""Episodes as the editor reads them: those that are the same make one item, shown once."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from ...domain.duplicates import normalised
from ...domain.episode import Episode, FailedCall, LaterCall, TypedMessage
from ...domain.session import Channel, Outcome
from ...text.clip import clip
from ...text.similarity import terms
from ..failures import examine
from ..history import History
from ..statements import says_it_should_last

MOST_SESSIONS_NAMED = 4
LONGEST_TYPED = 1500  # characters
_HEADING = re.compile(r"^#{1,4} ", re.MULTILINE)
_BETWEEN_COMMANDS = re.compile(r"(?<=; )|(?<=&& )|(?<=\|\| )")


class Detail(NamedTuple):
    """How much of an item is shown. Lengths are in characters."""

    message: int
    command: int
    error: int
    later_calls: int
    context: int  # of the agent's own words


DETAILS = (
    Detail(1200, 200, 220, 3, 140),
    Detail(600, 150, 160, 2, 100),
    Detail(300, 110, 110, 2, 0),
)


@dataclass(frozen=True)
class Item:
    episodes: tuple[Episode, ...]  # oldest first

    @cached_property
    def refs(self) -> frozenset[str]:
        return frozenset(episode.ref for episode in self.episodes)

    @cached_property
    def sessions(self) -> list[str]:
        return list(dict.fromkeys(episode.session for episode in self.episodes))

    @cached_property
    def example(self) -> Episode:
        """The latest of those that show a fix."""
        return max(reversed(self.episodes), key=_shows_a_fix)

    @property
    def is_failure(self) -> bool:
        return isinstance(self.episodes[0], FailedCall)

    @property
    def is_typed(self) -> bool:
        """False for a failure, and for a plan or a brief, which may well have been pasted."""
        if self.is_failure:
            return False
        text = self.episodes[-1].text
        return len(text) <= LONGEST_TYPED and ("# " not in text or len(_HEADING.findall(text)) < 2)

    @property
    def has_fix(self) -> bool:
        return _shows_a_fix(self.example)

    @property
    def gist(self) -> str:
        """What it is compared with other items by."""
        example = self.example
        if isinstance(example, FailedCall):
            return f"{example.tool} {example.text[:150]} {example.error[:150]}"
        return example.text[:600]

    @property
    def promise(self) -> int:
        """How likely it is to hold a lesson. The least likely are left out if not all fit."""
        example = self.example
        if isinstance(example, FailedCall):
            return len(self.sessions) + self.has_fix
        return len(self.sessions) + 1 + says_it_should_last(example.text)


def items_of(history: History) -> list[Item]:
    """Failures with like ones together, then messages in the order in which they were typed."""
    failures: dict[str, list[Episode]] = defaultdict(list)
    for failure in history.failures:
        failures[history.about(failure, examine).signature].append(failure)
    messages: dict[bytes, list[Episode]] = defaultdict(list)
    for message in history.messages:
        if wording := history.memo.call(_wording, message.text):
            messages[wording].append(message)
    groups = (*(failures[key] for key in sorted(failures)), *messages.values())
    return [Item(tuple(episodes)) for episodes in groups]


def session_numbers(history: History) -> dict[str, int]:
    episodes: list[Episode] = [*history.failures, *history.messages]
    in_order = dict.fromkeys(e.session for e in sorted(episodes, key=lambda e: (e.at, e.ref)))
    return {session: number for number, session in enumerate(in_order, 1)}


def render(item: Item, numbers: Mapping[str, int], detail: Detail, *, typed_only: bool) -> str:
    """An item's text, which follows its id."""
    named = sorted(numbers[session] for session in item.sessions)
    where = " ".join(f"s{number}" for number in named[-MOST_SESSIONS_NAMED:])
    if len(named) > MOST_SESSIONS_NAMED:
        where = f"{len(named)} sessions, last {where}"
    if len(named) > 1:
        detail = DETAILS[max(0, DETAILS.index(detail) - 1)]
    example = item.example
    if isinstance(example, TypedMessage):
        context = _context(example, detail, typed_only)
        return f"[{where}] {context}{_flat(example.text, detail.message)}"
    lines = list(_failure(example, detail))
    # A mistake that recurs earns a second example, which shows what varies.
    others = (e for e in item.episodes if e.session != example.session and e.text != example.text)
    second = max(others, key=_shows_a_fix, default=None)
    if isinstance(second, FailedCall) and detail.context:
        first, _, *rest = _failure(second, detail._replace(context=0, later_calls=2))
        lines += [f"also {first}", *rest]
    return f"[{where}] " + "\n  ".join(lines)


def _wording(text: str) -> bytes:
    """The same for messages with the same words. Empty for one that says nothing."""
    return sha256(normalised(text).encode()).digest() if _says_something(text) else b""


def _says_something(text: str) -> bool:
    """False for "yes" and "go on". Some scripts have no spaces, and three bytes a character."""
    return len(text.split()) > 2 or len(text.encode()) > 14


def _shows_a_fix(episode: Episode) -> bool:
    later = episode.later if isinstance(episode, FailedCall) else ()
    return any(not call.failed and not call.edits for call in later)


def _context(message: TypedMessage, detail: Detail, typed_only: bool) -> str:
    """What a message was a reply to. Most need none, and it would double the digest."""
    is_reply = message.channel in (Channel.REFUSAL, Channel.ANSWER)
    if not detail.context or not (is_reply or says_it_should_last(message.text)):
        return ""
    if message.answers and not typed_only and message.channel is not Channel.REFUSAL:
        return f"(agent: …{_flat(message.answers[-detail.context :], detail.context)}) "
    return f"(after: {_flat(message.last_call, detail.context)}) " if message.last_call else ""


def _failure(failure: FailedCall, detail: Detail) -> Iterator[str]:
    command = _focused(failure.text, failure.error[:200], detail.command)
    yield _call(failure, command, "")
    mark = {Outcome.OK: "! (exit 0)", Outcome.REFUSED: "! (blocked)"}.get(failure.outcome, "!")
    yield f"{mark} {clip(failure.error, detail.error)}"
    if failure.said and detail.context:
        yield f"agent: {clip(failure.said, detail.context)}"
    for call in _telling(failure, command, detail.later_calls):
        outcome = "failed" if call.failed else "ok"
        edits = f", after {call.edits} edits" if call.edits else ""
        is_same = call.text == failure.text
        text = "the same" if is_same else _focused(call.text, command, detail.command)
        yield f"{outcome}{edits}: {_call(call, text, failure.folder)}"
        if call.edits:
            return


def _telling(failure: FailedCall, command: str, most: int) -> list[LaterCall]:
    """The very next call, and the later ones that are most like the failed command."""
    words = terms(command)

    def likeness(call: LaterCall) -> tuple[bool, float]:
        shared = len(words & terms(call.text)) / (len(words) or 1)
        return call is failure.later[0], shared and shared + (not call.failed) / 2

    best = [
        call for call in sorted(failure.later, key=likeness, reverse=True) if any(likeness(call))
    ]
    return [call for call in failure.later if call in best[:most]]


def _call(call: FailedCall | LaterCall, text: str, folder: str) -> str:
    where = f" (in {call.folder or '.'}/)" if call.folder != folder else ""
    return f"{call.tool or '$'} {text}{where}" + " (outside the sandbox)" * call.unsandboxed


def _focused(command: str, about: str, longest: int) -> str:
    """A long compound command, from the part that has most in common with `about`."""
    parts = _BETWEEN_COMMANDS.split(command.strip().replace("\\\n", " ").replace("\n", "; "))
    words = terms(about)
    start = max(range(len(parts)), key=lambda index: len(words & terms(parts[index])))
    if len(command) <= longest or len("".join(parts[: start + 1])) <= longest:
        start = 0
    return "… " * bool(start) + clip("".join(parts[start:]), longest)


def _flat(text: str, longest: int) -> str:
    """On one line, so that no text can pass for another item."""
    text = " ".join(text.split())
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]} … {text[-longest // 2 :]}"
