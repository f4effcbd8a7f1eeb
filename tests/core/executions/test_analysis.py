import json

import pytest

from signkeeper.core.agents.sessions import read
from tests.support.api import DATE_FIX, date_failure, event
from tests.support.running import cli, failed_wrapper, work
from tests.support.sessions import ROOT, edited, ran
from tests.support.transcripts import write_claude, write_codex, write_lines

TRACE = (
    'Traceback (most recent call last):\n  File "cart.py", line 3, in total\n'
    "ModuleNotFoundError: No module named 'prices'"
)


def analyzed(*words):
    return json.loads(cli("analyze", *words, "--json").stdout)


def counts(analysis):
    return [analysis[f"{name}Tasks"] for name in ("total", "successful", "failed", "retried")]


@pytest.mark.parametrize("write", [write_claude, write_codex])
def test_a_session_gives_its_tasks_errors_stack_traces_and_changed_files(repo, write):
    steps = [
        ran("python cart.py", f"loading\n{TRACE}", code=1),
        edited("src/cart.py"),
        ran("python cart.py", "fine"),
        ran("mill deploy", "mill: permission denied", code=1),
    ]
    [file] = work(repo, steps, write=write)
    analysis = analyzed(read(file).id)["analysis"]
    assert counts(analysis) == [4, 2, 2, 1]
    errors = [(error["category"], error["stackTrace"]) for error in analysis["errors"]]
    assert errors == [("import", TRACE), ("permission", "")]
    assert analysis["filesChanged"] == ["src/cart.py"]
    assert [task["filesChanged"] for task in analysis["tasks"]] == [[], ["src/cart.py"], [], []]
    assert analyzed(file)["analysis"] == analysis
    shown = cli("analyze", file).stdout
    assert "4 tasks: 2 passed, 2 failed, 1 retried." in shown and "  src/cart.py" in shown


def test_analyzing_again_changes_nothing(repo):
    work(repo, failed_wrapper(), 2)
    cli("extract")
    [file] = work(repo, failed_wrapper())
    first, second = analyzed(file), analyzed(file)
    [gotcha] = first["analysis"]["extractedGotchas"]
    assert first["updatedEntries"] == [gotcha["knowledgeEntryId"]]
    assert second == first | {"updatedEntries": []}
    [entry] = json.loads(cli("knowledge", "--type", "gotcha", "--json").stdout)["entries"]
    assert entry["occurrences"] == 3


@pytest.mark.parametrize(
    "record",
    [
        event("task.failed", 7, 1, cwd=ROOT, filePath="a.ts", error="TypeError: x", stack="  at y"),
        {
            "event": "task.failed",
            "cwd": ROOT,
            "payload": {"execution_id": "7", "task_id": "1", "file": "a.ts", "type": "code"}
            | {"errorMessage": "TypeError: x", "stackTrace": "TypeError: x\n  at y"},
        },
        {
            "type": "task.failed",
            "data": {"executionId": "7", "taskId": "1", "cwd": ROOT, "path": "a.ts"}
            | {"action": "update", "command": None}
            | {"error": {"name": "TypeError", "message": "x", "stack": "  at y"}},
        },
    ],
)
def test_the_usual_spellings_give_the_same_call(tmp_path, record):
    session = read(write_lines(tmp_path / "log.jsonl", [record]))
    [call] = session.calls
    assert (session.id, session.agent, session.cwd) == ("7", "other", ROOT)
    assert (call.action, call.path, call.output) == ("edit", "a.ts", "TypeError: x\n  at y")


def test_a_build_log_is_analyzed_past_its_bad_lines_and_then_known_by_its_id(repo, tmp_path):
    records = [
        {"type": "execution.started", "cwd": str(repo)},
        date_failure(repo) | {"cwd": None},
        ["no", "event"],
        event("task.failed", task=None),
        event("task.retried", status="success"),
        event("task.completed", task="T2", files=[f"{repo}/a.ts", "b.ts"]),
    ]
    log = write_lines(tmp_path / "log.jsonl", records)
    log.write_text(log.read_text() + "{torn\n")
    found = analyzed(log)
    analysis = found["analysis"]
    assert (counts(analysis), analysis["malformedLines"]) == ([2, 2, 0, 1], 3)
    changed = [task["filesChanged"] for task in analysis["tasks"]]
    assert changed == [["db/002_orders.sql"], ["a.ts", "b.ts"]]
    assert [entry["content"] for entry in found["newGotchas"]] == [DATE_FIX]
    assert analyzed("build-1")["analysis"] == analysis


def test_the_commands_of_a_build_agent_are_mined_like_any_others(repo, tmp_path):
    failing, working = failed_wrapper()
    for name in ("a", "b", "c"):
        records = [
            event(
                "task.failed", name, cwd=str(repo), command=failing.command, error=failing.output
            ),
            event("task.retried", name, command=working.command, success=True),
        ]
        analysis = analyzed(write_lines(tmp_path / f"{name}.jsonl", records))["analysis"]
    [gotcha] = analysis["extractedGotchas"]
    assert "`wrap" in gotcha["fix"]


def test_a_log_from_another_machine_is_reported_on_and_can_be_given_a_project(repo, tmp_path):
    log = write_lines(tmp_path / "log.jsonl", [date_failure("/elsewhere/app")])
    assert "Nothing was learned, because its folder is not" in cli("analyze", log).stdout
    assert len(analyzed(log, "--project", repo)["newGotchas"]) == 1


def test_what_is_not_one_execution_is_a_clear_error(repo, tmp_path):
    files = work(repo, failed_wrapper(), 2)
    other = write_lines(tmp_path / "other.jsonl", [{"hello": 1}])
    for source, said in [
        ("unknown-id", "no execution or session"),
        ("x" * 5000, "no execution or session"),
        (other, "no session and no build log"),
        (files[0].parent, "2 sessions"),
    ]:
        assert said in cli("analyze", source, code=1).stderr
