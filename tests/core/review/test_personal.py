"""A lesson about the person or their machine, seen in several projects."""

import os
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.stats import stats
from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.review.card import card_for
from signkeeper.core.review.maintain import decay
from signkeeper.core.review.review_list import next_page
from tests.support.running import context, failed_wrapper, work
from tests.support.sessions import ran, said
from tests.support.transcripts import write_codex

OWN = {"personal": "global"}


def zsh():
    glob = ran("grep -r x --include=*.ts .", "zsh:1: no matches found: --include=*.ts", code=1)
    return [glob, ran("grep -r x --include='*.ts' .", "a.ts")]


def own_file():
    return Path(os.environ["CLAUDE_CONFIG_DIR"], "CLAUDE.md")


def later():
    return datetime.now(UTC) + timedelta(minutes=1)


@pytest.fixture
def projects(tmp_path):
    roots = [tmp_path / name for name in ("one", "two", "three")]
    for root in roots:
        root.mkdir()
    return roots


async def scanned(ctx):
    await scan(ctx)
    return await verdicts.waiting(ctx)


async def test_it_is_one_card_with_every_projects_sessions_and_one_sign(projects):
    for root in projects[:2]:
        work(root, zsh(), sessions=2)
    async with context(signs=OWN) as ctx:
        [proposal] = await scanned(ctx)
        assert (proposal.target, bool(proposal.due_at)) == (own_file(), True)
        assert "in 4 sessions" in proposal.sign.origin
        assert (await stats(ctx)).cost.sessions == 4
        await verdicts.approve(ctx, proposal.id, by="me")
        await apply(ctx)
        work(projects[2], zsh(), sessions=3, at=later())
        assert await scanned(ctx) == []
        card = await card_for(ctx, proposal.id)
    assert (card.other_projects, card.track_record.recurred) == (2, 3)
    assert {seen.agent for seen in card.failures} == {"claude"}
    assert own_file().read_text().count("<!-- sign:") == 1
    assert not any(list(root.iterdir()) for root in projects)


@pytest.mark.parametrize(
    ("steps", "cards"),
    [
        (lambda: [said("From now on, always ask me before pushing.")], 1),
        (lambda: [said("From now on, always use pnpm, not npm.")], 2),
        (failed_wrapper, 2),
    ],
)
async def test_only_a_lesson_about_the_person_is_shared(projects, steps, cards):
    for root in projects[:2]:
        work(root, steps(), sessions=2)
    async with context(signs=OWN) as ctx:
        found = await scanned(ctx)
    assert [proposal.target == own_file() for proposal in found] == [cards == 1] * cards


async def test_it_goes_to_the_file_of_the_agent_that_needs_it(projects):
    work(projects[0], failed_wrapper())
    work(projects[0], zsh(), sessions=2, write=write_codex)
    async with context(signs=OWN) as ctx:
        [proposal] = await scanned(ctx)
    assert proposal.target == Path(os.environ["CODEX_HOME"], "AGENTS.md")


@pytest.mark.parametrize("is_open", [True, False])
async def test_without_the_setting_it_is_offered_and_an_open_card_keeps_its_file(projects, is_open):
    for root in projects[:2]:
        work(root, zsh(), sessions=2)
    async with context() as ctx:
        [before] = await scanned(ctx)
        assert before.file == "CLAUDE.md"
        assert (await card_for(ctx, before.id)).suggested.path == own_file()
        if is_open:
            await verdicts.mark_shown(ctx, before)
    async with context(signs=OWN) as ctx:
        await decay(ctx)
        [after] = await verdicts.waiting(ctx)
    assert (after.id, after.target) == (before.id, before.target if is_open else own_file())


async def test_a_list_names_the_file_of_todays_settings_and_keeps_it(projects):
    work(projects[0], zsh(), sessions=2)
    async with context() as ctx:
        await scan(ctx)
    async with context(signs=OWN) as ctx:
        [row] = (await next_page(ctx, None)).cards
    async with context() as ctx:  # The settings change again while the list is on its way.
        await decay(ctx)
        approved = await verdicts.approve(ctx, 1, by="me", revision=row.proposal.revision)
    assert row.proposal.target == approved.target == own_file()


async def test_a_preference_typed_in_two_projects_is_one_card_for_the_own_file(projects):
    work(projects[0], [said("From now on, always answer in British English")])
    work(projects[1], [said("Remember: always reply in British English.")])
    async with context(signs=OWN) as ctx:
        [proposal] = await scanned(ctx)
    assert (proposal.target, bool(proposal.due_at)) == (own_file(), True)
    assert "in 2 sessions" in proposal.sign.origin


async def test_a_rejection_holds_in_every_project(projects):
    work(projects[0], zsh(), sessions=3)
    async with context() as ctx:
        await scan(ctx)
        await verdicts.reject(ctx, 1, by="me")
        work(projects[1], zsh(), sessions=3, at=later())
        assert await scanned(ctx) == []


async def test_if_the_sign_stayed_in_one_project_the_mistake_elsewhere_waits_in_review(projects):
    for root in projects[:2]:
        work(root, zsh(), sessions=3)
    async with context() as ctx:
        [first] = await scanned(ctx)
        await verdicts.approve(ctx, first.id, by="me")
        await apply(ctx)
        await decay(ctx)
        assert await verdicts.waiting(ctx) == []
        for root in set(projects) - {first.project.root}:
            work(root, zsh(), sessions=2, at=later())
        [second] = await scanned(ctx)
    assert second.project != first.project
    assert not second.due_at


async def test_the_card_moves_when_its_project_is_gone(projects):
    for root in projects[:2]:
        work(root, zsh(), sessions=3)
    async with context(signs=OWN) as ctx:
        [first] = await scanned(ctx)
        shutil.rmtree(first.project.root)
        await decay(ctx)
        [second] = await verdicts.waiting(ctx)
    assert second.project != first.project
    assert second.due_at
