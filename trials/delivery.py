#!/usr/bin/env python3
"""Delivery's rarer cases, on a real bare remote that refuses main. They are too slow for the tests.

    .venv/bin/python trials/delivery.py [pytest's options]

It needs `ssh-keygen`, for the signed commits.
"""

import asyncio
import random
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from signkeeper.core.instructions.editor import remove
from signkeeper.core.instructions.signs import marked_signs
from signkeeper.core.jobs import catch_up
from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.status import overview
from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.review.maintain import track_record_of, watch_signs
from signkeeper.core.review.unmerged import unmerged_rules
from signkeeper.core.store import proposals
from tests.support.git import git
from tests.support.running import daemon, failed_wrapper, until, work
from tests.support.sessions import ran
from tests.support.team import BRANCH, Team, script

TABS, LOGS, TESTS = "Indent with tabs.", "Keep the logs quiet.", "Run the tests first."


@pytest.fixture
async def bare(repo, tmp_path):
    """A team with no `gh`."""
    async with Team(repo, tmp_path) as opened:
        yield opened


@pytest.fixture
def team(bare, monkeypatch):
    bare.install_gh(monkeypatch)
    return bare


@pytest.fixture(params=["team", "bare"], ids=["gh", "no gh"])
def either(request, bare):
    return request.getfixturevalue(request.param)


def rules(text):
    return sorted(sign.solution for sign in marked_signs(text).values())


def commits(team):
    return git(team.remote, "log", "--format=%an: %s", f"main..{BRANCH}").splitlines()


def at_the_end(text):
    return f"{text}\n## Style\n\nBe brief.\n"


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
@pytest.mark.parametrize("delete", [False, True], ids=["kept", "deleted"])
async def test_the_next_sign_starts_afresh_after_any_merge(either, how, delete):
    ann = await either.developer()
    await ann.approve(TABS)
    either.merge(how, delete=delete)
    await ann.approve(LOGS)
    assert "Merged into main" in await ann.card(1)
    assert commits(either) == ["ann: docs: add sign: Keep the logs quiet"]
    either.merge(how)
    assert rules(either.text("main")) == [TABS, LOGS]


@pytest.mark.parametrize("how", ["merge", "squash"])
@pytest.mark.parametrize("delete", [False, True], ids=["kept", "deleted"])
@pytest.mark.parametrize("head", ["as merged", "moved on"])
async def test_a_sign_and_an_undo_that_miss_the_merge_go_into_the_next(team, how, delete, head):
    ann, bob = await team.developer("ann"), await team.developer("bob")
    await ann.approve(TABS)
    seen = team.prepare_merge(how)
    await ann.approve(LOGS)
    team.land_merge(delete=delete, head=seen if head == "as merged" else BRANCH)
    await bob.approve(TESTS)
    await ann.follow()
    assert "pull/2" in await ann.card(2)
    seen = team.prepare_merge(how)
    await ann.undo(1)
    team.land_merge(delete=delete, head=seen if head == "as merged" else BRANCH)
    await ann.follow()
    team.merge(how)
    assert rules(team.text("main")) == [LOGS, TESTS]


@pytest.mark.parametrize("how", ["merge", "squash"])
@pytest.mark.parametrize("delete", [False, True], ids=["kept", "deleted"])
async def test_an_undo_that_comes_just_after_its_sign_was_merged_holds(team, how, delete):
    ann = await team.developer()
    await ann.approve(TABS)
    await ann.approve(LOGS)
    seen = team.prepare_merge(how)
    await ann.undo(1)
    team.land_merge(delete=delete, head=seen)
    await ann.follow()
    assert ("pull/2" in await ann.card(1), rules(team.text())) == (True, [LOGS])


@pytest.mark.parametrize("how", ["merge", "squash"])
async def test_without_gh_a_sign_that_the_merge_left_out_is_offered_again(bare, how):
    ann = await bare.developer()
    await ann.approve(TABS)
    bare.prepare_merge(how)
    await ann.approve(LOGS)
    bare.land_merge(delete=True)
    await ann.follow()
    assert "merged without it, and is offered again as #3" in await ann.card(2)


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
@pytest.mark.parametrize("delete", [False, True], ids=["kept", "deleted"])
async def test_a_sign_that_a_reviewer_took_out_before_the_merge_stays_out(team, how, delete):
    ann = await team.developer()
    await ann.approve(TABS)
    await ann.approve(LOGS)
    logs = (await ann.proposal(2)).sign.id
    team.edit(BRANCH, lambda text: remove(text, logs))
    team.merge(how, delete=delete)
    await ann.follow()
    assert ("taken out in review" in await ann.card(2), len(team.requests)) == (True, 1)
    assert "Merged into main" in await ann.card(1)


