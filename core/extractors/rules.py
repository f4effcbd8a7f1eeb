"""Errors whose cure is known in advance: ours in `rules.toml`, and the user's in the config."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from ..domain.errors import UserError
from ..domain.finding import Finding, Kind, Note
from ..domain.session import Call, Outcome, Session
from ..text.error_kinds import categorize
from .contract import Extractor
from .evidence import ACTIONS, quoted, sessions, sightings

# A predefined rule knows nothing of the project, so it must recur before it is proposed.
PREDEFINED_SESSIONS = 3
LONGEST_QUOTE = 200


@dataclass(frozen=True)
class Rule:
    name: str
    error: str  # a regular expression, searched in the output of a failed call
    fix: str
    files: str = ""  # a glob: the call must name such a file, as its path or in its text
    category: str = ""  # told from the error if not given
    title: str = ""  # made from the name if not given

    def __post_init__(self) -> None:
        try:
            re.compile(self.error)
        except re.error as error:
            raise UserError(
                f"The `error` of rule {self.name!r} is not a regular expression ({error}). "
                "Put a backslash before any of ()[]{}*+?. that is meant literally."
            ) from error


class Match(Note, frozen=True, kw_only=True):
    rule: str
    quote: str
    action: str


def _predefined() -> tuple[Rule, ...]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return tuple(Rule(**fields) for fields in table["rules"])


PREDEFINED = _predefined()


def extractor(rules: Sequence[Rule]) -> Extractor[Match]:
    """An extractor for exactly these rules. Of two with one name, the later counts."""
    named = tuple({rule.name: rule for rule in rules}.values())
    observe, conclude = partial(_observe, named), partial(_conclude, named)
    return Extractor("rules", 1, Match, observe, conclude, settings=ascii(named))


def _observe(rules: Sequence[Rule], session: Session, _root: str) -> Iterator[Match]:
    failed = Outcome.FAILED  # looked up once: every call is seen
    for call in [call for call in session.calls if call.outcome is failed]:
        for slot, rule in enumerate(rules):
            if _names_file(call, rule.files) and (found := re.search(rule.error, call.output)):
                yield Match(
                    ref=call.ref,
                    slot=slot,
                    session=session.id,
                    at=call.at,
                    rule=rule.name,
                    quote=_line_of(found),
                    action=ACTIONS.get(call.action, "RUN"),
                )


def _names_file(call: Call, glob: str) -> bool:
    if not glob:
        return True
    text = f"{call.path} {call.command} {call.output}"
    ending = re.split(r"[]*?]", glob)[-1]
    if ending not in text:
        return False
    names = [call.path, *(word.rstrip(".") for word in re.findall(r"[\w./@-]+", text))]
    return any(fnmatchcase(f"/{name}", f"*/{glob.removeprefix('**/')}") for name in names)


def _line_of(found: re.Match[str]) -> str:
    start = max(found.string.rfind("\n", 0, found.start()) + 1, found.start() - LONGEST_QUOTE // 2)
    return found.string[start : start + LONGEST_QUOTE].partition("\n")[0].strip()


def _conclude(rules: Sequence[Rule], notes: Sequence[Match]) -> Iterator[Finding]:
    for rule in rules:
        if not (matches := [note for note in notes if note.rule == rule.name]):
            continue
        yield Finding(
            key=f"rule:{rule.name}",
            kind=Kind.GOTCHA,
            rule=rule.fix,
            title=rule.title or rule.name.replace("-", " ").replace("_", " ").capitalize(),
            problem=f"Calls fail with {quoted(matches[0].quote)}.",
            evidence=sightings(matches),
            offered=rule not in PREDEFINED or sessions(matches) >= PREDEFINED_SESSIONS,
            category=rule.category or categorize(matches[0].quote),
            file_patterns=(rule.files,) if rule.files else (),
            actions=tuple(sorted({match.action for match in matches})),
            tags=(rule.name,),
        )
