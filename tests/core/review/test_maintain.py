"""The life of a sign, over months of a clock that the test turns."""

import os
import re
from datetime import timedelta
from pathlib import Path

import pytest

from signkeeper.bot.telegram.delivery import card_message
from signkeeper.bot.views.card import track_record_text
from signkeeper.core.config.schema import SignSettings
from signkeeper.core.domain.finding import Finding, Kind
from signkeeper.core.domain.lifecycle import SendCard
from signkeeper.core.guards import enforce
from signkeeper.core.instructions.unmark import remove_marks
from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.signs import list_signs
from signkeeper.core.reports.status import overview
from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.review.card import card_for
from signkeeper.core.review.draft import draft
from signkeeper.core.review.maintain import decay
from signkeeper.core.review.submit import Entry, submit
from signkeeper.core.store import proposals
from tests.support.git import git
from tests.support.running import Clock, bad_flag, context, failed_wrapper, work
from tests.support.sessions import ran
from tests.support.transcripts import write_codex, write_gemini

HOLDS = [ran("pnpm run test", "all good")]
RULE = "Run `pnpm run test`, not `wrap pnpm run test`"


async def approved(ctx, number):
    await verdicts.approve(ctx, number, by="someone")
    await apply(ctx)
    return await proposals.get(ctx.store.read, number)


async def card(ctx, number):
    lines, keyboard = card_message(await card_for(ctx, number))
    labels = [button.label for row in keyboard for button in row]
    return "\n".join(["".join(span.text for span in row) for row in lines] + labels)


async def after(ctx, repo, steps, sessions=1, **how):
    """More sessions, an hour later; gives the numbers of the cards that are then due."""
    ctx.now.skip(hours=1)
    work(repo, steps, sessions, at=ctx.now(), **how)
    ctx.now.skip(hours=1)
    await scan(ctx)
    await decay(ctx)
    return [item.id for item in await proposals.due(ctx.store.read, ctx.now())]


async def its_record(ctx):
    [listed] = await list_signs(ctx)
    return track_record_text(listed.proposal.lesson, listed.track_record)


@pytest.fixture
async def ctx(repo):
    """Sign #1 is applied, after three failures in four sessions."""
    work(repo, failed_wrapper(), sessions=3)
    work(repo, HOLDS)
    async with context(Clock()) as opened:
        await scan(opened)
        await approved(opened, 1)
        yield opened


async def test_sessions_that_get_it_right_count_as_held(ctx, repo):
    await after(ctx, repo, HOLDS, sessions=2)
    assert await its_record(ctx) == "failed in 3 of 4 sessions before, 0 of 2 since"
    assert (await proposals.get(ctx.store.read, 1)).lesson.peak == 95


async def test_a_session_says_nothing_unless_it_tried_with_the_sign(ctx, repo, tmp_path):
    git(repo, "worktree", "add", "-b", "old", str(tmp_path / "tree"), "HEAD~1")
    await after(ctx, repo, [ran("ls", "src")])
    await after(ctx, repo, failed_wrapper(), branch="old")
    await after(ctx, tmp_path / "tree", HOLDS, branch="old")
    await after(ctx, repo, failed_wrapper(), instructions="# App\n")
    await after(ctx, repo, failed_wrapper(), write=write_codex)  # it does not load CLAUDE.md
    long_session = [*[ran("ls")] * 300, *HOLDS]
    work(repo, long_session, at=ctx.now() - timedelta(hours=10, minutes=2))
    assert await after(ctx, repo, [ran("ls")]) == []
    assert (await its_record(ctx)).endswith("before, not tried since")


async def test_a_branch_or_a_record_that_has_the_sign_counts(ctx, repo):
    git(repo, "branch", "feature")
    await after(ctx, repo, HOLDS, branch="feature")
    await after(ctx, repo, HOLDS, branch="gone", instructions=(repo / "CLAUDE.md").read_text())
    assert (await its_record(ctx)).endswith("0 of 2 since")


async def test_a_recurrence_is_told_once_with_its_cures(ctx, repo):
    assert await after(ctx, repo, failed_wrapper()) == [1]
    text = await card(ctx, 1)
    assert all(
        part in text for part in ("happened again", "1 of 1 since", "Reword", "Keep it", "Later")
    )
    async with ctx.store.transaction() as db:
        await proposals.advance(db, await proposals.get(db, 1), SendCard(ctx.now()))
    assert await after(ctx, repo, failed_wrapper()) == []


async def test_rewording_a_sign_takes_its_own_approval_and_keeps_the_record(ctx, repo):
    await after(ctx, repo, HOLDS)
    successor = await verdicts.revise(ctx, 1, wording={"solution": "Never wrap pnpm."})
    assert RULE in (repo / "CLAUDE.md").read_text()
    await approved(ctx, successor.id)
    text = (repo / "CLAUDE.md").read_text()
    assert (RULE in text, "Never wrap pnpm." in text) == (False, True)
    assert await its_record(ctx) == "failed in 3 of 4 sessions before, 0 of 1 since"


