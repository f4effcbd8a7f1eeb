import json
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml

from tests.support.examples import blocks, run_lines
from tests.support.running import bad_flag, cli, failed_wrapper, work
from tests.support.transcripts import write_claude, write_lines

CAPTURES = Path("captures")


@pytest.fixture(autouse=True)
def in_project(repo, monkeypatch):
    monkeypatch.chdir(repo)


def capture(name, folder, steps):
    """As `--output-format stream-json` prints a session."""
    records = [{"type": "system", "subtype": "init", "cwd": str(folder)}]
    for position, step in enumerate(steps):
        ref = f"{name}-{position}"
        use = {"type": "tool_use", "id": ref, "name": "Bash", "input": {"command": step.command}}
        failed = bool(step.exit_code)
        output = f"Exit code {step.exit_code}\n" * failed + step.output
        result = {"type": "tool_result", "tool_use_id": ref, "is_error": failed, "content": output}
        records.append({"type": "assistant", "message": {"content": [use]}})
        records.append({"type": "user", "message": {"content": [result]}})
    records = [record | {"session_id": name} for record in records]
    return write_lines(CAPTURES / f"{name}.jsonl", records)


def summary(*words):
    return json.loads(cli("sprint", CAPTURES, "--json", *words).stdout)


def test_the_summary_has_the_sprints_own_lessons_and_is_the_same_twice(repo):
    work(repo, bad_flag("lint"), 2)
    cli("extract")
    for name in "abc":
        capture(name, repo, failed_wrapper())
    found = summary()
    [lesson] = found["lessons"]
    assert (found["sessions"], found["calls"], found["failed_calls"]) == (3, 6, 3)
    assert (lesson["seen"], lesson["confidence"], found["pending"]) == (3, 0.8, 2)
    assert "pnpm" in lesson["solution"]
    assert summary() == found


def test_the_summary_says_which_signs_held_and_recurred(repo):
    work(repo, failed_wrapper(), 3)
    cli("extract")
    cli("approve", 1)
    later = datetime.now(UTC) + timedelta(minutes=1)
    for name, steps in {
        "a": failed_wrapper()[1:],
        "b": failed_wrapper()[1:],
        "c": failed_wrapper(),
    }.items():
        write_claude(name, repo, steps, at=later, folder=CAPTURES)
    assert "held in 2 sessions, recurred in 1" in cli("sprint", CAPTURES).stdout


def test_captures_from_another_machine_need_their_project(repo):
    for name in "ab":
        capture(name, "/runner/build/app", failed_wrapper())
    assert "--project" in cli("sprint", CAPTURES, code=1).stderr
    assert summary("--project", repo)["lessons"][0]["project"] == str(repo)


def test_a_folder_without_captures_is_an_error():
    CAPTURES.mkdir()
    assert "holds no captures" in cli("sprint", CAPTURES, code=1).stderr


def test_the_workflow_step_passes_the_transcript_and_its_backlog_is_summed_up(repo):
    work(repo, failed_wrapper())
    cli("extract")
    transcript = capture("a", repo, failed_wrapper())
    backlog = Path(".claude/learnings/backlog.yaml")
    backlog.parent.mkdir(parents=True)
    backlog.write_text(blocks("docs/reference/backlog.md", "yaml")[0])
    [step] = yaml.safe_load(cli("sprint", "--template").stdout)
    for line in step["prompt"].replace("$SESSION_TRANSCRIPT", str(transcript)).splitlines():
        if line.startswith("    signkeeper "):
            cli(*shlex.split(line)[1:])
    assert json.loads(cli("status", "--json").stdout)["pending"] == 2
    found = summary()
    assert len(found["lessons"]) == 1
    assert [proposal["title"] for proposal in found["backlog"]] == ["Migrate before testing"]


def test_the_documented_commands_work(repo):
    capture("a", repo, failed_wrapper())
    _, printed = run_lines(blocks("docs/reference/integrations.md", "sh")[0])
    assert printed.startswith("Sprint summary: 1 session, 2 calls, 1 failed.")
