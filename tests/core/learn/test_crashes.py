"""Work that killed one process does not kill the next."""

import os
import signal

import pytest

from signkeeper.core.learn import crashes, parallel
from signkeeper.core.learn.auditing import Auditor
from signkeeper.core.learn.crashes import PREFIX, Attempts
from signkeeper.core.learn.editing import Editor
from signkeeper.core.learn.ingest import Ingester
from signkeeper.core.learn.scan import scan
from tests.support.running import bad_flag, context, has_problem, work
from tests.support.sessions import said

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def die_at(attempts, what):
    """As a crash does, leave the record of an attempt behind."""
    if not (child := os.fork()):
        with attempts.at(what):
            os._exit(1)
    os.waitpid(child, 0)


async def test_a_file_that_killed_a_process_is_read_in_another(repo, monkeypatch):
    deadly, innocent, *_ = work(repo, bad_flag("mill"), sessions=4)
    ingest, parent = Ingester.ingest, os.getpid()

    def crashing(ingester, file):
        assert (os.getpid() != parent) == (file.path in (deadly, innocent))
        if file.path == deadly:
            os.kill(os.getpid(), signal.SIGKILL)
        return ingest(ingester, file)

    monkeypatch.setattr(Ingester, "ingest", crashing)
    monkeypatch.setattr(parallel, "START_METHOD", "fork")  # so that the worker is patched too
    async with context() as ctx:
        attempts = Attempts(ctx.folder)
        for file in (deadly, innocent):
            die_at(attempts, file)
        scanned = await scan(ctx)
        assert (scanned.read, len(scanned.new)) == (3, 1)
        assert scanned.skipped == {"reading it crashes signkeeper": 1}
        assert await has_problem(ctx, "1 of the transcripts could not be read")
        assert not (await scan(ctx)).skipped
        assert (attempts.unfinished(deadly), len([*ctx.folder.glob(f"{PREFIX}*")])) == (1, 1)


async def test_a_project_whose_notes_keep_crashing_rests_and_the_others_go_on(repo, monkeypatch):
    (other := repo.parent / "other").mkdir()
    for folder in (repo, other):
        work(folder, bad_flag("mill"), sessions=3)
    async with context() as ctx:
        for folder, deaths in ((repo, 3), (other, 2)):
            for _ in range(deaths):
                die_at(Attempts(ctx.folder), f"search for lessons in {folder}")
        assert len((await scan(ctx)).new) == 1
        assert await has_problem(ctx, f"{repo} crashes")
        monkeypatch.setattr(crashes, "REST_SECONDS", 0)
        assert len((await scan(ctx)).new) == 1
        assert not await has_problem(ctx, "crashes")


@pytest.mark.parametrize("name", ["audit", "editor's reading"])
async def test_so_does_other_work_on_transcripts_that_each_start_takes_up(repo, model, name):
    work(repo, [said("Update the changelog with each fix, please"), *bad_flag("mill")], sessions=3)
    async with context(model=model.config(send="all")) as ctx:
        await scan(ctx)
        for _ in range(3):
            die_at(Attempts(ctx.folder), f"{name} of {repo}")
        editor = Editor(ctx, ctx.config.model, lambda: scan(ctx))
        await (Auditor(ctx).audit_due() if name == "audit" else editor.read_all())
        assert await has_problem(ctx, f"{name} of {repo} crashes")
        assert not model.requests
