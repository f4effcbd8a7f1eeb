"""A reviewer's word that two lessons are one."""

import pytest

from signkeeper.core import review
from signkeeper.core.errors import Conflict
from signkeeper.core.scan import scan
from signkeeper.core.store import proposals
from tests.support.running import bad_flag, keeping, work


async def test_undoing_it_takes_the_evidence_back(repo):
    work(repo, bad_flag("aa"), sessions=3)
    work(repo, bad_flag("bb"), sessions=2)
    async with keeping() as keeper:
        await scan(keeper)
        await review.reject(keeper, 2, by="me", same_as=1)
        assert (await proposals.get(keeper.store.read, 1)).lesson.occurrences == 5
        await review.undo(keeper, 2, by="me")
        assert (await proposals.get(keeper.store.read, 1)).lesson.occurrences == 3


async def test_evidence_never_counts_for_another_project(repo):
    other = repo.parent / "other"
    other.mkdir()
    for project in (repo, other):
        work(project, bad_flag("aa"), sessions=3)
    async with keeping() as keeper:
        await scan(keeper)
        with pytest.raises(Conflict, match="another project"):
            await review.reject(keeper, 2, by="me", same_as=1)
