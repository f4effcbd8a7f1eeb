"""Checkouts that do not show what git holds: sparse, without links, or with reftable."""

import subprocess
from functools import partial

import pytest

from signkeeper.core.audit.documents import read_documents
from signkeeper.core.audit.stale import stale_lines
from signkeeper.core.audit.tree import Tree
from signkeeper.core.domain.errors import UserError
from signkeeper.core.domain.project import Project
from signkeeper.core.instructions import repository, targets
from signkeeper.core.instructions.changes import Change, write_and_commit
from signkeeper.core.learn.auditing import audit_and_offer
from signkeeper.core.review.card import card_for
from tests.support.git import git
from tests.support.signs import lay_out, sign
from tests.support.team import BRANCH, Team, script

COMMIT = "git add -A; git commit -m More"
NO_LINKS = "git config core.symlinks false; find * -type l -delete; git checkout ."


def shell(folder, *lines):
    subprocess.run(["sh", "-ec", ";".join(lines)], cwd=folder, capture_output=True, check=True)


def test_a_new_file_hides_none_that_a_sparse_checkout_leaves_out(repo):
    shell(repo, "mkdir api; git mv CLAUDE.md api/AGENTS.md", COMMIT, "git sparse-checkout set web")
    with pytest.raises(UserError, match=r"from loading .*api/AGENTS\.md"):
        targets.resolve_for_adding(repo, "CLAUDE.md")
    assert targets.choose(repo, "", ["claude"]).path == repo / "AGENTS.md"
    shell(repo, "git sparse-checkout disable; rm api/AGENTS.md")
    assert targets.choose(repo, "", ["claude"]).path == repo / "CLAUDE.md"


def test_a_new_file_outside_the_sparse_patterns_is_committed_and_undone(repo):
    shell(repo, "git mv CLAUDE.md code", COMMIT, "git sparse-checkout set --no-cone /code")
    for change in (Change(add=sign()), Change(remove="a1")):
        result = write_and_commit(repo, repo / "CLAUDE.md", [change], commit=True, message="Sign")
        assert (result.reason, result.commit) == ("", git(repo, "rev-parse", "HEAD"))
    assert (git(repo, "status", "--short"), git(repo, "ls-files")) == ("", "code")


@pytest.mark.parametrize("damage", ["", "\n\n## Signs\n"])
def test_a_sign_can_go_where_a_link_that_is_a_plain_file_leads(repo, damage):
    link = repo / ".claude/CLAUDE.md"
    move = "mkdir docs .claude; git mv CLAUDE.md docs/a.md"
    shell(repo, move, f"ln -s ../docs/a.md {link}", COMMIT, "git config core.symlinks false")
    link.unlink()
    link.write_text(f"../docs/a.md{damage}")
    shell(repo, "git commit --allow-empty -am Damage")
    add = partial(write_and_commit, changes=[Change(add=sign())], commit=True, message="Sign")
    with pytest.raises(UserError, match=r"Put the sign in docs/a\.md,"):
        add(repo, link)
    assert add(repo, repo / "docs/a.md").commit
    assert git(repo, "diff", "--name-only", "HEAD^") == "docs/a.md"


def test_the_audit_calls_nothing_stale_that_it_cannot_see(repo):
    lines = "- Read `docs/guide.md`.\n- Run `npm run seed`.\n- Read `src/lost.py`.\n"
    scripts = '{"scripts": {"%s": "true"}}'
    lay_out(repo, {"AGENTS.md": lines, "CLAUDE.md": "", "package.json": scripts % "test"})
    lay_out(repo, {"api/package.json": scripts % "seed", "site/intro.md": "Hello.\n"})
    links = "echo Hello > site/guide.md; ln -s site docs; ln -sf AGENTS.md CLAUDE.md"
    shell(repo, "mkdir docs; touch docs/guide.md", COMMIT, "rm -r docs", links, COMMIT)
    shell(repo, NO_LINKS, "git sparse-checkout set web")
    documents, _ = read_documents(Project(1, repo), ["claude", "codex"])
    assert [document.name for document in documents] == ["AGENTS.md"]
    assert [finding.line for finding in stale_lines(documents, Tree(repo))] == [2]


async def test_delivery_follows_a_link_and_runs_a_formatter_whatever_the_checkout_shows(
    repo, tmp_path
):
    shell(repo, "mkdir docs; git mv CLAUDE.md docs/a.md; ln -s docs/a.md CLAUDE.md", COMMIT)
    async with Team(repo, tmp_path) as team:
        ann = await team.developer(deliver="branch")
        shell(ann.root, NO_LINKS, "git sparse-checkout set web")
        script(
            ann.root / ".git/hooks/pre-commit", "grep -q Tidy docs/a.md || ! echo Tidy >>docs/a.md"
        )
        before = ann.state()
        number = await ann.submit("Indent with tabs.")
        assert (await card_for(ann.ctx, number)).obstacle == ""
        assert f"Committed on {BRANCH}" in await ann.approve(number)
        assert git(ann.root, "diff", "--name-only", "main", BRANCH) == "docs/a.md"
        assert git(ann.root, "show", f"{BRANCH}:docs/a.md").endswith("Tidy")
        assert ann.state() == before


def test_branches_are_read_from_reftable(repo, tmp_path):
    bare = tmp_path / "app.git"
    git(repo, "branch", "-m", "stable")
    git(repo, "clone", "--bare", "--ref-format=reftable", ".", bare, check=False)
    if not bare.exists():
        pytest.skip("needs git 2.45")
    git(bare, "worktree", "add", "-b", "fix/login", tmp_path / "a")
    git(bare, "worktree", "add", tmp_path / "b", "stable")
    assert repository.main_checkout(tmp_path / "a") == tmp_path / "b"
    assert repository.side_branches(tmp_path / "b") == {"fix/login"}


async def test_a_correction_is_delivered_from_a_reftable_clone_without_links(repo, tmp_path):
    lay_out(repo, {"AGENTS.md": "# App\n\n- Be kind.\n- Seed with `scripts/seed.sh`.\n"})
    shell(repo, "ln -sf AGENTS.md CLAUDE.md", COMMIT)
    async with Team(repo, tmp_path) as team:
        ann = await team.developer(deliver="branch")
        git(ann.root, "refs", "migrate", "--ref-format=reftable", check=False)  # From git 2.46.
        shell(ann.root, NO_LINKS, "git sparse-checkout set --no-cone '/*.md'")
        _, [offer] = await audit_and_offer(ann.ctx, ann.root)
        assert f"Committed on {BRANCH}" in await ann.approve(offer.proposals[0].id)
        assert git(ann.root, "diff", "--numstat", "main", BRANCH) == "0\t1\tAGENTS.md"
        assert git(ann.root, "status", "--short") == ""


async def test_delivery_reaches_a_file_that_a_sparse_checkout_leaves_out(repo, tmp_path):
    async with Team(repo, tmp_path) as team:
        ann = await team.developer(deliver="branch")
        git(ann.root, "sparse-checkout", "set", "--no-cone", "/src")
        number = await ann.submit("Indent with tabs.")
        assert (await card_for(ann.ctx, number)).obstacle == ""
        assert f"Committed on {BRANCH}" in await ann.approve(number)
        assert git(ann.root, "show", f"{BRANCH}:CLAUDE.md").startswith(team.text("main"))
        assert not (ann.root / "CLAUDE.md").exists()
