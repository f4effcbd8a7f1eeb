"""Find what people have to ask for in session after session.

Requests are indexed by their sort and by each word that sets them apart from an everyday task.
Such a word may only be a topic of the project, so it makes a habit only where requests hold
next to nothing else: "open a draft PR", and not "move the draft logic to the PR module".
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from itertools import pairwise

from .clauses import gist
from .languages import UNKNOWN, Cue, Language, language
from .polarity import sides
from .remarks import Remark
from .terms import DELIVERING, TASKS, THINGS, Terms, terms

_CHORES = frozenset({"test", "lint", "format", "typecheck", "build", "docs", "changelog"})


class Sort(StrEnum):
    """The sorts of request that can be a habit. A task's manner has the task's name, as "pr"."""

    WRITE = "write"  # "and update the changelog"
    RUN = "run"  # "and run the linter"
    FIRST = "first"  # "write the test first"
    USE = "use"  # "use the staging database"
    NOT = "not"  # "do not push"
    OTHER = "other"  # "keep the answer short"
    REFRAIN = "refrain"  # in a language that has no word list


class Strength(IntEnum):
    NONE = 0
    LIKELY = 1  # worth a place in the review
    FIRM = 2  # worth a card


@dataclass(frozen=True, slots=True)
class Request:
    remark: Remark
    gist: str
    words: frozenset[str]  # what sets its gist apart
    mentions: frozenset[str]  # those, and the words of the rest


@dataclass(frozen=True)
class Habit:
    sort: str
    word: str
    core: frozenset[str]  # the words that most of its requests share
    requests: tuple[Request, ...]
    bare: tuple[Request, ...]  # those that ask for the core and little else

    @property
    def strength(self) -> Strength:
        bare, asked = _sessions(self.bare), _sessions(self.requests)
        riders = _sessions(one for one in self.bare if one.remark.rider)
        added = _sessions(one for one in self.bare if one.remark.rider or one.remark.afterthought)
        if self.sort == Sort.REFRAIN:
            likely, firm = bare >= 3, False
        elif self.sort == Sort.OTHER:
            likely, firm = added >= 3, riders >= 3
        elif self.sort in (Sort.WRITE, Sort.RUN):
            # Asked for on its own, "run the importer" is simply the task.
            # Coming late in a session makes a rider only of what any change may need.
            chore = not self.core.isdisjoint(_CHORES)
            likely = riders >= 2 or (added >= 3 and (chore or riders >= 1))
            firm = riders >= 3 or (riders >= 2 and asked >= 5) or (chore and added >= 6)
        elif self.sort == Sort.NOT:
            # A prohibition is more often meant for one task than any other request.
            likely, firm = bare >= 2 and (asked >= 3 or self.word not in DELIVERING), bare >= 3
        else:
            likely = bare >= 2 or (bare == 1 and asked >= 3)
            firm = bare >= 2 and asked >= 3
            if self.sort == Sort.USE:
                # On its own, "use the release skill" is simply the task.
                likely, firm = likely and added >= 1, firm and added >= 2
        if not likely:
            return Strength.NONE
        return Strength.FIRM if firm else Strength.LIKELY


def habits(remarks: Sequence[Remark]) -> list[Habit]:
    """The habits among `remarks`, strongest first, and each only once."""
    candidates = [
        habit
        for (sort, word), requests in _index(remarks).items()
        if len(requests) > 1 and (habit := _habit(sort, word, requests)).strength
    ]
    candidates.sort(key=lambda one: (-_sessions(one.bare), -_sessions(one.requests), one.word))
    chosen = []
    taken: set[Remark] = set()
    named: set[tuple[bool, str]] = set()
    for habit in candidates:
        marks = {(habit.sort == Sort.NOT, word) for word in habit.core}
        free = [request for request in habit.bare if request.remark not in taken]
        # Writing tests, writing them first and running them are three lessons.
        same_words = habit.sort not in (Sort.FIRST, Sort.RUN) and marks <= named
        if len(free) * 2 > len(habit.bare) and not same_words:
            chosen.append(habit)
            taken.update(request.remark for request in habit.requests)
            if habit.sort not in (Sort.FIRST, Sort.RUN):
                named |= marks
    return chosen


def _index(remarks: Sequence[Remark]) -> dict[tuple[str, str], list[Request]]:
    vocabulary = {word for remark in remarks for word in remark.text.lower().split()}
    index = defaultdict(list)
    for remark in remarks:
        tongue = language(remark.language)
        text = gist(remark.text, tongue)
        if remark.language == UNKNOWN:
            whole = frozenset([text.lower()])
            index[str(Sort.REFRAIN), text.lower()].append(Request(remark, text, whole, whole))
            continue
        wanted, refused = sides(text, tongue)
        asked = wanted or tongue.pattern(Cue.NEGATION).removed(refused)
        found = terms(_compounded(asked, vocabulary), tongue)
        for sort in _sorts(remark, found, tongue) if wanted else [Sort.NOT]:
            words = mentions = _apart(sort, found, by_position=not tongue.has(Cue.MANNER, text))
            if sort in THINGS:  # "file an issue for the crash, in the Backlog project"
                mentions = words.union(terms(remark.text, tongue).own)
            request = Request(remark, text, words, mentions)
            for word in mentions:
                index[sort, word].append(request)
    return index


def _sorts(remark: Remark, found: Terms, tongue: Language) -> list[str]:
    act, concepts = found.act, found.concepts
    sorts: list[str] = [Sort.USE] if "use" in concepts else []
    manner = not concepts.isdisjoint(("how", "attach")) or tongue.has(Cue.MANNER, remark.text)
    thing = next((thing for thing in (*THINGS, "commit") if thing in concepts), "")
    if "first" in concepts and act not in ("task", "review", "use"):
        return [Sort.FIRST]
    if "reply" in concepts and manner:
        sorts.append("reply")
    elif act in DELIVERING and manner:
        sorts.append(act)
    elif thing and act in ("make", ""):
        sorts.append(thing)
    elif act in ("make", "update"):
        sorts.append(Sort.WRITE)
    elif act in ("run", "verify") or (
        not act and remark.rider and _CHORES.intersection(found.own[:1])
    ):
        sorts.append(Sort.RUN)
    elif not act:
        sorts.append(Sort.OTHER)
    return sorts


def _apart(sort: str, found: Terms, *, by_position: bool) -> frozenset[str]:
    """The words that set a request apart from others of its sort."""
    if sort in DELIVERING and by_position:
        # "Commit with a sign-off" gives a manner; "commit the lockfile" only says what.
        return frozenset(found.manner)
    if sort == Sort.OTHER and len(found.own) == 1 and found.verb:
        return frozenset()
    if found.own:
        return frozenset(found.own)
    # An everyday task is a lesson only when it is forbidden, or must come first.
    if sort == Sort.NOT and found.act not in TASKS:
        return found.concepts & {*THINGS, *DELIVERING} or frozenset(found.plain)
    if sort == Sort.FIRST:
        return found.concepts & {"branch", "issue", "plan"}
    return frozenset()


def _compounded(text: str, vocabulary: set[str]) -> str:
    """Join "style guide" if someone also wrote "styleguide"."""
    for first, second in pairwise(text.split()):
        if len(first) > 3 and len(second) > 3 and (first + second).lower() in vocabulary:
            text = text.replace(f"{first} {second}", first + second)
    return text


def _habit(sort: str, word: str, requests: list[Request]) -> Habit:
    counts = Counter(one for request in requests for one in request.mentions)
    core = frozenset(one for one, count in counts.items() if count * 2 > len(requests))
    spare = len(core) // 3
    bare = (one for one in requests if word in one.words and len(one.words - core) <= spare)
    return Habit(sort, word, core, tuple(requests), tuple(bare))


def _sessions(requests: Iterable[Request]) -> int:
    return len({request.remark.session for request in requests})