@pytest.mark.parametrize("delete", [False, True], ids=["kept", "deleted"])
async def test_each_teammate_is_told_of_a_closing(team, delete):
    ann, bob = await team.developer("ann"), await team.developer("bob")
    await ann.approve(TABS)
    await bob.approve(LOGS)
    team.end("CLOSED", delete=delete)
    await ann.approve(TESTS)
    await bob.follow()
    assert ["was closed" in await each.card(1) for each in (ann, bob)] == [True, True]


async def test_without_gh_a_branch_that_was_begun_anew_counts_as_closed(bare):
    ann, bob = await bare.developer("ann"), await bare.developer("bob")
    await bob.approve(LOGS)
    bare.end("CLOSED", delete=True)
    await ann.approve(TESTS)
    await bob.follow()
    assert "was closed" in await bob.card(1)


async def test_a_sign_deleted_after_its_squash_does_not_come_back(either):
    ann = await either.developer()
    original = either.text("main")
    await ann.approve(TABS)
    either.merge("squash")
    either.edit("main", lambda _: original + "\n")
    await ann.approve(LOGS)
    assert (rules(either.text()), (await ann.proposal(1)).status) == ([LOGS], "retired")


@pytest.mark.parametrize("with_bob", [False, True])
async def test_the_branch_takes_in_a_change_on_main_that_would_conflict(either, with_bob):
    ann = await either.developer()
    await ann.approve(TABS)
    await (await either.developer("bob") if with_bob else ann).approve(LOGS)
    before = git(either.remote, "rev-parse", BRANCH)
    either.edit("main", at_the_end)
    await ann.follow()
    assert (before in git(either.remote, "rev-list", BRANCH)) == with_bob
    either.merge("squash" if with_bob else "rebase")
    assert (rules(either.text("main")), "Be brief." in either.text("main")) == ([TABS, LOGS], True)


async def test_a_reviewers_own_line_survives_a_change_on_main(team):
    ann = await team.developer()
    await ann.approve(TABS)
    team.edit(BRANCH, lambda text: text.replace("# App", "# The app"))
    team.edit("main", at_the_end)
    await ann.approve(LOGS)
    team.merge()
    assert all(part in team.text("main") for part in ("# The app", "Be brief.", TABS, LOGS))


async def test_a_remote_that_forbids_rewriting_still_gets_the_next_sign(either):
    git(either.remote, "config", "receive.denyNonFastForwards", "true")
    ann = await either.developer()
    await ann.approve(TABS)
    either.merge("squash")
    assert "In review" in await ann.approve(LOGS)
    either.merge("squash")
    assert rules(either.text("main")) == [TABS, LOGS]


async def test_a_push_that_comes_between_our_fetch_and_ours_is_kept(team):
    ann, bob = await team.developer("ann"), await team.developer("bob")
    await bob.approve(TESTS)
    waiting, go = team.folder / "waiting", team.folder / "go"
    wait = f"touch {waiting}; until [ -e {go} ]; do sleep 0.05; done"
    script(ann.root / ".git/hooks/commit-msg", wait)
    approving = asyncio.create_task(ann.approve(TABS))
    await until(waiting.exists)
    await bob.approve(LOGS)
    go.touch()
    assert "In review" in await approving
    assert (rules(team.text()), len(commits(team))) == ([TABS, LOGS, TESTS], 3)


async def test_two_who_approve_the_same_rule_make_one_sign(team):
    for name in ("ann", "bob"):
        assert "In review" in await (await team.developer(name)).approve(TABS)
    assert (rules(team.text()), len(commits(team))) == ([TABS], 1)
    ann, bob = await team.developer("ann"), await team.developer("bob")
    await bob.approve(LOGS)
    await bob.undo(1)
    await ann.follow()
    assert "taken out in review by bob" in await ann.card(1)


@pytest.mark.parametrize("is_merged", [False, True])
async def test_another_wording_that_was_approved_offline_is_kept_too(team, is_merged):
    ann, bob = await team.developer("ann"), await team.developer("bob")
    await verdicts.revise(bob.ctx, await bob.submit(TABS), wording={"solution": "Use tabs."})
    team.go_offline()
    await bob.approve(1)
    team.come_back()
    await ann.approve(TABS)
    if is_merged:
        team.merge()
    await apply(bob.ctx)
    assert ("other words" in await bob.card(1), rules(team.text())) == (True, [TABS, "Use tabs."])


