"""The routes that analyze an execution and look up knowledge."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import ConfigDict, Field

from ...core.domain.finding import Kind
from ...core.domain.knowledge import Query as KnowledgeQuery
from ...core.executions.analysis import analyze_execution, find_execution_files
from ...core.reports.knowledge import look_up
from ...core.transcripts.build_events import Identifier
from ..views.json import Analyzed, Knowledge, KnowledgeEntry
from ..views.json_model import JsonModel
from .errors import documented_errors
from .state import Api, ApiState

router = APIRouter()


class Execution(JsonModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    execution_id: Identifier = Field(description="A session's id, or a build agent's.")


class Filters(JsonModel):
    file_pattern: str = Field(default="", max_length=1000, description="A glob, or a file's path.")
    action_type: str = Field(default="", description="CREATE, UPDATE, DELETE, READ or RUN.")
    min_confidence: float = Field(default=0, ge=0, le=1)
    project: str = Field(default="", description="Its name, or the absolute path of its folder.")
    limit: int = Field(default=KnowledgeQuery.limit, ge=0)
    offset: int = Field(default=0, ge=0)


class FiltersAndType(Filters):
    type: Kind | None = None


class Gotchas(JsonModel):
    gotchas: list[KnowledgeEntry]
    total: int


class Patterns(JsonModel):
    patterns: list[KnowledgeEntry]
    total: int


@router.post("/analyze", responses=documented_errors(404))
async def analyze(execution: Execution, api: Api) -> Analyzed:
    """Report on one execution, and store what it teaches. A second time adds nothing."""
    files = await find_execution_files(api.ctx, execution.execution_id)
    async with api.scanning() as ctx:
        return Analyzed.of(await analyze_execution(ctx, files), ctx.now())


@router.get("/knowledge")
async def knowledge(filters: Annotated[FiltersAndType, Query()], api: Api) -> Knowledge:
    """Gotchas, patterns and decisions, best first."""
    return await _look_up(api, filters, filters.type)


@router.get("/gotchas")
async def gotchas(filters: Annotated[Filters, Query()], api: Api) -> Gotchas:
    found = await _look_up(api, filters, Kind.GOTCHA)
    return Gotchas(gotchas=found.entries, total=found.total)


@router.get("/patterns")
async def patterns(filters: Annotated[Filters, Query()], api: Api) -> Patterns:
    found = await _look_up(api, filters, Kind.PATTERN)
    return Patterns(patterns=found.entries, total=found.total)


async def _look_up(api: ApiState, filters: Filters, kind: Kind | None) -> Knowledge:
    query = KnowledgeQuery(
        kind=kind,
        file=filters.file_pattern,
        action=filters.action_type,
        min_confidence=filters.min_confidence,
        project=filters.project,
        limit=filters.limit,
        offset=filters.offset,
    )
    return Knowledge.of(await look_up(api.ctx, query), api.ctx.now())
