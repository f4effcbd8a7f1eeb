"""Which file a drafted sign goes to."""

import pytest
from pydantic import ValidationError

from signkeeper.core.config.schema import SignSettings
from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.signs import list_signs
from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.review.card import card_for
from signkeeper.core.review.submit import Entry, submit
from tests.support.git import git, new_commits
from tests.support.running import context, failed_wrapper, work
from tests.support.signs import lay_out

RULES = ".claude/rules/signs.md"
TABS = Entry(title="Tabs", problem="Mixed.", solution="Indent with tabs.")


async def test_a_project_names_its_file_for_signs(repo):
    work(repo, failed_wrapper(), sessions=3)
    async with context(project={repo.name: {"file": RULES}}) as ctx:
        await scan(ctx)
        card = await card_for(ctx, 1)
        assert (card.target.scope, card.target.unseen_by, card.obstacle) == ("project", (), "")
        assert card.choices[0].path == repo / RULES
        await verdicts.approve(ctx, 1, by="me")
        await apply(ctx)
        assert git(repo, "show", "--name-only", "--format=") == RULES
        (repo / RULES).write_text((repo / RULES).read_text() + "\n### Mine\nBy hand.\n")
        assert [listed.path for listed in await list_signs(ctx, repo)] == [repo / RULES] * 2
        git(repo, "checkout", ".")
        await verdicts.undo(ctx, 1, by="me")
        await apply(ctx)
    assert not (repo / RULES).exists()
    assert new_commits(repo) == 2


@pytest.mark.parametrize(
    ("name", "files", "unseen_by", "obstacle"),
    [
        ("docs/agents.md", {"CLAUDE.md": "@docs/agents.md\n"}, (), ""),
        (RULES, {RULES: "---\npaths:\n  - db/**\n---\n"}, ("claude",), ""),
        ("README.md", {"README.md": "# App\n"}, ("claude",), "README.md is not an instruction"),
    ],
)
async def test_the_card_says_if_the_named_file_is_not_loaded(
    repo, name, files, unseen_by, obstacle
):
    lay_out(repo, files)
    async with context(signs={"file": name}) as ctx:
        proposal, _ = await submit(ctx, repo, TABS)
        card = await card_for(ctx, proposal.id)
    assert (proposal.file, card.target.unseen_by) == (name, unseen_by)
    assert not proposal.lesson.finding.folder
    assert obstacle in card.obstacle
    assert bool(obstacle) == bool(card.obstacle)


@pytest.mark.parametrize("name", ["../CLAUDE.md", "/etc/a.md", "~/a.md", "Makefile", "a\n.md"])
def test_the_named_file_is_markdown_in_the_project(name):
    with pytest.raises(ValidationError, match="Markdown file in the project"):
        SignSettings(file=name)
