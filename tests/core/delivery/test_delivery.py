"""Delivery to a real bare remote that refuses main. trials/delivery.py has the rarer cases."""

import json

import pytest

from signkeeper.bot.views.reports import sign_lines
from signkeeper.core.instructions.editor import remove
from signkeeper.core.instructions.unmark import without_marks
from signkeeper.core.reports.signs import list_signs
from signkeeper.core.reports.status import overview
from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.review.maintain import decay
from signkeeper.core.review.unmerged import unmerged_rules
from signkeeper.core.store import proposals
from tests.support.git import git
from tests.support.running import cli, write_config
from tests.support.team import BRANCH, Team, script

TABS, LOGS, TESTS = "Indent with tabs.", "Keep the logs quiet.", "Run the tests first."
LINK = "https://forge.example/team/app/pull"


@pytest.fixture
async def team(repo, tmp_path, monkeypatch):
    async with Team(repo, tmp_path) as opened:
        opened.install_gh(monkeypatch)
        yield opened


async def test_a_sign_goes_through_review_and_a_squash_and_is_undone_the_same_way(team):
    ann = await team.developer()
    git(ann.root, "switch", "-c", "feature")
    (ann.root / "CLAUDE.md").write_text("# App, half edited\n")
    before, original = ann.state(), team.text("main")
    assert await ann.approve(TABS) == f"✅ Approved by me. In review: {LINK}/1"
    assert (TABS in team.requests[0]["body"], "SECRET" in str(team.requests)) == (True, False)
    team.merge("squash")
    await ann.follow()
    await decay(ann.ctx)
    assert await ann.card(1) == f"✅ Approved by me. Merged into main: {LINK}/1"
    assert TABS in await unmerged_rules(ann.ctx, str(ann.root))  # It is not pulled yet.
    [listed] = await list_signs(ann.ctx)
    assert listed.elsewhere == ("origin/main",)
    assert "Merged into main" in str(sign_lines(listed))
    assert await ann.undo(1) == f"↩️ Undone by me. Its removal is in review: {LINK}/2"
    assert (team.text(), ann.state()) == (original, before)
    assert await unmerged_rules(ann.ctx, str(ann.root)) == ""


async def test_teammates_share_one_request_and_a_reviewers_commit_stands(team):
    ann, bob = await team.developer("ann"), await team.developer("bob")
    await ann.approve(TABS)
    await bob.approve(LOGS)
    logs = (await bob.proposal(1)).sign.id
    review = team.edit(BRANCH, lambda text: remove(text, logs).replace(TABS, "Use tabs."))
    await ann.approve(TESTS)
    assert git(team.remote, "rev-parse", f"{BRANCH}^") == review
    assert (await ann.proposal(1)).sign.solution == "Use tabs."
    assert "Someone reworded it" in await ann.card(1)
    [request] = team.requests
    assert [rule in request["body"] for rule in ("Use tabs.", LOGS, TESTS)] == [True, False, True]
    team.merge("rebase", delete=True)
    await bob.follow()
    assert await bob.card(1) == "↩️ This sign was taken out in review by Dev."
    assert await bob.card(2) == "✅ Approved by a teammate. Merged into main."


async def test_a_sign_pushed_too_late_for_the_merge_is_delivered_again(team):
    ann = await team.developer()
    await ann.approve(TABS)
    seen = team.prepare_merge()
    await ann.approve(LOGS)
    team.land_merge(delete=True, head=seen)
    await ann.follow()
    assert f"In review: {LINK}/2 It came too late" in await ann.card(2)
    assert [rule in team.requests[1]["body"] for rule in (TABS, LOGS)] == [False, True]


async def test_a_closing_is_told_as_such_after_a_teammate_has_opened_the_next_request(team):
    ann, bob = await team.developer("ann"), await team.developer("bob")
    await bob.approve(LOGS)
    team.end("CLOSED")
    await ann.approve(TESTS)
    await bob.follow()
    assert await bob.card(1) == "↩️ This sign was dropped, because its pull request was closed."


