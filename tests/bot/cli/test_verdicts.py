"""Verdicts by number, `show` and `edit`."""

import json
from datetime import UTC, datetime

import click
import pytest

from signkeeper.bot.cli import proposal
from tests.support.running import bad_flag, cli, proposal_counts, work


@pytest.fixture(autouse=True)
def first_scan(repo, monkeypatch):
    monkeypatch.chdir(repo)
    for program in ("mill", "loom", "kiln"):
        work(repo, bad_flag(program), sessions=2)
    return cli("extract").stdout


def printed(*words, code=0):
    return json.loads(cli(*words, "--json", code=code).stdout)


def test_the_first_scan_ends_with_the_cost_and_show_has_the_evidence(first_scan):
    assert "3 repeated mistakes cost 6 failed calls in 6 sessions." in first_scan
    assert "cost" not in cli("extract").stdout
    assert printed("stats")["cost"]["failed_calls"] == 6
    shown = printed("show", "#1")
    assert ["unknown flag" in seen["quote"] for seen in shown["evidence"]] == [True, True]
    assert "unknown flag" in cli("show", 1).stdout


def test_several_numbers_go_on_past_one_that_fails(repo):
    done = printed("approve", 1, 9, 2, code=1)
    assert [(each["number"], bool(each["commit"])) for each in done["proposals"]] == [
        (1, True),
        (2, True),
    ]
    assert [error["number"] for error in done["errors"]] == [9]
    cli("approve", "2-3", "--solution", "One rule.", code=2)
    assert [each["status"] for each in printed("undo", "1-2")["proposals"]] == ["retired"] * 2
    assert "signkeeper approve 4" in cli("again", 1).stdout


def test_a_number_in_a_reason_or_a_time_is_not_taken_for_a_proposal():
    def put_off(*words):
        now = datetime.now(UTC)
        found = printed("later", *words)["proposals"]
        return [
            (each["number"], (datetime.fromisoformat(each["due"]) - now).days) for each in found
        ]

    assert put_off(1) == [(1, 1)]
    assert put_off(1, 3, "days") == [(1, 3)]
    assert put_off(1, 3, "1w") == [(1, 7), (3, 7)]
    reviewed = cli("review", typed="q\n").stdout
    assert "Put off for now: #1, #3." in reviewed and "1 of 1" in reviewed
    cli("later", 1, "soonish", code=2)
    assert "quotes" in cli("reject", 1, 3, "sessions", "prove", "nothing", code=2).stderr
    assert "404 is expected" in cli("reject", 1, 404, "is", "expected").stdout
    assert cli("reject", 2, 3, "out of date").stdout.count("out of date") == 2
    assert proposal_counts() == [0, 0, 0, 3]


def test_an_edit_writes_nothing_until_it_is_approved(repo, monkeypatch):
    cli("edit", 1, code=2)
    cli("edit", 1, "--target", "setup.py", code=1)
    assert printed("edit", 1, "Use", "the", "default", "mode.")["revision"] == 2
    cli("approve", 1)
    monkeypatch.setattr(proposal, "interactive", lambda: True)
    monkeypatch.setattr(click, "edit", lambda text, extension: text.replace("default", "plain"))
    edited = printed("edit", 1)
    assert (edited["number"], edited["replaces"]) == (4, 1)
    assert edited["solution"] == "Use the plain mode."
    assert "Use the default mode." in (repo / "CLAUDE.md").read_text()
