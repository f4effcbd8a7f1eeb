"""The routes that report the signs, the status and the stats."""

from typing import Annotated

from fastapi import APIRouter, Query

from ...core.reports.knowledge import find_projects
from ...core.reports.signs import list_signs
from ...core.reports.stats import stats as count_stats
from ...core.reports.status import overview
from ..views.report_json import Signs, StatsReport, StatusReport
from .errors import documented_errors
from .state import Api

router = APIRouter()

ProjectFilter = Annotated[str, Query(description="Its name, or the absolute path of its folder.")]


@router.get("/signs")
async def signs(api: Api, project: ProjectFilter = "") -> Signs:
    """The signs in the instruction files, those written by hand too."""
    roots = [each.root for each in await find_projects(api.ctx, project)] if project else [None]
    return Signs.of([sign for root in roots for sign in await list_signs(api.ctx, root)])


@router.get("/status")
async def status(api: Api) -> StatusReport:
    """The counts of proposals, the last scan, and anything that is wrong."""
    return StatusReport.of(await overview(api.ctx))


@router.get("/stats", responses=documented_errors(404))
async def stats(api: Api, project: ProjectFilter = "") -> StatsReport:
    """What repeated mistakes have cost, and what each sign costs and does."""
    return StatsReport.of(await count_stats(api.ctx, project))
