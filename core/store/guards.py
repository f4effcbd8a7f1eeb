"""Guards, the calls that they blocked, and the transcripts that they are tried on."""

from pathlib import Path
from typing import NamedTuple

from ..domain.project import Project
from .database import Db


class PastTranscript(NamedTuple):
    path: Path | None  # None once the file holds something else
    session: str
    root: str  # of its project
    top: str  # of the checkout that it ran in
    notes: bytes  # of one extractor


async def past_transcripts(db: Db, project: Project | None, extractor: str) -> list[PastTranscript]:
    rows = await db.all(
        "SELECT path, session, root, checkout, coalesce(body, x'') FROM transcripts t"
        " JOIN projects p ON p.id = project LEFT JOIN notes ON transcript = t.id AND extractor = ?"
        " WHERE project = coalesce(?, project) ORDER BY started, t.id",
        extractor,
        project and project.id,
    )
    return [PastTranscript(row[0] and Path(row[0]), *row[1:]) for row in rows]
