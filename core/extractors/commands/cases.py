"""A case: the failures that teach one fact, and the fix that most of them came to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .anatomy import head_of, is_flag, name_of
from .notes import CommandNote, Failure, Fix, Remedy
from .steps import step_purpose


class Incident(NamedTuple):
    note: CommandNote
    failure: Failure


@dataclass(frozen=True)
class Case:
    key: str
    incidents: Sequence[Incident]  # oldest first
    borrowed: Fix | None = None  # from sessions that never made the mistake

    @cached_property
    def failures(self) -> list[Failure]:
        return [incident.failure for incident in self.incidents]

    @cached_property
    def sessions(self) -> set[str]:
        return sessions_of(self.incidents)

    @cached_property
    def cures(self) -> list[list[Incident]]:
        """The incidents that were fixed, by remedy, the best attested first."""
        groups = defaultdict(list)
        for incident in self.incidents:
            if incident.failure.fix:
                groups[remedy_key(incident.failure.fix)].append(incident)
        return sorted(groups.values(), key=_standing)

    @cached_property
    def fixes(self) -> list[Fix]:
        """The commonest wording of each remedy."""
        found = [
            Counter(one.failure.fix for one in group).most_common(1)[0][0] for group in self.cures
        ]
        return [fix for fix in (*found, self.borrowed) if fix]

    @property
    def fix(self) -> Fix | None:
        return self.fixes[0] if self.fixes else None

    @cached_property
    def typical(self) -> Failure:
        """A failure of the commonest form, and one that the fix cured if there is any."""
        failures = [
            failure for failure in self.failures if failure.fix == self.fix
        ] or self.failures
        form = commonest(failure.form for failure in failures)[0]
        return next(failure for failure in failures if failure.form == form)


def sessions_of(incidents: Iterable[Incident]) -> set[str]:
    return {incident.note.session for incident in incidents}


def commonest(values: Iterable[str]) -> list[str]:
    """The distinct values, the most frequent first; among equals, the earliest."""
    return [value for value, _ in Counter(filter(None, values)).most_common()] or [""]


def _standing(cured: list[Incident]) -> tuple[int, bool, bool]:
    """Among remedies of as many sessions, a small change beats another command or an omission."""
    remedy = cured[0].failure.fix.remedy if cured[0].failure.fix else None
    return -len(sessions_of(cured)), remedy is Remedy.OMISSION, remedy is Remedy.REPLACEMENT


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
            about = _step_key(fix.new)
        case Remedy.REPLACEMENT:
            about = fix.new or " ".join(head_of(fix.form.split()))
        case Remedy.ARGUMENTS:
            flags = [word for word in fix.new.split() if is_flag(word)]
            about = " ".join(flags) or fix.new or f"no {fix.old}"
        case Remedy.FOLDER | Remedy.VALUE:
            about = fix.new
        case _:
            about = ""
    return f"{fix.remedy}:{about}"


def _launcher_key(fix: Fix) -> str:
    if not fix.new:
        return f"no {fix.old.split()[0]}"
    program = fix.new.split()[0]
    if fix.old.split()[:1] == [program]:
        return fix.form  # the same runner with or without `run`: a fact about one task
    return _folder_key(program) if "/bin/" in program or "/.bin/" in program else name_of(program)


def _folder_key(program: str) -> str:
    return "/".join(program.split("/")[-3:-1])


def _step_key(step: str) -> str:
    words = step.rpartition("&& ")[2].split()
    purpose = step_purpose(step)
    if purpose and not installs_one_package(step):
        return purpose
    named = [word for word in words if not is_flag(word)]
    return " ".join(named if purpose or len(head_of(words)) == 1 else head_of(words))


def installs_one_package(step: str) -> bool:
    words = step.rpartition("&& ")[2].split()
    rest = words[words.index(head_of(words)[-1]) + 1 :]
    from_a_list = not {"-r", "-e", "--extra", "--group", "--filter"}.isdisjoint(rest)
    names = [word for word in rest if not word.startswith(("-", "."))]
    return step_purpose(step) == "install" and bool(names) and not from_a_list
