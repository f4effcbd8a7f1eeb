"""The status, the signs and the stats as JSON: camelCase in the API, snake_case for `--json`."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import Field

from ...core.domain.proposal import Proposal, Status
from ...core.domain.track_record import Attempt, TrackRecord
from ...core.reports.signs import ListedSign
from ...core.reports.stats import Cost, Stats
from ...core.reports.status import ModelUse, Overview
from .json_model import JsonModel

Mark = Literal["failed", "ok"]


class StatusReport(JsonModel):
    pending: int
    approved: int
    applied: int
    rejected: int
    retired: int
    projects: int
    sessions: int
    last_scan: str | None = Field(json_schema_extra={"format": "date-time"})
    paused: bool
    problems: list[str]
    model: ModelUse | None

    @classmethod
    def of(cls, status: Overview) -> Self:
        return cls(
            **{stage.value: status.counts[stage] for stage in Status},
            projects=status.projects,
            sessions=status.sessions,
            last_scan=status.last_scan.isoformat() if status.last_scan else None,
            paused=status.paused,
            problems=status.problems,
            model=status.model,
        )


class Record(JsonModel):
    """Counts of sessions, before the sign and since."""

    failed_before: int
    tried_before: int
    recurred: int
    held: int
    blocked: int = Field(description="Calls that the sign's guard denied.")

    @classmethod
    def of(cls, record: TrackRecord) -> Self:
        return cls.model_validate(record, from_attributes=True)


class SignInFile(JsonModel):
    number: int | None = Field(description="Its proposal's id. Null if it was written by hand.")
    project: str
    file: str
    title: str
    problem: str
    solution: str
    origin: str
    record: Record | None
    elsewhere: tuple[str, ...] | None = Field(
        description="Its branches, if not the checked-out one."
    )

    @classmethod
    def of(cls, listed: ListedSign) -> Self:
        sign = listed.sign
        return cls(
            number=listed.proposal.id if listed.proposal else None,
            project=str(listed.project.root),
            file=listed.project.label(listed.path),
            title=sign.title,
            problem=sign.problem,
            solution=sign.solution,
            origin=sign.origin,
            record=Record.of(listed.track_record) if listed.track_record else None,
            elsewhere=listed.elsewhere,
        )


class Signs(JsonModel):
    signs: list[SignInFile]

    @classmethod
    def of(cls, listed: Iterable[ListedSign]) -> Self:
        return cls(signs=[SignInFile.of(sign) for sign in listed])


class Rule(JsonModel):
    number: int = Field(description="Its proposal's id.")
    project: str
    solution: str


class Mistake(Rule):
    cost: Cost


class SignStats(Rule):
    estimated_tokens: int = Field(description="What it adds to each session.")
    record: Record
    before: list[Mark] = Field(description="The sessions before the sign, oldest first.")
    since: list[Mark] = Field(description="The sessions that had it loaded, oldest first.")
    failing: bool


class StatsReport(JsonModel):
    sessions: int
    cost: Cost = Field(description="Of all the mistakes. A call that two share counts once.")
    mistakes: list[Mistake]
    repeated_rules: int = Field(description="Rules that a person said in several sessions.")
    times_said: int
    blocked: int = Field(description="Calls that guards denied.")
    signs: list[SignStats]

    @classmethod
    def of(cls, stats: Stats) -> Self:
        return cls(
            sessions=stats.sessions,
            cost=stats.cost,
            mistakes=[
                Mistake(**_rule(mistake.proposal), cost=mistake.cost) for mistake in stats.mistakes
            ],
            repeated_rules=stats.repeated_rules,
            times_said=stats.times_said,
            blocked=stats.blocked,
            signs=[
                SignStats(
                    **_rule(sign.proposal),
                    estimated_tokens=sign.estimated_tokens,
                    record=Record.of(sign.record),
                    before=_marks(sign.record.before),
                    since=_marks(sign.record.since),
                    failing=sign.failing,
                )
                for sign in stats.signs
            ],
        )


def _rule(proposal: Proposal) -> dict[str, Any]:
    project = str(proposal.project.root)
    return {"number": proposal.id, "project": project, "solution": proposal.sign.solution}


def _marks(attempts: Iterable[Attempt]) -> list[Mark]:
    return ["failed" if attempt.failed else "ok" for attempt in attempts]
