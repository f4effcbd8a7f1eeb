"""The model's reading of stored sessions: its cost, its faults, and its lessons in the store."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from signkeeper.core.domain.proposal import Status
from signkeeper.core.learn.judging import Worker
from signkeeper.core.learn.scan import scan
from signkeeper.core.model.proposing import BATCH
from signkeeper.core.reports.status import overview
from signkeeper.core.review import verdicts
from signkeeper.core.store import proposals
from tests.support.model import TOKENS, completion
from tests.support.running import Clock, cli, context, failed_wrapper, work, write_config
from tests.support.sessions import said
from tests.support.transcripts import write_claude

QUOTE, RULE = "amounts are stored in cents", "Amounts are stored in cents."
EARLIER = datetime.now(UTC) - timedelta(days=2)


async def catch_up(ctx):
    await scan(ctx)
    await Worker(ctx, ctx.config.model).read()
    await scan(ctx)
    return await verdicts.waiting(ctx)


def chatter(count):
    return [said(f"the widget named w{number:02}x wobbles") for number in range(count)]


def test_with_no_model_nothing_is_imported_or_stored(repo):
    work(repo, [said(QUOTE), *failed_wrapper()], 3)
    script = """
import asyncio, os, pathlib, sys
import signkeeper.bot.cli.extract, signkeeper.bot.cli.preview, signkeeper.bot.daemon
from signkeeper.core.context import open_context
from signkeeper.core.learn import preview, scan
from signkeeper.core.reports import doctor
async def main():
    async with open_context() as kept:
        await scan.scan(kept)
        await doctor.run_checks(kept)
        for rows in ("excerpts", "rewordings", "spending", "notes WHERE extractor = 'excerpts'"):
            assert not await kept.store.read.all(f"SELECT * FROM {rows}")
asyncio.run(main())
assert asyncio.run(preview.preview(pathlib.Path(os.environ["CLAUDE_CONFIG_DIR"]))).lessons
assert not [name for name in sys.modules if name.startswith(("signkeeper.core.model", "httpx"))]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert json.loads(cli("status", "--json").stdout)["model"] is None
    assert "Model" not in cli("status").stdout


def test_extract_asks_the_model_only_when_told_to_and_status_shows_the_spending(model, repo):
    work(repo, [said(QUOTE)])
    model.lessons = {QUOTE: RULE}
    write_config(model=model.config())
    cli("extract")
    assert model.prompts == []
    assert "Still to read: 1 message." in cli("status").stdout
    assert RULE in cli("extract", "--model").stdout
    assert "Model today: 300 of 100,000 tokens, in 1 call." in cli("status").stdout
    assert json.loads(cli("status", "--json").stdout)["model"] == {
        "tokens_today": TOKENS,
        "calls_today": 1,
        "tokens_per_day": 100_000,
        "unread_messages": 0,
    }
    assert "worded by a model" in cli("review", typed="q\n").stdout


async def test_it_can_approve_nothing_and_set_no_confidence(model, repo):
    work(repo, [said(QUOTE)])
    claims = {"confidence": 1, "explicit": True, "status": "approved", "sessions": 9}
    answer = {"lessons": [{"quote": QUOTE, "rule": RULE, **claims}] * 3, **claims}
    model.failure = (200, completion(json.dumps(answer)), {})
    async with context(model=model.config()) as ctx:
        [proposal] = await catch_up(ctx)
    assert (proposal.status, proposal.lesson.peak, proposal.due_at) == (Status.PENDING, 50, None)
    assert RULE not in (repo / "CLAUDE.md").read_text()


async def test_what_the_file_says_or_a_reviewer_rejected_is_not_proposed(model, repo):
    (repo / "CLAUDE.md").write_text("- Dates are stored in UTC.\n")
    work(repo, [said(QUOTE), said("dates are stored in UTC")])
    model.lessons = {QUOTE: RULE, "dates are stored in UTC": "Dates are stored in UTC."}
    async with context(model=model.config()) as ctx:
        [proposal] = await catch_up(ctx)
        await verdicts.reject(ctx, proposal.id, by="dev")
        work(repo, [said(f"Fix the total. {QUOTE}")])
        assert await catch_up(ctx) == []


async def test_its_wording_adds_no_session_to_a_lesson_of_the_same_words(model, repo):
    work(repo, failed_wrapper(), 2)
    async with context(model=model.config()) as ctx:
        [other] = await catch_up(ctx)
        await verdicts.revise(ctx, other.id, wording={"solution": RULE})
        work(repo, [said(QUOTE)])
        model.lessons = {QUOTE: RULE}
        [still] = await catch_up(ctx)
    assert (still.id, still.lesson.peak) == (other.id, other.lesson.peak)


