import pytest

from signkeeper.core import jobs
from signkeeper.core.domain.editor_state import EditorState
from signkeeper.core.judges import memo as memo_module
from signkeeper.core.judges.history import History
from signkeeper.core.judges.judge import judge
from signkeeper.core.judges.memo import Memo
from signkeeper.core.learn.history import load_history
from signkeeper.core.learn.scan import scan
from signkeeper.core.store import memos, transcripts
from signkeeper.core.store.old_secrets import redact_stored
from tests.support.running import context, failed_wrapper, work
from tests.support.sessions import said

CALLS = []


def doubled(text: str) -> tuple[str, str]:
    CALLS.append(text)
    return text, text


def calls_made(memo, *texts):
    CALLS.clear()
    assert [memo.call(doubled, text) for text in texts] == [(text, text) for text in texts]
    return CALLS


def test_a_result_is_kept_for_as_long_as_it_is_asked_for():
    first = Memo()
    assert calls_made(first, "a", "b", "a") == ["a", "b"]
    second = Memo.decode(first.encode())
    assert calls_made(second, "a", "c") == ["c"]
    assert calls_made(Memo.decode(second.encode()), "a", "b", "c") == ["b"]


def test_a_memo_that_is_damaged_or_from_other_code_is_ignored(monkeypatch):
    memo = Memo()
    memo.call(doubled, "a")
    stored = memo.encode()
    assert calls_made(Memo.decode(stored[:-1]), "a") == ["a"]
    monkeypatch.setattr(memo_module, "_CODE_VERSION", b"next")
    assert calls_made(Memo.decode(stored), "a") == ["a"]


async def test_the_judges_find_the_same_with_the_last_scans_memo(repo):
    work(repo, [said("From now on, use pnpm, not npm."), *failed_wrapper()], sessions=3)
    async with context() as ctx:
        await scan(ctx)
        [project] = await transcripts.projects(ctx.store.read)
        history = await load_history(ctx, project)
        memo = Memo.decode(await memos.load(ctx.store.read, project))
    remembered = History(history.failures, history.messages, history.successes, memo)
    found = judge(remembered, EditorState()).found
    assert found["failures"] and found["stated"]
    assert found == judge(history, EditorState()).found
    assert memo.used and memo.used.items() <= memo.earlier.items()  # Nothing was worked out again.


@pytest.mark.parametrize("how", ["forgotten", "excluded", "redacted"])
async def test_a_memo_does_not_outlive_the_text_that_it_quotes(repo, how):
    work(repo, [said("Use the bluebird ledger.")], sessions=1)
    async with context() as ctx:
        await scan(ctx)
        [project] = await transcripts.projects(ctx.store.read)
        assert b"bluebird" in await memos.load(ctx.store.read, project)
    async with context(projects={"exclude": ["*"] * (how == "excluded")}) as ctx:
        if how == "redacted":
            async with ctx.store.transaction() as db:
                await redact_stored(db, ["bluebird"])
        ctx.now.skip(days=190 * (how == "forgotten"))
        await jobs.age(ctx)
        assert b"bluebird" not in await memos.load(ctx.store.read, project)