async def test_a_hook_that_rewords_the_sign_makes_no_second_one(team):
    ann = await team.developer()
    script(ann.root / ".git/hooks/pre-commit", "sed -i s/Indent/Align/ CLAUDE.md; git add .")
    team.go_offline()
    await ann.approve(TABS)
    team.come_back()
    await apply(ann.ctx)
    assert rules(team.text()) == ["Align with tabs."]


async def test_an_undo_in_review_closes_an_empty_request(team):
    ann = await team.developer()
    await ann.approve(TABS)
    assert "Removed from CLAUDE.md" in await ann.undo(1)
    assert (team.text(), team.requests[0]["state"]) == (team.text("main"), "CLOSED")
    team.end("CLOSED")
    assert "pull/2" in await ann.approve((await verdicts.propose_again(ann.ctx, 1)).id)


async def test_an_undo_before_any_push_sends_nothing(team):
    ann = await team.developer()
    team.go_offline()
    await ann.approve(TABS)
    await ann.undo(1)
    team.come_back()
    await apply(ann.ctx)
    assert (git(team.remote, "branch"), team.requests) == ("* main", [])
    assert (await overview(ann.ctx)).problems == []


async def test_an_undo_made_offline_holds_though_the_sign_was_merged_meanwhile(either):
    ann = await either.developer()
    await ann.approve(TABS)
    either.go_offline()
    assert "not pushed yet" in await ann.undo(1)
    either.come_back()
    either.merge("squash")
    await apply(ann.ctx)
    either.merge("squash")
    await ann.follow()
    assert (rules(either.text("main")), "removal is merged" in await ann.card(1)) == ([], True)


async def test_a_closed_requests_signs_stay_out_of_the_next(team):
    ann = await team.developer()
    await ann.approve(TABS)
    team.end("CLOSED")
    assert (await ann.approve(LOGS)).endswith("pull/2")
    assert ("was closed" in await ann.card(1), rules(team.text())) == (True, [LOGS])


async def test_a_removal_that_is_closed_leaves_the_sign_in_force(team):
    ann = await team.developer()
    await ann.approve(TABS)
    team.merge()
    await ann.undo(1)
    team.end("CLOSED")
    await ann.follow()
    assert (await ann.proposal(1)).status == "applied"
    assert "removal was not merged" in await ann.card(1)


async def test_a_rewording_that_is_closed_leaves_the_old_sign_in_force(team):
    ann = await team.developer()
    await ann.approve(TABS)
    team.merge()
    await ann.approve((await verdicts.revise(ann.ctx, 1, wording={"solution": LOGS})).id)
    assert f"{LOGS} (This replaces: {TABS})" in await unmerged_rules(ann.ctx, str(ann.root))
    team.end("CLOSED")
    await ann.follow()
    assert [(await ann.proposal(number)).status for number in (1, 2)] == ["applied", "retired"]


async def test_a_request_that_is_reopened_brings_its_sign_back(team):
    ann = await team.developer()
    await ann.approve(TABS)
    for state, says in (("CLOSED", "was closed"), ("OPEN", "In review")):
        team.end(state)
        await ann.follow()
        assert says in await ann.card(1)


async def test_without_gh_a_deleted_branch_counts_as_closed(bare):
    ann = await bare.developer()
    git(ann.root, "config", f"url.{bare.remote}.insteadOf", "git@github.com:team/app.git")
    git(ann.root, "remote", "set-url", "origin", "git@github.com:team/app.git")
    assert (await ann.approve(TABS)).endswith(f"team/app/compare/main...{BRANCH}?expand=1")
    bare.end("CLOSED", delete=True)
    await ann.approve(LOGS)
    assert ("was closed" in await ann.card(1), rules(bare.text())) == (True, [LOGS])


async def test_a_gh_that_fails_is_said_and_retried(team):
    ann, gh = await team.developer(), team.folder / "bin/gh"
    program = gh.read_text()
    script(gh, "echo 'HTTP 502' >&2; exit 1")
    assert "gh failed: HTTP 502" in await ann.approve(TABS)
    gh.write_text(program)
    await apply(ann.ctx)
    assert (await ann.card(1)).endswith("pull/1")


