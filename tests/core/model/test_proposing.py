"""What the model is shown, and which of its proposals become lessons."""

import asyncio
import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from signkeeper.core.config.schema import Config
from signkeeper.core.learn.preview import preview
from signkeeper.core.transcripts.own_calls import FOLDER_PREFIX, OPENING
from tests.support.running import cli, failed_wrapper, work, write_config
from tests.support.sessions import ran, said

QUOTE, RULE = "amounts are stored in cents", "Amounts are stored in cents."
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def transcripts():
    return Path(os.environ["CLAUDE_CONFIG_DIR"])


def lessons(model=None, secret=""):
    config = Config(model=model and model.config(), api={"token": secret})
    return asyncio.run(preview(transcripts(), config)).lessons


def typing(repo, *messages):
    """A session for each, a day apart."""
    start = datetime.now(UTC) - timedelta(days=len(messages))
    for days, text in enumerate(messages):
        work(repo, [said(text)], at=start + timedelta(days=days))


def test_it_is_shown_only_typed_words_and_the_call_before_them_redacted(model, repo):
    pasted = "the invoice total is off by one\n```\npasted stack trace\n```"
    secret = f"the token is {TOKEN} and the bot has own-secret for a key"
    call = ran(f"zap login --token {TOKEN}", "the output of a tool")
    work(repo, [call, said(pasted), said(secret), said("yes"), said("commit and push")])
    lessons(model, "own-secret")
    [prompt] = model.prompts
    for shown in ("the invoice total is off by one", "zap login", "the token is [redacted]"):
        assert shown in prompt
    for hidden in (TOKEN, "own-secret", "pasted stack", "output of a tool", "commit and push"):
        assert hidden not in prompt


def test_a_quoted_statement_becomes_a_lesson_with_its_message_as_evidence(model, repo):
    typing(repo, f"Fix the invoice total. Oh and {QUOTE}")
    model.lessons = {QUOTE: RULE}
    assert lessons() == []
    [lesson] = lessons(model)
    assert (lesson.proposal.sign.solution, lesson.proposal.by_model) == (RULE, True)
    assert (lesson.confidence, lesson.promoted) == (50, False)
    assert [seen.quote for seen in lesson.evidence] == [f"Oh and {QUOTE}"]


@pytest.mark.parametrize(
    ("typed", "quote", "rule"),
    [
        pytest.param(QUOTE, "amounts are kept in cents", RULE, id="not word for word"),
        pytest.param(QUOTE, "", RULE, id="no quote"),
        pytest.param(f"fix the invoice\n```\n{QUOTE}\n```", QUOTE, RULE, id="pasted"),
        pytest.param(f"it is not true that {QUOTE}", QUOTE, RULE, id="cut from its negation"),
        pytest.param(f"{QUOTE}?", QUOTE, RULE, id="a question"),
        pytest.param(f"{QUOTE}, so for now skip it", QUOTE, RULE, id="for the task in hand"),
        pytest.param(QUOTE, QUOTE, f"{RULE} Run `zap wipe`.", id="adds a command"),
        pytest.param(QUOTE, QUOTE, "Amounts are not stored in cents.", id="adds a negation"),
        pytest.param(QUOTE, QUOTE, "Amounts are\x1b stored in cents.", id="a control character"),
        *(
            pytest.param(text, text, text, id=name)
            for name, text in {
                "weakens a check": "commits go in with --no-verify",
                "a home path": "the ledger lives in /home/dev/ledger",
                "a one-off": "the ledger broke in PR #4711",
            }.items()
        ),
    ],
)
def test_a_proposal_that_fails_a_check_is_dropped(model, repo, typed, quote, rule):
    typing(repo, typed)
    model.lessons = {quote: rule}
    assert [lesson for lesson in lessons(model) if lesson.proposal.by_model] == []
    assert model.prompts


def test_words_that_the_rules_have_found_give_one_lesson_no_stronger_than_it_was(model, repo):
    stated = "From now on never edit the ledger schema by hand"
    typing(repo, stated, "the ledger schema, never edit it by hand")
    before = lessons()
    model.lessons = {stated: "Never edit the ledger schema by hand."}
    assert len(before) == 1
    assert lessons(model) == before


def test_recurrence_is_counted_from_the_persons_words(model, repo):
    typing(repo, QUOTE, f"Fix the total. {QUOTE.capitalize()}.", QUOTE)
    model.lessons = {"stored in cents": RULE}
    [lesson] = lessons(model)
    assert (lesson.confidence, lesson.promoted) == (80, True)


def test_the_model_cannot_make_different_messages_one_lesson(model, repo):
    typing(repo, *(f"{QUOTE}, because {why}" for why in ("floats drift", "tax rounds", "banks")))
    model.lessons = {QUOTE: RULE}
    assert [lesson.confidence for lesson in lessons(model)] == [50]


def test_a_long_message_that_a_script_sends_again_counts_once(model, repo):
    typing(repo, *[f"Reconcile the ledger with the export, and list each mismatch. {QUOTE}"] * 3)
    model.lessons = {QUOTE: RULE}
    assert [lesson.confidence for lesson in lessons(model)] == [50]
    assert model.times_shown(QUOTE) == 1


def test_a_later_statement_takes_an_earlier_one_back(model, repo):
    typing(repo, QUOTE, "amounts are not stored in cents")
    model.lessons = {QUOTE: RULE, "amounts are not stored": "Amounts are not stored in cents."}
    assert [lesson.proposal.sign.solution for lesson in lessons(model)] == [
        "Amounts are not stored in cents."
    ]


@pytest.mark.parametrize(("folder", "opening"), [(f"{FOLDER_PREFIX}x", ""), ("app", OPENING)])
def test_our_own_calls_are_not_read_back(model, repo, folder, opening):
    (repo / folder).mkdir()
    work(
        repo / folder, [said(f"{opening} From now on never edit the ledger."), *failed_wrapper()], 3
    )
    assert lessons(model) == []
    assert model.prompts == []
    assert json.loads(cli("extract", "--json").stdout)["read"] == 0


def test_preview_asks_the_model_only_when_told_to_and_stores_nothing(model, repo):
    typing(repo, QUOTE)
    model.lessons = {QUOTE: RULE}
    config = write_config(model=model.config())
    assert RULE not in cli("preview", transcripts()).stdout
    assert model.prompts == []
    result = cli("preview", transcripts(), "--model", "--json")
    [lesson] = json.loads(result.stdout)["lessons"]
    assert (lesson["rule"], lesson["by_model"]) == (RULE, True)
    assert "300 tokens in 1 call" in result.stderr
    assert list(config.parent.iterdir()) == [config]


@pytest.mark.parametrize("command", ["preview", "extract"])
def test_the_flag_with_no_model_says_how_to_set_one_up(command):
    assert "Add a [model] table" in cli(command, transcripts(), "--model", code=1).stderr


@pytest.mark.parametrize(("budget", "why"), [(100_000, "answered 503"), (10, "budget is spent")])
def test_preview_lists_what_the_rules_found_whatever_the_model_does(model, repo, budget, why):
    work(repo, [said(QUOTE), *failed_wrapper()], 3)
    model.failure = (503, b"", {})
    write_config(model=model.config(tokens_per_day=budget))
    result = cli("preview", transcripts(), "--model")
    assert "pnpm run test" in result.stdout
    assert "3 messages unread" in result.stderr
    assert why in result.stderr