async def test_moving_a_sign_empties_the_old_file_only_once_the_new_has_it(ctx, repo):
    personal = repo / "CLAUDE.local.md"
    personal.write_text("# Mine\n")
    personal.chmod(0o444)
    moved = await verdicts.revise(ctx, 1, target=personal)
    assert "read-only" in (await approved(ctx, moved.id)).blocked_reason
    assert RULE in (repo / "CLAUDE.md").read_text()
    personal.chmod(0o644)
    await apply(ctx)
    assert (RULE in personal.read_text(), RULE in (repo / "CLAUDE.md").read_text()) == (True, False)


async def test_a_faded_sign_is_proposed_for_removal_only_in_an_active_project(ctx, repo):
    ctx.now.skip(days=299)
    assert await after(ctx, repo, [], sessions=0) == []  # 35
    ctx.now.skip(days=2)
    assert await after(ctx, repo, [], sessions=0) == []  # 30, but the project slept
    assert await after(ctx, repo, [ran("ls")]) == [2]
    assert "Remove this sign?" in await card(ctx, 2)
    await approved(ctx, 2)
    assert (repo / "CLAUDE.md").read_text() == "# App\n\nKeep changes small.\n"
    assert (await overview(ctx)).counts == {"retired": 1}


async def test_a_sign_that_was_kept_is_not_asked_about_again(ctx, repo):
    ctx.now.skip(days=400)
    await after(ctx, repo, [ran("ls")])
    await verdicts.reject(ctx, 2, by="someone")
    ctx.now.skip(days=400)
    assert await after(ctx, repo, [ran("ls")]) == []


async def test_a_stated_rule_never_fades_out(repo):
    async with context(Clock()) as ctx:
        await submit(ctx, repo, Entry(title="Tabs", problem="Spaces.", solution="Use tabs."))
        await approved(ctx, 1)
        ctx.now.skip(days=900)
        assert await after(ctx, repo, [ran("ls")]) == []


async def test_an_unapplied_lesson_goes_dormant_until_new_evidence(repo):
    work(repo, failed_wrapper(), sessions=2)
    async with context(Clock()) as ctx:
        await scan(ctx)
        ctx.now.skip(days=209)
        assert len(await verdicts.waiting(ctx)) == (await overview(ctx)).counts["pending"] == 1
        ctx.now.skip(days=1)
        assert len(await verdicts.waiting(ctx)) == (await overview(ctx)).counts["pending"] == 0
        assert await after(ctx, repo, failed_wrapper()) == [1]


async def test_a_card_that_fell_below_80_while_it_waited_is_not_sent(repo):
    work(repo, failed_wrapper(), sessions=3)
    async with context(Clock()) as ctx:
        assert await after(ctx, repo, [ran("ls")]) == [1]
        ctx.now.skip(days=30)
        assert await after(ctx, repo, [ran("ls")]) == []


async def test_a_sign_reworded_by_hand_stays_so(ctx, repo):
    file = repo / "CLAUDE.md"
    file.write_text(re.sub(f"{RULE}.*", "Call pnpm bare.", file.read_text()))
    before = file.read_bytes()
    await after(ctx, repo, HOLDS)
    await apply(ctx)
    [listed] = await list_signs(ctx)
    assert (listed.sign.solution, file.read_bytes()) == ("Call pnpm bare.", before)


async def test_a_sign_deleted_by_hand_is_neither_put_back_nor_asked_again(ctx, repo):
    (repo / "CLAUDE.md").write_text("# App\n")
    await decay(ctx)
    assert await after(ctx, repo, failed_wrapper(), sessions=3) == []
    await apply(ctx)
    assert "deleted by hand" in await card(ctx, 1)
    assert (repo / "CLAUDE.md").read_text() == "# App\n"


async def test_a_sign_whose_comments_were_stripped_is_not_called_deleted(ctx, repo):
    remove_marks(repo / "CLAUDE.md")
    await decay(ctx)
    assert "kept as plain text in CLAUDE.md" in await card(ctx, 1)


async def test_a_branch_switch_is_no_deletion_and_an_undo_waits_for_the_branch(ctx, repo):
    git(repo, "switch", "-c", "old", "HEAD~1")
    [listed] = await list_signs(ctx)
    assert (listed.proposal.status, listed.elsewhere) == ("applied", ("main",))
    await verdicts.undo(ctx, 1, by="someone")
    assert "is on main" in (await apply(ctx))[0].blocked_reason
    git(repo, "switch", "main")
    await apply(ctx)
    assert RULE not in (repo / "CLAUDE.md").read_text()


