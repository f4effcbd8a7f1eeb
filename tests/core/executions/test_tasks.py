import pytest

from signkeeper.core.agents.sessions import read
from signkeeper.core.domain.session import Action
from signkeeper.core.executions.tasks import tasks_of
from tests.support.api import event
from tests.support.sessions import ROOT, call, ran
from tests.support.transcripts import write_lines

FAILED, RETRIED = event("task.failed", error="boom"), event("task.retried")
PASSED, ENDED = event("task.completed"), event("execution.completed", task=None)


@pytest.mark.parametrize(
    ("failed", "later", "retried"),
    [
        ("mill test", "mill test | tail -5", True),
        ("mill test", "wrap mill test", True),
        ("mill check --colour", "mill check --color", True),
        ("git status", "git diff", False),
        ("cd packages/checkout/server && mill", "cd packages/checkout/server && ls", False),
    ],
)
def test_in_a_session_a_retry_is_a_similar_call_that_works(failed, later, retried):
    assert tasks_of([ran(failed, "no", code=1), ran(later)], ROOT)[0].retried is retried


@pytest.mark.parametrize(
    ("action", "later", "retried"),
    [
        (Action.READ, "config/lint.yaml", True),
        (Action.READ, "docs/other.yml", False),
        (Action.EDIT, "docs/lint.yml", True),
        (Action.EDIT, "config/lint.yml", False),
    ],
)
def test_a_read_is_retried_on_a_file_of_the_same_name_and_an_edit_on_the_same_file(
    action, later, retried
):
    calls = [
        call(action, "tool", path="docs/lint.yml", failed=True),
        call(action, "tool", path=later),
    ]
    assert tasks_of(calls, ROOT)[0].retried is retried


@pytest.mark.parametrize(
    ("events", "outcome", "retried", "errors"),
    [
        pytest.param([PASSED], "ok", False, 0, id="passed"),
        pytest.param([FAILED, FAILED, ENDED], "failed", False, 1, id="the same line twice"),
        pytest.param([FAILED, FAILED | {"attempt": 2}], "failed", True, 2, id="two attempts"),
        pytest.param([FAILED, RETRIED], "unknown", True, 1, id="the retry still runs"),
        pytest.param([FAILED, RETRIED, PASSED], "ok", True, 1, id="the retry passed"),
        pytest.param([FAILED, RETRIED, ENDED], "ok", True, 1, id="it never failed again"),
        pytest.param(
            [FAILED, RETRIED, ENDED | {"status": "failed"}], "unknown", True, 1, id="a bad end"
        ),
        pytest.param([FAILED, RETRIED | {"success": True}], "ok", True, 1, id="it says so"),
        pytest.param([FAILED, RETRIED | {"success": False}, ENDED], "failed", True, 1, id="no"),
        pytest.param([RETRIED | {"error": "boom"}, ENDED], "ok", True, 1, id="only a retry"),
    ],
)
def test_a_build_task_ends_as_its_last_attempt(tmp_path, events, outcome, retried, errors):
    [task] = tasks_of(read(write_lines(tmp_path / "log.jsonl", events)).calls, "")
    assert (task.id, task.outcome, task.retried) == ("T1", outcome, retried)
    assert len(task.failures) == errors
