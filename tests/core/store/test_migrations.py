"""What each format version stored still opens, whole.

Each folder of `formats/` is a state that the release wrote, and is never edited: a database, a
config, and the CLAUDE.md of the project at `ROOT`. Its transcripts are gone, as they would be.
"""

import shutil
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from signkeeper.core.config.locations import config_file, state_folder
from signkeeper.core.context import open_context
from signkeeper.core.domain.track_record import TrackRecord
from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.signs import list_signs
from signkeeper.core.reports.status import overview
from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from tests.support.git import git
from tests.support.running import failed_wrapper, work
from tests.support.sessions import ROOT

FORMATS = sorted((Path(__file__).parent / "formats").iterdir())


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
async def test_an_earlier_state_opens_whole_and_goes_on(folder, repo):
    with closing(sqlite3.connect(state_folder() / "signkeeper.db")) as db:
        db.executescript((folder / "database.sql").read_text().replace(ROOT, str(repo)))
        [(written,)] = db.execute("SELECT max(written_at) FROM proposals")
    shutil.copy(folder / "config.toml", config_file())
    shutil.copy(folder / "instructions.txt", repo / "CLAUDE.md")
    git(repo, "commit", "-am", "Signs")

    next_day = datetime.fromisoformat(written) + timedelta(days=1)
    work(repo, failed_wrapper(), at=next_day)
    async with open_context(clock=lambda: next_day) as ctx:
        await scan(ctx)
        status = await overview(ctx)
        assert status.counts == {"pending": 3, "applied": 1, "rejected": 1}
        assert (status.sessions, status.problems) == (14, [])
        [sign] = await list_signs(ctx)
        assert sign.track_record == TrackRecord(failed_before=4, tried_before=4, recurred=1, held=0)
        await verdicts.undo(ctx, sign.proposal.id, by="someone")
        await apply(ctx)
    assert (repo / "CLAUDE.md").read_text() == "# App\n\nKeep changes small.\n"