async def test_a_request_closed_while_gh_fails_is_still_noticed(team):
    ann, gh = await team.developer(), team.folder / "bin/gh"
    program = gh.read_text()
    await ann.approve(TABS)
    team.end("CLOSED")
    team.edit("main", at_the_end)
    script(gh, "exit 1")
    await ann.approve(LOGS)
    gh.write_text(program)
    await apply(ann.ctx)
    assert ("was closed" in await ann.card(1), rules(team.text())) == (True, [LOGS])


async def test_being_offline_loses_no_sign_in_review_and_status_says_so(team):
    ann = await team.developer()
    await ann.approve(TABS)
    team.go_offline()
    await ann.follow()
    assert "In review" in await ann.card(1)
    assert "could not be reached" in str((await overview(ann.ctx)).problems)


async def test_a_named_base_has_a_branch_of_its_own(team):
    git(team.remote, "branch", "develop", "main")
    team.edit("develop", at_the_end)
    await (await team.developer("ann", branch="develop")).approve(TABS)
    await (await team.developer("bob", branch="main")).approve(LOGS)
    assert "Be brief." in team.text(f"{BRANCH}-develop")
    assert (rules(team.text(f"{BRANCH}-develop")), rules(team.text())) == ([TABS], [LOGS])
    assert "has no branch typo" in await (await team.developer("cy", branch="typo")).approve(TABS)


async def test_nothing_else_is_pushed(team):
    ann = await team.developer()
    git(ann.root, "commit", "--allow-empty", "-m", "Unpushed")
    git(ann.root, "tag", "-a", "v1", "-m", "v1", "HEAD~1")
    git(ann.root, "config", "push.followTags", "true")
    git(ann.root, "config", "remote.origin.push", "refs/heads/*:refs/heads/mine/*")
    await ann.approve(TABS)
    refs = git(team.remote, "for-each-ref", "--format=%(refname:short)").split()
    assert (refs, len(commits(team))) == (["main", BRANCH], 1)


async def test_a_persons_work_on_our_branch_is_neither_pushed_nor_dropped(team):
    ann = await team.developer()
    await ann.approve(TABS)
    git(ann.root, "switch", BRANCH)
    git(ann.root, "commit", "--allow-empty", "-m", "Mine")
    assert "is checked out" in await ann.approve(LOGS)
    git(ann.root, "switch", "main")
    assert "a commit of yours" in (await apply(ann.ctx))[0].blocked_reason
    git(ann.root, "push", "origin", BRANCH)
    await apply(ann.ctx)
    assert ("ann: Mine" in commits(team), rules(team.text())) == (True, [TABS, LOGS])


async def test_commits_are_signed_or_not_made(team):
    ann, key = await team.developer(), team.folder / "key"
    for setting in ("commit.gpgSign true", "gpg.format ssh", f"user.signingKey {key}"):
        git(ann.root, "config", *setting.split())
    assert "could not sign" in await ann.approve(TABS)
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key], check=True)
    await apply(ann.ctx)
    team.edit("main", at_the_end)
    await ann.follow()
    assert "Be brief." in team.text()
    assert "BEGIN SSH SIGNATURE" in git(team.remote, "cat-file", "commit", BRANCH)


async def test_husky_style_hooks_run_with_the_tools_and_outside_the_checkout(team):
    ann, log = await team.developer(commit_message="Add {title}"), team.folder / "log"
    git(ann.root, "config", "core.hooksPath", ".husky/_")
    script(
        ann.root / "node_modules/.bin/lint", "grep -q '^docs: ' $1 || { echo Bad type; exit 1; }"
    )
    script(ann.root / ".husky/_/commit-msg", 'node_modules/.bin/lint "$1"')
    report = f"echo $0 $(git branch --show-current) $(git diff --cached --name-only) >> {log}"
    script(ann.root / ".husky/_/pre-commit", f"{report}; echo 1 > stamp; git add stamp")
    script(ann.root / ".husky/_/pre-push", f"{report}; touch pushed")
    before = ann.state(), git(ann.root, "status", "--short")
    assert "the commit-msg hook refused: Bad type" in await ann.approve(TABS)
    ann = await team.developer()
    await apply(ann.ctx)
    assert (ann.state(), git(ann.root, "status", "--short")) == before
    assert git(team.remote, "diff", "--name-only", "main", BRANCH) == "CLAUDE.md"
    assert [line.rpartition("/_/")[2] for line in log.read_text().splitlines()[1:]] == [
        f"pre-commit {BRANCH} CLAUDE.md",
        f"pre-push {BRANCH}",
    ]