async def test_a_project_can_name_its_branch_or_ask_for_no_commits(repo):
    work(repo, failed_wrapper(), sessions=3)
    work(repo, bad_flag("tidy"), sessions=2)
    async with context(project={str(repo): {"branch": "docs"}}) as ctx:
        await scan(ctx)
        assert "CLAUDE.md on docs" in await card(ctx, 1)
        assert (await approved(ctx, 1)).status == "approved"
        git(repo, "switch", "-c", "docs")
        assert (await apply(ctx))[0].branch == "docs"
    async with context(project={"app_one": {"commit": False}}) as ctx:
        assert (await approved(ctx, 2)).status == "applied"
        assert (await overview(ctx)).problems == []
    assert git(repo, "status", "--short") == "M CLAUDE.md"


async def test_the_card_warns_of_the_budget_and_names_the_weakest_sign(ctx, repo):
    await after(ctx, repo, bad_flag("tidy"), sessions=3)
    assert "budget" not in await card(ctx, 2)

    async def advises_undoing(days=0, **budget):
        (later := Clock()).skip(days=days)
        async with context(later, signs=budget or {"max_lines": 14}) as tight:
            text = await card(tight, 2)
        assert "Over budget" in text
        return "undo the weakest sign, #1" in text

    assert not await advises_undoing(max_tokens=90)  # It is new.
    assert await advises_undoing(days=100)
    await after(ctx, repo, HOLDS)
    assert not await advises_undoing(days=100)
    await after(ctx, repo, failed_wrapper(), sessions=2)
    assert await advises_undoing()
    await enforce.switch_on(ctx, await enforce.rule_of_sign(ctx, 1))
    assert not await advises_undoing()


async def test_a_lesson_of_several_projects_is_offered_for_the_global_file(repo, tmp_path):
    (tmp_path / "other").mkdir()
    for folder in (repo, tmp_path / "other"):
        work(folder, failed_wrapper(), sessions=3)
    async with context() as ctx:
        await scan(ctx)
        assert "My global file" in await card(ctx, 1)
        await verdicts.revise(ctx, 1, target=(await card_for(ctx, 1)).suggested.path)
        await approved(ctx, 1)
        await decay(ctx)
        assert await verdicts.waiting(ctx) == []
    assert RULE in Path(os.environ["CLAUDE_CONFIG_DIR"], "CLAUDE.md").read_text()


async def test_several_agents_add_up_and_the_card_says_who_will_not_see_it(repo):
    work(repo, failed_wrapper())
    work(repo, failed_wrapper(), write=write_codex)
    work(repo, failed_wrapper(), write=write_gemini)
    async with context() as ctx:
        await scan(ctx)
        text = await card(ctx, 1)
    assert "in 3 sessions" in text
    assert "Codex and Gemini CLI will not see this file. To reach " in text


async def test_geminis_sign_goes_to_the_file_that_it_loads(repo):
    work(repo, failed_wrapper(), sessions=3, write=write_gemini)
    async with context() as ctx:
        await scan(ctx)
        await approved(ctx, 1)
    assert RULE in git(repo, "show", "HEAD:GEMINI.md")


async def test_the_sign_goes_to_the_agent_that_makes_the_mistake(repo):
    work(repo, HOLDS, sessions=5)
    work(repo, failed_wrapper(), sessions=3, write=write_codex)
    async with context() as ctx:
        await scan(ctx)
        assert "· AGENTS.md" in await card(ctx, 1)


async def test_a_commit_claims_only_the_signs_that_it_holds(repo):
    work(repo, failed_wrapper(), sessions=3)
    work(repo, bad_flag("tidy"), sessions=2)
    git(repo, "branch", "old")
    (repo / "CLAUDE.md").write_text("# App, edited\n")
    async with context() as ctx:
        await scan(ctx)
        assert "uncommitted changes" in (await approved(ctx, 1)).blocked_reason
        git(repo, "commit", "-am", "Mine, with the sign")
        git(repo, "switch", "old")
        second = await approved(ctx, 2)
        first = await proposals.get(ctx.store.read, 1)
    assert (first.branch, first.commit_id) == ("main", git(repo, "rev-parse", "main"))
    assert git(repo, "log", "-1", "--format=%s") == f"docs: add sign: {second.sign.title}"


@pytest.mark.parametrize("name", ["import", "ts", "TypeScript", "gotcha"])
def test_the_section_map_takes_a_category_an_ending_a_language_or_a_kind(name):
    text = dict.fromkeys(("key", "rule", "title", "problem"), "Words.")
    about = {"kind": Kind.GOTCHA, "category": "import", "file_patterns": ("*.ts",)}
    finding = Finding(**text, **about, evidence=())
    assert draft(finding, "", SignSettings(sections={name: "## Modules"})).heading == "## Modules"
