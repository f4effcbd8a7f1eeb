import multiprocessing
import os

import pytest

from signkeeper.core.learn import parallel
from signkeeper.core.learn.preview import preview
from tests.support.running import bad_flag, work


@pytest.fixture
def folder(repo):
    for program in ("mill", "loom", "kiln"):
        files = work(repo, bad_flag(program), sessions=10)
    files[0].with_name("empty.jsonl").touch()
    return files[0].parent


@pytest.fixture
async def alone(folder, monkeypatch):
    """What one process finds. From here on, it has a worker too."""
    found = await preview(folder)
    assert (len(found.lessons), len(found.warnings)) == (3, 1)
    monkeypatch.setattr(parallel, "BYTES_PER_PROCESS", 1)
    monkeypatch.setattr(parallel, "BATCH_FILES", 2)
    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)
    return found


async def test_several_processes_find_what_one_finds(folder, alone):
    workers = set()
    found = await preview(
        folder, progress=lambda *_: workers.update(multiprocessing.active_children())
    )
    assert (found, len(workers)) == (alone, 1)
    assert multiprocessing.active_children() == []


async def test_nothing_is_lost_when_the_workers_die(folder, alone, monkeypatch):
    monkeypatch.setattr(parallel, "_start_worker", os._exit)
    assert await preview(folder) == alone


async def test_the_files_are_read_here_when_no_process_can_start(folder, alone, monkeypatch):
    def refuse(process):
        raise BlockingIOError

    monkeypatch.setattr(multiprocessing.context.SpawnProcess, "start", refuse)
    assert await preview(folder) == alone