@pytest.mark.parametrize(
    ("hook", "says"),
    [
        ("git show HEAD:CLAUDE.md > CLAUDE.md; git add CLAUDE.md", "a git hook regenerates"),
        ("grep -q '^# APP' CLAUDE.md || { sed -i 's/^# App/# APP/' CLAUDE.md; exit 1; }", "review"),
    ],
)
async def test_a_hook_may_format_the_file_but_not_drop_the_sign(team, hook, says):
    ann = await team.developer()
    script(ann.root / ".git/hooks/pre-commit", hook)
    assert says in await ann.approve(TABS)


async def test_hooks_are_not_run_on_code_that_someone_pushed_to_the_branch(team):
    ann = await team.developer()
    await ann.approve(TABS)
    team.edit(BRANCH, lambda _: f"touch {team.folder}/ran\n", "lint.sh")
    script(ann.root / ".git/hooks/pre-commit", "sh lint.sh")
    assert "also changes lint.sh" in await ann.approve(LOGS)
    assert not (team.folder / "ran").exists()


async def test_a_checkout_that_a_crash_left_is_cleared(team):
    ann = await team.developer()
    await ann.approve(TABS)
    git(ann.root, "worktree", "add", ann.ctx.folder / "checkout-1", BRANCH)
    assert "In review" in await ann.approve(LOGS)


async def test_a_file_that_became_a_link_on_main_is_followed(team):
    ann = await team.developer()
    git(team.reviewer, "mv", "CLAUDE.md", "AGENTS.md")
    (team.reviewer / "CLAUDE.md").symlink_to("AGENTS.md")
    git(team.reviewer, "add", ".")
    git(team.reviewer, "commit", "-m", "Link")
    git(team.remote, "fetch", team.reviewer, "main:main")
    await ann.approve(TABS)
    await ann.follow()
    assert (team.text(), (await ann.proposal(1)).file) == ("AGENTS.md", "AGENTS.md")
    assert "In review" in await ann.card(1)


async def test_a_new_file_comes_and_goes_with_its_sign(team):
    ann = await team.developer()
    (ann.root / "db").mkdir()
    await ann.approve(TABS, target="db/CLAUDE.md")
    team.merge()
    await ann.undo(1)
    assert git(team.remote, "ls-tree", "--name-only", BRANCH) == "CLAUDE.md"


async def test_a_personal_file_is_written_in_place(team):
    ann = await team.developer()
    await ann.approve(TABS, target="CLAUDE.local.md")
    assert (TABS in (ann.root / "CLAUDE.local.md").read_text(), team.requests) == (True, [])


async def test_a_shallow_clone_of_one_branch_delivers(team):
    team.edit("main", at_the_end)
    await (await team.developer("bob")).approve(LOGS)
    identity = ("-c", "user.name=ann", "-c", "user.email=ann@example.org")
    git(team.folder, "clone", "--depth=1", *identity, f"file://{team.remote}", "ann")
    assert "In review" in await (await team.developer()).approve(TABS)
    assert rules(team.text()) == [TABS, LOGS]


async def test_a_sign_on_a_deleted_local_branch_is_offered_again(team):
    ann = await team.developer(deliver="branch")
    await ann.approve(TABS)
    git(ann.root, "branch", "-D", BRANCH)
    await ann.follow()
    assert "offered again as #2" in await ann.card(1)


async def test_a_branch_that_the_user_merged_locally_is_not_lost(team):
    ann = await team.developer(deliver="branch")
    await ann.approve(TABS)
    git(ann.root, "merge", BRANCH)
    git(ann.root, "branch", "-D", BRANCH)
    await ann.follow()
    assert (await ann.proposal(1)).status == "applied"
    await ann.undo(1)
    assert TABS not in (ann.root / "CLAUDE.md").read_text()


async def test_a_branch_needs_no_remote(team):
    ann = await team.developer(deliver="branch")
    git(ann.root, "remote", "remove", "origin")
    await ann.approve(TABS)
    git(ann.root, "merge", BRANCH)
    await ann.follow()
    assert "Merged into main" in await ann.card(1)
    assert "has no remote" in await (await team.developer()).approve(LOGS)


async def test_changing_the_setting_carries_each_sign_on(team):
    await (await team.developer(deliver="commit")).approve(TABS)
    await (await team.developer(deliver="branch")).approve(LOGS)
    ann = await team.developer(deliver="pr")
    await ann.follow()
    assert ("In review" in await ann.card(2), rules(team.text())) == (True, [LOGS])
    assert "committed on main" in await ann.undo(1)
    team.merge()
    ann = await team.developer(deliver="commit")
    await ann.follow()
    await watch_signs(ann.ctx)
    assert "Merged into main" in await ann.card(2)
    assert "pull first" in await ann.undo(2)


