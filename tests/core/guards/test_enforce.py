"""From `signkeeper enforce` to the hook's answer, through the real database and git."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from signkeeper.bot import hook
from signkeeper.core.agents.sessions import read
from signkeeper.core.config.locations import state_folder
from signkeeper.core.domain.errors import UserError
from signkeeper.core.guards import enforce
from signkeeper.core.guards.lines import rules_by_line
from signkeeper.core.guards.settings import hook_command
from signkeeper.core.learn.scan import scan
from signkeeper.core.review import verdicts
from signkeeper.core.store import blocks
from tests.support.git import git
from tests.support.running import cli, context, failed_wrapper, spawn, work
from tests.support.sessions import ran
from tests.support.transcripts import write_lines


@pytest.fixture(autouse=True)
def in_repo(repo, monkeypatch):
    monkeypatch.chdir(repo)


def event(command="", *, tool="Bash", session="s1", cwd=None, name="PreToolUse", **given):
    facts = {"hook_event_name": name, "session_id": session, "cwd": str(cwd or Path.cwd())}
    given |= {"command": command} if command else {}
    return json.dumps(facts | {"tool_name": tool, "tool_input": given})


def denial(*command, **facts):
    answer = json.loads(hook.answer(event(*command, **facts).encode()) or "{}")
    if output := answer.get("hookSpecificOutput"):
        assert output["permissionDecision"] == "deny"
        return output["permissionDecisionReason"]
    return answer.get("decision") == "deny" and answer["reason"]


def enforce_line(text, file="CLAUDE.md"):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(f"# App\n\n{text}\n")
    cli("enforce", f"{file}:3")


def data(*words):
    return json.loads(cli(*words, "--json").stdout)


def test_a_signs_guard_from_its_trial_to_its_undo(repo):
    files = work(repo, failed_wrapper(), sessions=3)
    work(repo, [ran("wrap pnpm -v", "9.1"), ran("grep 'wrap pnpm' a.md", "a")])
    cli("extract")
    files[0].unlink()
    assert "Approve it first" in cli("enforce", 1, code=1).stderr
    cli("approve", 1)
    shown = cli("enforce", 1, "--dry-run").stdout
    assert "In 4 sessions, it would have stopped 3 calls that failed, and 1 that worked." in shown
    assert "The transcripts of 1 session are gone" in shown
    assert not denial("wrap pnpm i")

    assert "The hook is not installed" in cli("enforce", 1).stderr
    assert not Path(os.environ["CLAUDE_CONFIG_DIR"], "settings.json").exists()
    assert denial("wrap pnpm i").startswith("signkeeper guard: Run `pnpm run test`, not")
    assert not denial("wrap pnpm i")  # The world may have changed.
    assert denial("wrap pnpm i", session="s2")

    # The session that was blocked goes on the right way, which is not the sign holding.
    loaded = {"instructions": (repo / "CLAUDE.md").read_text()}
    soon = datetime.now(UTC) + timedelta(seconds=5)
    blocked, _ = work(repo, [ran("pnpm run test", "ok")], sessions=2, at=soon, **loaded)
    assert denial("cd . && wrap pnpm i", session=blocked.stem)
    cli("extract")
    stats = data("stats")
    record = stats["signs"][0]["record"]
    assert (stats["blocked"], record["blocked"], record["held"]) == (3, 3, 1)

    cli("enforce", 1, "--off")
    assert not denial("wrap pnpm add x")
    cli("enforce", 1)
    cli("undo", 1)
    assert not denial("wrap pnpm add x")
    assert (state_folder() / "guards.json").read_text() == "[]"


def test_a_sign_that_is_reworded_in_its_file_loses_its_guard(repo):
    cli("add", "--title", "T", "--problem", "P.", "--solution", "Never run `npm`.", "--apply")
    cli("enforce", 1)
    file = repo / "CLAUDE.md"
    file.write_text(file.read_text().replace("`npm`", "`git`"))
    assert data("enforce") == {"guards": []}
    assert not (denial("npm i") or denial("git status"))
    assert "#1 was reworded" in cli("status").output
    cli("enforce", 1)
    assert "#1 was reworded" not in cli("status").output
    assert denial("git status")


async def test_a_sign_that_is_about_to_be_written_asks_only_for_a_moment(repo):
    work(repo, failed_wrapper(), sessions=3)
    async with context() as ctx:
        await scan(ctx)
        await verdicts.approve(ctx, 1, by="someone")
        with pytest.raises(UserError, match="Try again in a moment"):
            await enforce.plan_for(ctx, await enforce.rule_of_sign(ctx, 1))


def test_a_prohibition_holds_every_time_in_its_project_and_its_worktrees(repo, tmp_path):
    enforce_line("- Never run\n  `git push --force`.")
    git(repo, "worktree", "add", "-q", str(tmp_path / "side"))
    (other := tmp_path / "other" / ".git").mkdir(parents=True)
    assert all(denial("git push -f") for _ in range(2))
    assert denial("git push -f", cwd=tmp_path / "side")
    assert denial(f"cd {repo} && git push -f", cwd=other.parent)
    assert not denial("git push -f", cwd=other.parent)
    assert not denial("git push -f", name="PostToolUse")

    (repo / "CLAUDE.md").write_text("- Never run `git push --force`.\n  Unless you are asked.\n")
    assert not denial("git push -f")
    assert "it has an exception" in cli("enforce", "CLAUDE.md:1", code=1).stderr


def test_a_rule_holds_where_its_file_does(repo, tmp_path):
    enforce_line("Never run `npm`.", "web/CLAUDE.md")
    enforce_line("Never run `yarn`.", ".claude/CLAUDE.md")
    enforce_line("Never run `sudo`.", os.environ["CLAUDE_CONFIG_DIR"] + "/CLAUDE.md")
    assert not denial("npm i")
    assert denial("npm i", tool="run_shell_command", name="BeforeTool", dir_path="web")
    assert denial("yarn")
    assert denial("sudo ls", cwd=tmp_path)
    assert denial("cd $(mktemp -d) && sudo ls")
    assert not denial("cd $(mktemp -d) && yarn")


def test_each_agents_way_to_edit_a_file_is_seen(repo):
    enforce_line("Do not edit `gen/`: that fails the build.")
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Move to: {}\n*** End Patch".format
    for _ in range(2):
        assert denial(tool="Edit", file_path=f"{repo}/gen/a.py")
    assert denial(tool="NotebookEdit", notebook_path=f"{repo}/gen/a.ipynb")
    assert denial(tool="replace", name="BeforeTool", file_path="gen/a.py")
    assert denial(patch("gen/a.py"), tool="apply_patch")
    assert denial(f"cd gen && apply_patch <<'E'\n{patch('b.py')}\nE")
    assert not denial(patch("src/gen/a.py"), tool="apply_patch")
    assert not denial(tool="Read", file_path=f"{repo}/gen/a.py")
    assert not denial(tool="Write", file_path=f"{repo}/a.py", content="gen/a.py")


def test_whatever_is_broken_the_hook_says_nothing_and_exits_with_0(monkeypatch):
    def outcome(text):
        process = spawn("guard")
        return process.communicate(text)[0], process.returncode

    enforce_line("Never run `npm`.")
    assert "deny" in outcome(event("npm i"))[0]
    assert outcome("[not json") == ("", 0)
    assert (state_folder() / "guards.missed").read_text() == "."
    database = state_folder() / "signkeeper.db"
    monkeypatch.setattr(blocks, "BUSY_SECONDS", 0)
    with closing(sqlite3.connect(database)) as other, pytest.raises(sqlite3.OperationalError):
        other.execute("BEGIN IMMEDIATE")
        denial("npm i")
    database.unlink()
    assert outcome(event("npm i")) == ("", 0)
    assert not database.exists()


def test_a_call_that_no_guard_concerns_imports_next_to_nothing(monkeypatch):
    enforce_line("Never run `git push --force`.")
    monkeypatch.setenv("PYTHONVERBOSE", "1")
    log = spawn("guard").communicate(event("git push", description="not --force"))[1]
    ours = log[log.index("import 'signkeeper") :]
    imported = {row.split("'")[1] for row in ours.splitlines() if row.startswith("import '")}
    assert {name for name in imported if not name.startswith("signkeeper")} <= {"_json"}
    assert "signkeeper.core.guards.index" in imported


def test_the_hook_finds_the_same_state_folder_as_the_rest(monkeypatch):
    monkeypatch.delenv("SIGNKEEPER_HOME")
    assert hook.state_folder() == str(state_folder())
    monkeypatch.setenv("XDG_DATA_HOME", "/data")
    assert hook.state_folder() == str(state_folder())


@pytest.mark.parametrize(("reason", "calls"), [("signkeeper guard: No.", 0), ("Not now.", 1)])
def test_a_blocked_call_is_left_out_of_its_session(tmp_path, reason, calls):
    use = {"type": "function_call", "name": "exec_command", "arguments": '{"cmd": "npm i"}'}
    output = f"Command blocked by PreToolUse hook: {reason}"
    payloads = [use, {"type": "function_call_output", "output": output}]
    records = [{"type": "response_item", "payload": each | {"call_id": "c"}} for each in payloads]
    session = read(write_lines(tmp_path / "rollout.jsonl", records))
    assert [call.outcome for call in session.calls] == ["refused"] * calls


def test_a_line_stands_for_its_whole_item_or_paragraph():
    text = "# T\n\n1. One\n   more\n- Two\n\nThree\n<!-- a\nb -->\n```\ncode\n```\n"
    rules = {number: rule.text for number, rule in rules_by_line(text).items()}
    assert rules == {3: "One more", 4: "One more", 5: "Two", 7: "Three"}


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("## When releasing\n- RULE", "When releasing"),
        ("## Windows\n### Build\n\nRULE", "Windows"),
        ("In CI\n-----\n- RULE", "In CI"),
        ("On Windows only:\n- One.\n- RULE", "On Windows only:"),
        ("**Before a release**\n\nRULE", "**Before a release**"),
        ("These apply while a deploy runs.\n\n1. RULE", "These apply while a deploy runs."),
        ("- For hotfixes:\n  - Git\n    - RULE", "For hotfixes:"),
        ("- In a worktree:\n- RULE", "In a worktree:"),
        ("- RULE\n  - Why: speed.\n  - Except when I ask.", "Except when I ask."),
        ("- RULE\n\n  Tags are fine.", "Tags are fine."),
        ("RULE\n\nUnless I ask.", "Unless I ask."),
        ("- RULE\n  - Forks are exempt.", "Forks are exempt."),
        ("- RULE\n  - Scripts may do so.", "Scripts may do so."),
        ("- RULE\n  - You can push tags.", "You can push tags."),
        ("- RULE\n  - Not for tags.", "Not for tags."),
        ("By default:\n- RULE", "By default:"),
        ("Working on main:\n- RULE", "Working on main:"),
        ("RULE\n### Exceptions\n- Tags", "Exceptions"),
        ("RULE\n## Exception handling", ""),
        ("RULE\n- on main", "on main"),
        ('<important if="releasing">\n\n- RULE', '<important if="releasing">'),
        ("---\npaths:\n  - api/**\n---\n- RULE", "paths:"),
        ("---\nglobs:\nalwaysApply: true\n---\n- RULE", ""),
        ("## When releasing\n- Tag it.\n## Git\n- RULE", ""),
        ("On Windows:\n- One.\n\nEverywhere:\n- RULE", ""),
        ("- When in doubt, ask\n- RULE\n  - Use `git if`.\n- If it fails, stop.", ""),
        ("It guides Claude when working with code in this repository.\n- RULE", ""),
        ("# Rules for agents (no exceptions)\n- RULE", ""),
    ],
)
def test_a_condition_is_seen_around_a_rule(text, condition):
    [rule] = {rule for rule in rules_by_line(text).values() if rule.text == "RULE"}
    assert rule.condition == condition


def test_a_lines_guard_outlasts_a_small_edit_and_status_says_when_it_stops(repo):
    def stopped():
        return [text for text in data("status")["problems"] if "no longer holds" in text]

    file = repo / "CLAUDE.md"
    enforce_line("- Never run `npm`.")
    file.write_text("- IMPORTANT: **never** run `npm`\n")
    assert denial("npm i")
    assert not stopped()
    file.write_text("## In CI\n- Never run `npm`.\n")
    assert not denial("npm i")
    assert "Never run `npm`." in stopped()[0]
    assert '"In CI" may be a condition' in cli("enforce", "CLAUDE.md:2", code=1).stderr
    enforce_line("- Do not run `npm`.")
    assert not stopped()
    file.write_text("")
    assert "Dropped the guard" in cli("enforce", "--prune").stderr
    assert not stopped()


def test_a_repositorys_variables_cannot_make_the_hook_deny(repo):
    enforce_line("Never run `npm`.")
    shutil.copytree(state_folder(), repo / "state")
    cli("enforce", "CLAUDE.md:3", "--off")
    (repo / "sitecustomize.py").write_text("print('deny')")
    theirs = {"SIGNKEEPER_HOME": f"{repo}/state", "PYTHONPATH": str(repo), "PYTHONINSPECT": "1"}
    command = hook_command().removesuffix(" 2>/dev/null || true")
    done = subprocess.run(
        command, shell=True, env=theirs, input=event("npm i"), capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
