from functools import partial

import pytest

from signkeeper.core.domain.session import Action
from tests.support.commands import assert_teaches, exits_0, fails, lessons, misses, reads
from tests.support.sessions import ROOT, call, edited

ENDING = [misses("lint.yml"), reads("lint.yaml")]


@pytest.mark.parametrize(
    ("story", "right", "wrong"),
    [
        (ENDING, "`lint.yaml`", "`lint.yml`"),
        ([misses("src/cart.py"), reads("src/shop/cart.py")], "`src/shop/cart.py`", "`src/cart.py`"),
        (
            [fails("cat mise.yml", "cat: mise.yml: No such file"), exits_0("sed -n 1p mise.toml")],
            "`mise.toml`",
            "`mise.yml`",
        ),
    ],
)
def test_a_path_that_is_missed_again_and_again(story, right, wrong):
    assert_teaches(story, f"Use {right}", wrong)


def test_a_neighbour_with_another_name_is_listed_but_gets_no_card():
    (found,) = lessons(*[[misses("log/logging.go"), reads("log/logger.go")]] * 3)
    assert "`log/logger.go`" in found.rule
    assert not found.proven


def test_files_that_are_sought_in_one_folder_are_one_lesson():
    stories = ([misses(f"cli/cmd/{n}.go"), reads(f"cli/{n}.go")] for n in ("add", "list", "undo"))
    (found,) = lessons(*stories)
    assert "no `cli/cmd/` folder" in found.rule
    assert found.key == "path:folder:cli/cmd"


@pytest.mark.parametrize("since", [reads("lint.yml"), misses("lint.yaml")], ids=["made", "gone"])
def test_a_stale_path_is_no_lesson(since):
    assert lessons(ENDING, ENDING, ENDING, [since]) == []


def test_a_file_that_has_since_moved_is_no_lesson():
    story = [misses("old/cart.js"), reads("old/cart.ts")]
    assert lessons(story, story, story, [reads("new/cart.ts")]) == []


@pytest.mark.parametrize(
    "story",
    [
        [misses("src/cart.py")],
        [misses("src/cart.py"), reads("docs/guide.md")],
        [misses("src/cart_test.py"), reads("src/cart.py")],
        [misses(".env.local"), reads(".env.example")],
        [misses("lint.yml", thread="explorer"), reads("lint.yaml", thread="explorer")],
    ],
)
def test_a_miss_without_a_sure_answer_is_no_lesson(story):
    assert lessons(story, story, story) == []


def test_edits_that_miscount_tabs_are_a_lesson_only_where_that_is_common():
    fields = {"path": f"{ROOT}/a.go", "before": "\tx()", "output": "String to replace not found"}
    good = partial(edited, "a.go", "\n\t\tx()")
    story = [partial(call, Action.EDIT, "Edit", failed=True, **fields), good]
    assert_teaches(story, "tabs")
    assert lessons(story, story, story, *[[good]] * 30) == []
