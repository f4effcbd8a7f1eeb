"""A case: the failures that teach one fact, and the fixes that they came to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from ...text.command import SCRIPT, head_of, is_flag, name_of
from .notes import CommandNote, Failure, Fix, Remedy
from .steps import step_key


class Incident(NamedTuple):
    note: CommandNote
    failure: Failure


class Cure(NamedTuple):
    """One remedy, with every time that it was applied."""

    fix: Fix
    failures: list[Failure]
    sessions: int


class Case:
    def __init__(
        self, key: str, incidents: Sequence[Incident], borrowed: Fix | None = None
    ) -> None:
        self.key = key
        self.incidents = incidents  # oldest first
        self.borrowed = borrowed  # a fix from sessions that never made the mistake
        self.failures = [incident.failure for incident in incidents]
        self.sessions = {incident.note.session for incident in incidents}

    @cached_property
    def cures(self) -> list[Cure]:
        """The best attested first; among equals, a small change before a big one or an omission."""
        groups = defaultdict(list)
        for note, failure in self.incidents:
            if failure.fix:
                groups[remedy_key(failure.fix)].append((failure.fix, failure, note.session))
        cures = []
        for group in groups.values():
            fixes, failures, sessions = zip(*group, strict=True)
            by_session: dict[str, Fix] = {}
            for session, fix in zip(sessions, fixes, strict=True):
                by_session.setdefault(session, fix)
            cures.append(Cure(_agreed(list(by_session.values())), list(failures), len(by_session)))
        return sorted(cures, key=_standing)

    @property
    def fixes(self) -> list[Fix]:
        return [cure.fix for cure in self.cures] + ([self.borrowed] if self.borrowed else [])

    @property
    def fix(self) -> Fix | None:
        return self.cures[0].fix if self.cures else self.borrowed

    @property
    def times_cured(self) -> int:
        return self.cures[0].sessions if self.cures else 0

    @cached_property
    def typical(self) -> Failure:
        """A failure of the commonest form, and one that the fix cured if there is any."""
        failures = self.cures[0].failures if self.cures else self.failures
        failures = [failure for failure in failures if failure.fix == self.fix] or failures
        form = commonest(failure.form for failure in failures)[0]
        return next(failure for failure in failures if failure.form == form)


def commonest(values: Iterable[str]) -> list[str]:
    """The distinct values, the most frequent first; among equals, the earliest. Never empty."""
    return [value for value, _ in Counter(filter(None, values)).most_common()] or [""]


def _standing(cure: Cure) -> tuple[int, bool, bool]:
    remedy = cure.fix.remedy
    only_omits = remedy in (Remedy.OMISSION, Remedy.ADVICE) or (
        remedy is Remedy.VALUE and not cure.fix.new
    )
    return -cure.sessions, only_omits, remedy is Remedy.REPLACEMENT


def _agreed(fixes: Sequence[Fix]) -> Fix:
    """The commonest wording. Of whole commands, only the options that most of them have."""
    fix = Counter(fixes).most_common(1)[0][0]
    if fix.remedy is not Remedy.REPLACEMENT or fix.new:
        return fix
    old, form = _shared([one.old for one in fixes]), _shared([one.form for one in fixes])
    return structs.replace(fix, old=old, form=form)


def _shared(forms: list[str]) -> str:
    def usual(word: str, among: list[list[str]]) -> bool:
        return 2 * sum(word in words for words in among) > len(among)

    whole = [form.replace("=", " ").split() for form in forms]
    kept, dropping = [], False
    for word in commonest(forms)[0].split():
        name, equals, value = word.partition("=")
        if is_flag(word):
            dropping = not usual(name, whole)
            if not dropping:
                kept.append(word if not equals or usual(value, whole) else f"{name}=...")
        elif usual(name, whole) or not (dropping or (kept and is_flag(kept[-1]))):
            kept.append(word)
        elif not dropping:
            kept.append("...")  # the option is agreed on, and its value is the task's
    return " ".join(kept)


def remedy_key(fix: Fix) -> str:
    """What two fixes share if they are the same advice."""
    match fix.remedy:
        case Remedy.VARIABLE:
            about = fix.new.partition("=")[0]
        case Remedy.LAUNCHER:
            about = _launcher_key(fix)
        case Remedy.STEP if fix.new.endswith("/activate"):
            # Entering an environment is calling its programs by their path.
            return f"{Remedy.LAUNCHER}:{_folder_key(fix.new.split()[-1])}"
        case Remedy.STEP:
            about = step_key(fix.new)
        case Remedy.REPLACEMENT:
            head = head_of(fix.form.split())
            # `npx tsx` is a way in itself; `node` is not, without its script.
            about = fix.new or " ".join(head[:2] if SCRIPT.match(head[-1]) else head)
        case Remedy.ARGUMENTS:
            flags = [word for word in fix.new.split() if is_flag(word)]
            about = " ".join(flags) or fix.new or f"no {fix.old}"
        case Remedy.VALUE:
            # An owner may be given alone, or with the name of what it owns.
            about = fix.new.partition("/")[0] if fix.new.count("/") == 1 else fix.new
        case Remedy.FOLDER | Remedy.ADVICE:
            about = fix.new
        case _:
            about = ""
    return f"{fix.remedy}:{about}"


def _launcher_key(fix: Fix) -> str:
    if not fix.new:
        return f"no {fix.old.partition(' ')[0]}"
    program = fix.new.split()[0]
    if fix.old.split()[:1] == [program]:
        return fix.form  # the same runner with or without `run`: a fact about one task
    return _folder_key(program) if "bin/" in program else name_of(program)


def _folder_key(program: str) -> str:
    return "/".join(program.split("/")[-3:-1])
