"""Knowledge, analyses and proposals as JSON: the API's answers, and `--json` of their commands."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field

from ...core.agents.build_log import task_of
from ...core.context import Context
from ...core.domain.finding import Kind
from ...core.domain.knowledge import Known
from ...core.domain.lesson import Evidence
from ...core.domain.proposal import Proposal, Status
from ...core.domain.session import Outcome
from ...core.domain.sign import Layout
from ...core.executions.analysis import Analysis, totals
from ...core.instructions.signs import LEARNINGS_TITLE, SIGNS_TITLE, render
from ...core.reports.knowledge import Page
from ...core.review.wording import warnings_of
from ...core.text.error_kinds import categorize
from .json_model import JsonModel

Verdict = Literal["pending", "approved", "rejected"]


class FirstSeen(JsonModel):
    execution_id: str
    task_id: str
    agent_type: str


class KnowledgeEntry(JsonModel):
    id: str
    project: str
    type: Kind
    content: str
    title: str
    problem: str
    category: str
    template: str
    tags: tuple[str, ...]
    file_patterns: tuple[str, ...]
    action_types: tuple[str, ...]
    confidence: float
    occurrences: int
    source: FirstSeen = Field(description="Where it was first seen.")
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, known: Known, now: datetime) -> Self:
        lesson, finding, seen = known.lesson, known.lesson.finding, known.seen
        return cls(
            id=str(lesson.id),
            project=str(lesson.project.root),
            type=finding.kind,
            content=finding.rule,
            title=finding.title,
            problem=finding.problem,
            category=finding.category,
            template=finding.template,
            tags=finding.tags,
            file_patterns=finding.file_patterns,
            action_types=finding.actions,
            confidence=lesson.confidence(now) / 100,
            occurrences=lesson.occurrences,
            source=FirstSeen(
                execution_id=seen.session, task_id=task_of(seen.ref), agent_type=seen.agent
            ),
            created_at=lesson.created_at,
            updated_at=lesson.updated_at,
        )


class Knowledge(JsonModel):
    entries: list[KnowledgeEntry]
    total: int

    @classmethod
    def of(cls, page: Page, now: datetime) -> Self:
        return cls(
            entries=[KnowledgeEntry.of(known, now) for known in page.entries], total=page.total
        )


class Extracted(JsonModel):
    knowledge_entry_id: str
    file_pattern: str
    action_type: str
    task_id: str


class ExtractedGotcha(Extracted):
    error_type: str
    error_message: str
    fix: str

    @classmethod
    def of(cls, known: Known) -> Self:
        finding, quote = known.lesson.finding, known.seen.quote
        return cls(
            **_extracted(known),
            error_type=finding.category or categorize(quote),
            error_message=quote or finding.problem,
            fix=finding.rule,
        )


class ExtractedPattern(Extracted):
    description: str
    code_template: str

    @classmethod
    def of(cls, known: Known) -> Self:
        finding = known.lesson.finding
        return cls(**_extracted(known), description=finding.rule, code_template=finding.template)


def _extracted(known: Known) -> dict[str, str]:
    finding = known.lesson.finding
    return {
        "knowledge_entry_id": str(known.lesson.id),
        "file_pattern": next(iter(finding.file_patterns), ""),
        "action_type": next(iter(finding.actions), ""),
        "task_id": task_of(known.seen.ref),
    }


class TaskResult(JsonModel):
    task_id: str
    description: str
    outcome: Outcome
    retried: bool
    files_changed: tuple[str, ...]


class TaskError(JsonModel):
    task_id: str
    category: str
    message: str
    stack_trace: str


class ExecutionAnalysis(JsonModel):
    execution_id: str
    agent_type: str
    total_tasks: int
    successful_tasks: int
    failed_tasks: int
    retried_tasks: int
    extracted_gotchas: list[ExtractedGotcha]
    extracted_patterns: list[ExtractedPattern]
    analyzed_at: datetime
    errors: list[TaskError]
    files_changed: list[str]
    tasks: list[TaskResult]
    malformed_lines: int
    skipped: str | None = Field(description="Why nothing could be learned from it.")

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        tasks, lessons = analysis.tasks, analysis.lessons
        return cls(
            execution_id=analysis.execution,
            agent_type=analysis.agent,
            **totals(tasks),
            extracted_gotchas=[ExtractedGotcha.of(known) for known in _only(Kind.GOTCHA, lessons)],
            extracted_patterns=[
                ExtractedPattern.of(known) for known in _only(Kind.PATTERN, lessons)
            ],
            analyzed_at=analysis.at,
            errors=[
                TaskError(task_id=task.id, **vars(failure))
                for task in tasks
                for failure in task.failures
            ],
            files_changed=sorted({file for task in tasks for file in task.files}),
            tasks=[
                TaskResult(
                    task_id=task.id,
                    description=task.description,
                    outcome=task.outcome,
                    retried=task.retried,
                    files_changed=task.files,
                )
                for task in tasks
            ],
            malformed_lines=analysis.malformed,
            skipped=analysis.skipped or None,
        )


class Analyzed(JsonModel):
    analysis: ExecutionAnalysis
    new_gotchas: list[KnowledgeEntry]
    new_patterns: list[KnowledgeEntry]
    updated_entries: list[str]

    @classmethod
    def of(cls, analysis: Analysis, now: datetime) -> Self:
        learned = learned_fields(analysis.new, analysis.strengthened, now)
        return cls(analysis=ExecutionAnalysis.of(analysis), **learned)


def learned_fields(new: list[Known], strengthened: list[int], now: datetime) -> dict[str, Any]:
    """The fields of an answer that say which lessons are new, and which gained evidence."""
    return {
        "new_gotchas": [KnowledgeEntry.of(known, now) for known in _only(Kind.GOTCHA, new)],
        "new_patterns": [KnowledgeEntry.of(known, now) for known in _only(Kind.PATTERN, new)],
        "updated_entries": list(map(str, strengthened)),
    }


def _only(kind: Kind, lessons: list[Known]) -> list[Known]:
    return [known for known in lessons if known.lesson.finding.kind == kind]


class ClaudeMdProposal(JsonModel):
    id: str
    knowledge_entry_id: str
    project: str
    file: str
    proposed_section: str
    proposed_content: str
    removal: bool = Field(description="It proposes to take this content out.")
    revision: int
    confidence: float
    status: Verdict
    stage: Status = Field(description="The status as the command line and the cards name it.")
    reviewed_at: datetime | None
    reviewer_notes: str | None
    warnings: list[str] = Field(description="What to weigh in its wording before approving.")
    created_at: datetime

    @classmethod
    def of(cls, proposal: Proposal, now: datetime) -> Self:
        sign = proposal.sign
        title = LEARNINGS_TITLE if sign.layout == Layout.LEARNING else SIGNS_TITLE
        return cls(
            id=str(proposal.id),
            knowledge_entry_id=str(proposal.lesson.id),
            project=str(proposal.project.root),
            file=proposal.file,
            proposed_section=sign.heading or f"## {title}",
            proposed_content=render(sign),
            removal=proposal.removal,
            revision=proposal.revision,
            confidence=proposal.lesson.confidence(now) / 100,
            status=verdict_on(proposal),
            stage=proposal.status,
            reviewed_at=None if proposal.status == Status.PENDING else proposal.decided_at,
            reviewer_notes=proposal.notes or None,
            warnings=warnings_of(proposal),
            created_at=proposal.created_at,
        )


class Occurrence(JsonModel):
    """One time that the mistake was made, or the rule was said."""

    session: str
    ref: str = Field(description="The id of the call or the message.")
    at: datetime
    agent: str
    quote: str

    @classmethod
    def of(cls, seen: Evidence) -> Self:
        return cls.model_validate(seen, from_attributes=True)


def verdict_on(proposal: Proposal) -> Verdict:
    if proposal.status == Status.PENDING:
        return "pending"
    taken_back = proposal.status == Status.RETIRED and not proposal.removal
    return "rejected" if proposal.status == Status.REJECTED or taken_back else "approved"


def proposal_json(ctx: Context, proposal: Proposal) -> dict[str, object]:
    """A proposal as the command line prints it. The API has `ClaudeMdProposal`."""
    sign = proposal.sign
    return {
        "number": proposal.id,
        "revision": proposal.revision,
        "status": proposal.status,
        "removal": proposal.removal,
        "project": proposal.project.root,
        "file": proposal.file,
        "title": sign.title,
        "problem": sign.problem,
        "solution": sign.solution,
        "confidence": proposal.lesson.confidence(ctx.now()) / 100,
        "replaces": proposal.replaces,
        "correction": sign.edit and {"old": "".join(sign.edit.old), "new": "".join(sign.edit.new)},
        "due": proposal.due_at and proposal.due_at.isoformat(),
        "commit": proposal.commit_id or None,
        "stage": proposal.stage or None,
        "link": proposal.link or None,
        "trouble": proposal.blocked_reason or None,
        "warnings": warnings_of(proposal),
    }