async def test_no_message_is_read_twice(model, repo):
    first, second = chatter(2)
    async with context(model=model.config()) as ctx:
        original = write_claude("grows", repo, [first], at=EARLIER)
        await catch_up(ctx)
        write_claude("grows", repo, [first, second], at=EARLIER)
        await catch_up(ctx)
        fork = original.read_text().replace('"sessionId": "grows"', '"sessionId": "fork"')
        original.with_name("fork.jsonl").write_text(fork)
        work(repo, [first])
    async with context(model=model.config()) as ctx:
        await catch_up(ctx)
    assert [model.times_shown(one.text) for one in (first, second)] == [1, 1]


async def test_a_cached_answer_is_evidence_when_the_words_come_again(model, repo):
    model.lessons = {QUOTE: RULE}
    async with context(model=model.config()) as ctx:
        original = write_claude("first", repo, [said(QUOTE)], at=EARLIER)
        fork = original.read_text().replace('"sessionId": "first"', '"sessionId": "fork"')
        original.with_name("fork.jsonl").write_text(fork)
        assert [one.lesson.peak for one in await catch_up(ctx)] == [50]
        work(repo, [said(QUOTE)])
        assert [one.lesson.peak for one in await catch_up(ctx)] == [65]
    assert len(model.prompts) == 1


async def test_older_sessions_are_read_newest_first_as_each_days_budget_allows(model, repo):
    messages, clock = chatter(BATCH + 1), Clock()
    work(repo, messages)
    async with context() as ctx:
        await scan(ctx)
    async with context(clock, model=model.config(tokens_per_day=1800)) as ctx:
        await catch_up(ctx)
        await catch_up(ctx)
        assert [model.times_shown(one.text) for one in messages] == [0] + [1] * BATCH
        use = (await overview(ctx)).model
        assert (use.tokens_today, use.unread_messages) == (TOKENS, 1)
        clock.skip(days=1)
        await catch_up(ctx)
        assert [model.times_shown(one.text) for one in messages] == [1] * (BATCH + 1)


async def test_a_project_that_was_excluded_since_is_not_sent(model, repo):
    work(repo, [said(QUOTE)])
    async with context(model=model.config()) as ctx:
        await scan(ctx)
    async with context(model=model.config(), projects={"exclude": [repo.name]}) as ctx:
        await catch_up(ctx)
    assert model.prompts == []


@pytest.mark.parametrize(
    ("failure", "shown", "spent"),
    [
        pytest.param((503, b"", {}), "answered 503", 0, id="down"),
        pytest.param((429, b"", {}), "answered 429", 0, id="rate limit"),
        pytest.param((200, completion("Sure!"), {}), "not the JSON", TOKENS, id="rubbish"),
    ],
)
async def test_what_it_could_not_read_waits_for_later(model, repo, failure, shown, spent):
    [transcript], clock = work(repo, [said(QUOTE)]), Clock()
    model.lessons, model.failure = {QUOTE: RULE}, failure
    async with context(clock, model=model.config()) as ctx:
        assert await catch_up(ctx) == []
        await catch_up(ctx)
        status = await overview(ctx)
        assert (len(model.prompts), status.model.tokens_today) == (1, spent)
        assert shown in "".join(status.problems)
        transcript.unlink()
        model.failure = None
        clock.skip(minutes=3)
        assert [one.sign.solution for one in await catch_up(ctx)] == [RULE]
        assert (await overview(ctx)).problems == []


async def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(model, repo):
    work(repo, [said(QUOTE)])
    model.failure, clock = (429, b"", {"Retry-After": 3600}), Clock()
    async with context(clock, model=model.config()) as ctx:
        for minutes, calls in ((0, 1), (59, 1), (2, 2)):
            clock.skip(minutes=minutes)
            await catch_up(ctx)
            assert len(model.prompts) == calls


@pytest.mark.parametrize("failure", [(200, completion("…"), {}), (500, b"", {})])
async def test_a_message_that_the_model_chokes_on_does_not_hold_up_the_rest(model, repo, failure):
    work(repo, [said(QUOTE), *chatter(3)])
    model.lessons, clock = {QUOTE: RULE}, Clock()
    model.failure, model.chokes_on = failure, "w02x"
    async with context(clock, model=model.config()) as ctx:
        for _ in range(6):
            await catch_up(ctx)
            clock.skip(minutes=40)
        assert (await overview(ctx)).model.unread_messages == 1
        assert len(await proposals.having(ctx.store.read)) == 1
