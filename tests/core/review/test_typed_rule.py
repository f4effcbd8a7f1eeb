"""Which project and file a typed rule is for."""

from pathlib import Path

import pytest

from signkeeper.core.domain.project import Project
from signkeeper.core.review.typed_rule import doubtful_prefix, read_rule

PROJECTS = [Project(1, Path("/code/shop")), Project(2, Path("/code/blog"))]


@pytest.mark.parametrize(
    ("text", "rule", "projects", "scope"),
    [
        ("Use tabs.", "Use tabs.", [1, 2], None),
        ("Shop: Use tabs.", "Use tabs.", [1], None),
        ("global: Use tabs.", "Use tabs.", [1, 2], "global"),
        ("for all projects: Use tabs.", "Use tabs.", [1, 2], "global"),
        ("--global Use tabs.", "Use tabs.", [1, 2], "global"),
        ("blog: personal: Use tabs.", "Use tabs.", [2], "personal"),
        ("blog personal: Use tabs.", "Use tabs.", [2], "personal"),
        ("shop: Tests: keep them fast.", "Tests: keep them fast.", [1], None),
        ("Run `lint:fix` first.", "Run `lint:fix` first.", [1, 2], None),
    ],
)
def test_prefixes_are_taken_off_the_rule(text, rule, projects, scope):
    read = read_rule(text, PROJECTS)
    assert (read.text, [project.id for project in read.projects], read.scope) == (
        rule,
        projects,
        scope,
    )
    assert doubtful_prefix(text, PROJECTS) is None


@pytest.mark.parametrize(
    ("text", "guess"),
    [("shpo: Use tabs.", "shop"), ("blog Use tabs.", "blog"), ("Tests: keep them fast.", "")],
)
def test_a_first_word_that_may_be_a_prefix_is_doubted(text, guess):
    assert doubtful_prefix(text, PROJECTS).guess == guess
