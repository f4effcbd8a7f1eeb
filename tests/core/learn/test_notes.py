import json
from datetime import UTC, datetime

import pytest

from signkeeper.core.domain.finding import Note, StoredNotes
from signkeeper.core.extractors.contract import Extractor
from signkeeper.core.learn.notes import decode_notes
from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.status import overview
from signkeeper.core.review import verdicts
from tests.support.running import context, failed_wrapper, work


class Colour(Note, frozen=True, kw_only=True):
    name: str


def rename_field(note):
    return [note | {"name": note["colour"]}]


def split_names(note):
    return [note | {"name": name} for name in note["name"].split()]


COLOURS = Extractor("colours", 4, Colour, None, None, migrations={1: rename_field, 3: split_names})
STAMP = {"ref": "r", "session": "s", "at": datetime(2026, 3, 2, tzinfo=UTC).isoformat()}


def stored(version, *notes):
    return StoredNotes("colours", version, json.dumps([STAMP | note for note in notes]).encode())


@pytest.mark.parametrize(
    ("notes", "names", "unreadable"),
    [
        pytest.param(stored(4, {"name": "sky blue"}), ["sky blue"], 0, id="current"),
        pytest.param(stored(3, {"name": "red green"}), ["red", "green"], 0, id="one step"),
        pytest.param(stored(2, {"name": "red"}), ["red"], 0, id="a step that changed no field"),
        pytest.param(stored(1, {"colour": "red green"}), ["red", "green"], 0, id="every step"),
        pytest.param(stored(1, {}, {"colour": "red"}), ["red"], 1, id="a migration fails"),
        pytest.param(stored(4, {"name": 7}, {"name": "red"}), ["red"], 1, id="a wrong type"),
        pytest.param(StoredNotes("colours", 4, b"[{"), [], 1, id="not JSON"),
        pytest.param(StoredNotes("colours", 1, b"[null, 3]"), [], 2, id="not notes"),
    ],
)
def test_old_notes_are_migrated_and_bad_ones_counted(notes, names, unreadable):
    decoded = decode_notes(COLOURS, [notes])
    assert ([note.name for note in decoded.notes], decoded.unreadable) == (names, unreadable)


async def test_a_note_that_does_not_decode_costs_only_itself(repo):
    work(repo, failed_wrapper(), sessions=3)
    async with context() as ctx:
        await scan(ctx)
        async with ctx.store.transaction() as db:
            await db.all("UPDATE notes SET body = ? WHERE transcript = 1", b'[{"ref": 1}]')
        work(repo, failed_wrapper(), sessions=2)
        await scan(ctx)
        [proposal] = await verdicts.waiting(ctx)
        assert proposal.lesson.occurrences == 4
        [problem] = (await overview(ctx)).problems
        assert "stored notes of app_one could not be read" in problem