@pytest.mark.parametrize("order", ["lesson first", "sign first", "no lesson", "no delivery"])
async def test_a_teammates_sign_gets_a_track_record(team, order):
    ann = await team.developer()
    bob = await team.developer("bob", **{"deliver": "commit"} if order == "no delivery" else {})
    work(ann.root, failed_wrapper(), sessions=3)
    await scan(ann.ctx)
    await ann.approve(1)
    assert "Failed in 3 of 3 sessions." in team.requests[0]["body"]
    assert "unrecognized" not in team.requests[0]["body"]
    team.merge()
    failures = 1 if order == "no lesson" else 3
    files = work(bob.root, failed_wrapper(), sessions=failures)
    if order == "lesson first":
        await scan(bob.ctx, files)
    await bob.follow()
    git(bob.root, "pull")
    bob.ctx.now.skip(hours=1)
    later = bob.ctx.now() - timedelta(minutes=30)
    files += work(bob.root, [ran("pnpm run test", "all good")], sessions=2, at=later)
    await scan(bob.ctx, files)
    await catch_up(bob.ctx, None)
    [sign] = await proposals.having(bob.ctx.store.read)
    record = await track_record_of(bob.ctx.store.read, sign)
    assert (sign.decided_by, record.failed_before, record.held) == ("a teammate", failures, 2)


async def test_the_card_follows_its_sign_in_the_daemon(team, telegram):
    ann = await team.developer()
    work(ann.root, failed_wrapper(), sessions=3)
    async with daemon(telegram.config(), signs={"deliver": "pr"}):
        card = await until(lambda: telegram.messages and telegram.messages[0])
        assert f"CLAUDE.md on {BRANCH}" in card.text
        telegram.tap(card, "Approve")
        await until(lambda: "In review: https://" in card.text)
        team.end("CLOSED")
        told = await until(lambda: telegram.messages[1:] and telegram.messages[1])
        assert "its pull request was closed" in told.text
        telegram.type("/again_1")
        again = await until(lambda: next((m for m in telegram.cards if m.number == 2), None))
        telegram.tap(again, "Approve")
        await until(lambda: "pull/2" in again.text)
        team.merge("rebase", delete=True)
        await until(lambda: "Merged into main" in again.text)


@pytest.mark.parametrize("seed", range(4))
async def test_a_busy_team_loses_no_sign_and_meets_no_conflict(either, seed):
    """At random: approve, undo, approve offline, edit main, drop a sign in review, and merge."""
    chance, team = random.Random(seed), either
    layouts = {"ann": "section", "bob": "bullet", "cy": "bullet"}
    people = [await team.developer(name, layout=layout) for name, layout in layouts.items()]
    wanted = {}

    async def merge():
        for person in people:
            await apply(person.ctx)
            await person.follow()
        has_branch = git(team.remote, "branch", "--list", BRANCH)
        if has_branch and rules(team.text("main")) != sorted(wanted):
            team.merge(chance.choice(["merge", "squash"]), delete=chance.random() < 0.5)
        assert rules(team.text("main")) == sorted(wanted)

    for step in range(25):
        person, rule = chance.choice(people), f"Follow rule number {step:02}."
        action = chance.choice(["approve", "approve", "offline", "undo", "main", "drop", "merge"])
        if action in ("approve", "offline"):
            wanted[rule] = person, await person.submit(rule)
            if action == "offline":
                team.go_offline()
            await person.approve(wanted[rule][1])
            if action == "offline":
                team.come_back()
        elif action == "undo" and wanted:
            person, number = wanted.pop(chance.choice(sorted(wanted)))
            await person.undo(number)
        elif action == "main":
            added = chance.choice([f"\n## Part {step}\n\nWords.\n", f"- Bullet {step}.\n"])
            team.edit("main", lambda text, added=added: text + added)
        elif action == "drop" and git(team.remote, "branch", "--list", BRANCH):
            in_review = marked_signs(team.text()).items() - marked_signs(team.text("main")).items()
            for sign_id, sign in sorted(in_review)[:1]:
                if wanted.pop(sign.solution, None):
                    team.edit(BRANCH, lambda text, sign_id=sign_id: remove(text, sign_id))
        elif action == "merge":
            await merge()
    await merge()


if __name__ == "__main__":
    sys.exit(pytest.main([__file__, "-p", "tests.conftest", *sys.argv[1:]]))