async def test_a_conflict_that_only_a_person_can_resolve_is_told_until_it_is_over(team):
    ann = await team.developer()
    await ann.approve(TABS)
    for branch, title in ((BRANCH, "# Shop"), ("main", "# Store")):
        team.edit(branch, lambda text, title=title: text.replace("# App", title))
    await ann.follow()
    [due] = await proposals.due(ann.ctx.store.read, ann.ctx.now())
    assert "Resolve that conflict" in due.warning
    assert "conflicts with main" in str((await overview(ann.ctx)).problems)
    team.edit(BRANCH, lambda text: text.replace("# Shop", "# Store"))
    await ann.follow()
    assert ((await ann.proposal(1)).warning, (await overview(ann.ctx)).problems) == ("", [])


async def test_an_addition_and_a_removal_beside_a_persons_bullets_make_no_conflict(team):
    ann, bob = await team.developer("ann"), await team.developer("bob", layout="bullet")
    await ann.approve(TABS)
    team.merge()
    team.edit("main", lambda text: f"{text}- Mine.\n")
    await bob.approve(LOGS)
    await ann.undo(1)
    team.edit("main", lambda text: f"{text}- Mine too.\n")
    await ann.follow()
    assert "too." in team.text()
    team.merge("merge")
    assert [rule in team.text("main") for rule in (TABS, LOGS, "too.")] == [False, True, True]


async def test_a_rule_whose_comments_a_reviewer_strips_is_not_called_taken_out(team):
    ann = await team.developer()
    await ann.approve(TABS)
    await ann.approve(LOGS)
    team.edit(BRANCH, without_marks)
    assert f"delete the rule from CLAUDE.md on {BRANCH} by hand" in await ann.undo(2)
    assert await ann.card(1) == f"✅ Approved by me. In review: {LINK}/1"
    team.merge(delete=True)
    await ann.follow()
    assert "kept as plain text in CLAUDE.md on main" in await ann.card(1)


async def test_two_wordings_of_one_lesson_are_both_kept_and_undone_apart(team):
    ann, bob = await team.developer("ann"), await team.developer("bob")
    await ann.approve(TABS)
    await verdicts.revise(bob.ctx, await bob.submit(TABS), wording={"solution": "Use tabs."})
    assert f"In review: {LINK}/1 A teammate approved this in other words" in await bob.approve(1)
    assert [rule in team.text() for rule in (TABS, "Use tabs.")] == [True, True]
    await bob.undo(1)
    assert [rule in team.text() for rule in (TABS, "Use tabs.")] == [True, False]


async def test_being_offline_or_refused_is_said_and_retried_and_a_closing_is_told(team):
    ann = await team.developer()
    team.go_offline()
    assert "not pushed yet, because origin could not be reached" in await ann.approve(TABS)
    team.come_back()
    refusal = script(team.remote / "hooks/pre-receive", "echo 'no new branches'; exit 1")
    [refused] = await apply(ann.ctx)
    assert ("no new branches" in refused.blocked_reason, bool(refused.retry_at)) == (True, True)
    refusal.unlink()
    await apply(ann.ctx)
    assert await ann.card(1) == f"✅ Approved by me. In review: {LINK}/1"
    team.end("CLOSED")
    await ann.follow()
    assert "its pull request was closed" in await ann.card(1)
    assert [due.id for due in await proposals.due(ann.ctx.store.read, ann.ctx.now())] == [1]


def test_a_branch_keeps_the_hooks_pushes_nothing_and_reaches_new_sessions(
    repo, tmp_path, monkeypatch
):
    team = Team(repo, tmp_path)
    script(repo / ".git/hooks/commit-msg", 'printf "\\nReviewed: no\\n" >> "$1"')
    write_config(project={repo.name: {"deliver": "branch"}})
    monkeypatch.chdir(repo)
    added = cli("add", "--title", "Tabs", "--problem", "Mixed.", "--solution", TABS, "--apply")
    assert f"Committed on {BRANCH}" in added.stdout
    assert git(repo, "log", "--format=%B", f"main..{BRANCH}").endswith("Reviewed: no")
    assert (git(team.remote, "branch"), git(repo, "status", "--short")) == ("* main", "")
    answer = json.loads(cli("unmerged", "--hook", typed=json.dumps({"cwd": str(repo)})).stdout)
    assert answer["hookSpecificOutput"]["additionalContext"].endswith(f"\n- {TABS}")
    assert f"on {BRANCH}, to be merged into main" in cli("doctor", code=1).stdout
