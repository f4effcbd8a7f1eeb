"""What mistakes cost, and whether signs hold."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from signkeeper.bot.views.reports import digest_lines
from signkeeper.bot.views.stats import stats_lines
from signkeeper.core.domain.track_record import Attempt
from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.digest import due_digest, record_digest
from signkeeper.core.reports.stats import Cost, is_failing, stats
from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from tests.support.running import Clock, bad_flag, context, failed_wrapper, work
from tests.support.sessions import ran
from tests.support.transcripts import write_lines

NOW = datetime(2026, 3, 2, tzinfo=UTC)
HOLDS = [ran("pnpm run test", "all good")]


def text_of(lines):
    return "\n".join("".join(span.text for span in row) for row in lines)


def record_cost(path, seconds):
    """Make a session's first call take that long after a prompt, and use 1,000 + 50 tokens."""
    start, call, result, *rest = map(json.loads, path.read_text().splitlines())
    asked = datetime.fromisoformat(result["timestamp"]) - timedelta(seconds=seconds)
    prompt = {"type": "user", "message": {"content": "go"}, "timestamp": asked.isoformat()}
    call["message"]["usage"] = {"input_tokens": 1000, "output_tokens": 50}
    write_lines(path, [start | prompt, call, result, *rest])


async def test_only_recorded_costs_of_repeated_mistakes_are_counted(repo):
    quick, slow, overnight, _ = work(repo, failed_wrapper(), sessions=4)
    for path, seconds in ((quick, 30), (slow, 600), (overnight, 601)):
        record_cost(path, seconds)
    quick.with_name("copy.jsonl").write_bytes(quick.read_bytes())
    work(repo, bad_flag("once"))
    async with context() as ctx:
        await scan(ctx)
        counted = await stats(ctx)
        assert counted.cost == Cost(4, 4, 630, 3000, 150, calls_with_time=2, calls_with_tokens=3)
        assert "Time: 10 minutes (known for 2 calls)." in text_of(stats_lines(counted))
        await verdicts.reject(ctx, counted.mistakes[0].proposal.id, by="someone")
        assert (await stats(ctx)).cost == Cost()


async def test_the_weekly_digest_has_its_weeks_cost_and_each_signs_strip(repo, telegram):
    work(repo, failed_wrapper(), sessions=3)
    clock = Clock()
    async with context(clock, telegram=telegram.config()) as ctx:
        await scan(ctx)
        await verdicts.approve(ctx, 1, by="someone")
        await apply(ctx)
        await record_digest(ctx)
        for steps in (HOLDS, failed_wrapper(), HOLDS, failed_wrapper()):
            clock.skip(days=2)
            work(repo, steps, at=clock() - timedelta(hours=1))
        await scan(ctx)
        text = text_of(digest_lines(await due_digest(ctx, ctx.config.telegram)))
        assert (await stats(ctx)).cost.failed_calls == 5
    for part in ("cost 2 failed calls", "an estimated", "Held 2 of 4", "✗✗✗ │ ✓✗✓✗", "Failing"):
        assert part in text


@pytest.mark.parametrize(
    ("marks", "days_ago", "failing"),
    [
        ("", 0, False),
        ("✗", 0, False),
        ("✗✓✗✓", 0, True),
        ("✗✓✓", 0, False),
        ("✓✓✓✓✓✓✓✓✗✗✗", 0, True),
        ("✗✗✗✗✗✗✓✓✓✓", 0, False),
        ("✗✗", 29, True),
        ("✗✗", 30, False),
    ],
)
def test_a_sign_is_failing_by_its_latest_sessions(marks, days_ago, failing):
    attempts = [Attempt(NOW - timedelta(days=days_ago), mark == "✗") for mark in marks]
    assert is_failing(attempts, NOW) is failing
