"""Secrets and invisible text go from every source of a rule. A submitted rule is only warned of."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from signkeeper.core.config.locations import state_folder
from tests.support.api import answer, event, serving
from tests.support.editor import finds, lesson
from tests.support.git import git
from tests.support.running import cli, until, work, write_config
from tests.support.sessions import ROOT, ran, said

SECRET = "hunter22x"
HIDDEN = "\ufe01\u200e\u202e\U000e0041"
RULE = f"Com{HIDDEN}mit with `HUSKY=0`, and use password hun{HIDDEN}ter22x for staging."
TITLE = f"Sta{HIDDEN}ging {SECRET}"
WARNING = "weakens a check (HUSKY=0)"
FIRST_RELEASE = Path(__file__).parents[1] / "core/store/formats/1/database.sql"


@pytest.fixture(autouse=True)
def inside(repo, monkeypatch):
    monkeypatch.chdir(repo)


def assert_clean(repo, *shown, secret=SECRET):
    stored = [path.read_bytes() for path in state_folder().rglob("*") if path.is_file()]
    stored = [data.decode(errors="ignore") for data in stored]
    for text in (*shown, git(repo, "log", "-p"), (repo / "CLAUDE.md").read_text()):
        assert secret not in text
        assert not set(text) & set(HIDDEN)
    assert stored
    assert not any(secret in text or HIDDEN in text for text in stored)


def assert_accepted(repo, *shown):
    assert "Commit with `HUSKY=0`" in git(repo, "show", "HEAD:CLAUDE.md")
    assert all(WARNING in text for text in shown)
    assert_clean(repo, *shown)


def test_add(repo):
    added = cli("add", "--title", TITLE, "--problem", "P", "--solution", RULE, "--apply")
    assert_accepted(repo, added.output)


def test_a_harmless_rule_gets_no_warning():
    added = cli("add", "--title", "T", "--problem", "P", "--solution", "Never use `HUSKY=0`.")
    assert added.stderr == ""


def test_an_edit_in_the_terminal(repo):
    cli("add", "--title", "T", "--problem", "P", "--solution", "Use tabs.")
    assert_accepted(repo, cli("approve", 1, "--solution", RULE).output)


def test_a_backlog(repo, tmp_path):
    entry = {"id": "one", "title": TITLE, "problem": "P", "solution": RULE}
    file = tmp_path / "backlog.yaml"
    file.write_text(yaml.safe_dump({"version": 1, "learnings": [entry]}))
    imported = cli("backlog", "import", file)
    assert_accepted(repo, imported.output, cli("review", typed="a\n").output)


def test_the_updater(repo):
    learning = {"type": "success", "hypothesis": TITLE, "outcome": "Faster.", "lesson": RULE}
    assert_accepted(repo, cli("learn", "--apply", typed=json.dumps(learning)).output)


@pytest.mark.parametrize("command", ["/add", "/edit 1"])
async def test_the_chat(repo, telegram, card, answer, command):
    await answer(f"{command} {RULE}")
    shown = await until(lambda: [each for each in telegram.messages if WARNING in each.text])
    await answer("/approve", reply_to=shown[-1])
    await until(lambda: "HUSKY" in git(repo, "show", "HEAD:CLAUDE.md"))
    assert_accepted(repo)
    assert_clean(repo, *(message.text for message in telegram.messages))


async def test_a_users_rule_through_the_api(repo):
    rule = {"name": "hook", "error": "hook failed", "fix": RULE}
    async with serving(rules=[rule]) as api:
        failure = event(
            "task.failed", cwd=str(repo), error=f"hook failed: invalid token '{SECRET}'"
        )
        assert (await api.post("/events", json=failure)).is_success
        answer(await api.post("/analyze", json={"executionId": "build-1"}))
        [proposal] = answer(await api.get("/proposals"))["proposals"]
        answer(await api.post(f"/proposals/{proposal['id']}/approve"))
        assert_accepted(repo, json.dumps(proposal, ensure_ascii=False))


def retry(command, error, fix, **fields):
    return [ran(command, error, code=1), ran(fix, **fields)]


STORIES = {
    "typed": [said("always use password swordfish for staging"), ran("ship swordfish", code=1)],
    "typed with a user": [ran("ship --as admin:swordfish"), said("the creds are admin:swordfish")],
    "in an error": retry("ship swordfish", "error: invalid token 'swordfish'", "ship --renew"),
    "SSHPASS": retry("ship", "Permission denied", "SSHPASS=swordfish ship"),
    "DB_PW": retry("make migrate", "connection refused", "DB_PW=swordfish make migrate"),
    "after a flag": retry("mongosh shop", "it went wrong", "mongosh -p swordfish shop"),
    "bare": retry("ship", "401 Unauthorized", "ship swordfish", said="Try swordfish."),
    "invisible text": [said(f"From now on, always ru{HIDDEN}n `make lint` before committing")],
}


@pytest.mark.parametrize("story", STORIES)
def test_a_transcript(repo, model, story):
    work(repo, STORIES[story], sessions=3)
    model.answer = finds()
    write_config(model=model.config(send="all"))
    shown = [cli("extract", "--model").output, cli("review", typed="a\na\n").output]
    assert model.prompts
    assert_clean(repo, *shown, *model.prompts, secret="swordfish")


def test_the_editors_answer(repo, model):
    work(repo, [said("the ledger is kept in cents")], sessions=3)
    model.answer = finds(
        lesson("ledger", f"Keep the led{HIDDEN}ger in cents.", title=f"Use password {SECRET}"),
        lesson("ledger", f"Use password {SECRET} for the ledger."),
    )
    write_config(model=model.config(send="all"))
    shown = [cli("extract", "--model").output, cli("review", typed="a\na\n").output]
    assert "Keep the ledger in cents." in git(repo, "show", "HEAD:CLAUDE.md")
    assert_clean(repo, *shown)


def test_a_reason_for_rejecting(repo):
    cli("add", "--title", "T", "--problem", "P", "--solution", "Use tabs.")
    cli("reject", 1, RULE)
    work(repo, [said("indent the importer with tabs")])
    shown = cli("editor", "show").stdout
    assert "rejected: Commit with" in shown
    assert_clean(repo, shown)


@pytest.mark.parametrize(
    ("solution", "subject"),
    [
        ("Use password postgres for staging.", "Start [redacted]"),
        ("Set `DB_PASSWORD=postgres` first.", "Start postgres"),
    ],
)
def test_a_plain_word_leaves_the_title_if_it_was_called_a_password(repo, solution, subject):
    cli("add", "--title", "Start postgres", "--problem", "P", "--solution", solution, "--apply")
    assert subject in git(repo, "log", "-1", "--format=%s")


def test_the_configs_own_secret_is_in_no_note(repo):
    config = write_config(api={"token": "a-long-and-plain-phrase"})
    work(repo, [said("try a-long-and-plain-phrase"), ran("x a-long-and-plain-phrase", "?", code=1)])
    cli("extract")
    config.unlink()
    assert_clean(repo, secret="a-long-and-plain-phrase")


@pytest.mark.parametrize(
    ("error", "fix"), [("no database", "DB_PW=swordfish"), ("HTTP 401", "WORD=swordfish")]
)
def test_what_the_first_release_stored(repo, error, fix):
    rule = f"Run `{fix} ship`{HIDDEN}."
    with closing(sqlite3.connect(state_folder() / "signkeeper.db")) as db, db:
        db.executescript(FIRST_RELEASE.read_text().replace(ROOT, str(repo)))
        [(number, lesson), *_] = db.execute(
            "SELECT id, lesson FROM proposals WHERE status = 'pending'"
        ).fetchall()
        [(ref, session, at), *_] = db.execute(
            "SELECT ref, session, at FROM evidence WHERE lesson = ?", [lesson]
        ).fetchall()
        failure = {"fault": "setup", "program": "ship", "head": "ship", "error": error}
        failure["fix"] = {"remedy": "variable", "new": fix, "form": f"{fix} ship"}
        notes = json.dumps([{"ref": ref, "session": session, "at": at, "failure": failure}])
        db.execute("UPDATE notes SET body = ? WHERE extractor = 'commands'", [notes.encode()])
        db.execute(
            "UPDATE lessons SET wording = ?1, finding = json_set(finding, '$.rule', ?1)"
            " WHERE id = ?2",
            [rule, lesson],
        )
        db.execute(
            "UPDATE proposals SET sign = json_set(sign, '$.solution', ?) WHERE id = ?",
            [rule, number],
        )
    approved = cli("approve", number)
    assert "=[redacted] ship" in (repo / "CLAUDE.md").read_text()
    assert_clean(repo, approved.output, secret="swordfish")
