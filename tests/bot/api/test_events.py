import asyncio

from signkeeper.bot import wakeup
from signkeeper.bot.api import events
from signkeeper.core.executions.analysis import event_log_path
from tests.support.api import (
    DATE_ERROR,
    DATE_FIX,
    TOKEN,
    answer,
    date_failure,
    event,
    next_events,
    proposed,
    serving,
)
from tests.support.running import failed_wrapper, until, work
from tests.support.transcripts import write_lines


async def send(api, body, status=200):
    return answer(await api.post("/events", json=body), status)


async def replayed(api, last, count):
    async with api.stream("GET", "/events", headers={"Last-Event-ID": last}) as stream:
        return await next_events(stream.aiter_lines(), count)


async def test_three_events_in_give_a_gotcha_a_retry_and_an_analysis(repo):
    async with serving() as api:
        [gotcha] = (await send(api, date_failure(repo)))["newGotchas"]
        assert answer(await api.get("/gotchas?filePattern=*.sql"))["gotchas"] == [gotcha]
        assert (gotcha["content"], gotcha["actionTypes"]) == (DATE_FIX, ["CREATE"])
        assert gotcha["source"] == {"executionId": "build-1", "taskId": "T1", "agentType": "other"}

        await send(
            api, {"event": "task.retried", "data": {"executionId": "build-1", "taskId": "T1"}}
        )
        done = await send(api, {"type": "execution.completed", "executionId": "build-1"})
        analysis = done["analysis"]
        assert [analysis[f"{n}Tasks"] for n in ("total", "successful", "retried")] == [1, 1, 1]
        assert analysis["extractedGotchas"] == [
            {
                "knowledgeEntryId": gotcha["id"],
                "errorType": "database",
                "errorMessage": DATE_ERROR,
                "fix": DATE_FIX,
                "filePattern": "*.sql",
                "actionType": "CREATE",
                "taskId": "T1",
            }
        ]
        again = answer(await api.post("/analyze", json={"executionId": "build-1"}))
        assert again["analysis"] == analysis


async def test_the_same_event_twice_adds_nothing_and_another_execution_does(repo):
    failure = date_failure(repo)
    respelt = {"event": "task.failed", "payload": {**failure, "type": None}}
    async with serving() as api:
        await asyncio.gather(*(send(api, body) for body in (failure, failure, respelt)))
        assert len(event_log_path(api.ctx, "build-1").read_text().splitlines()) == 1
        [once] = answer(await api.get("/gotchas"))["gotchas"]
        assert (await send(api, date_failure(repo, "build-2")))["updatedEntries"] == [once["id"]]
        [twice] = answer(await api.get("/gotchas"))["gotchas"]
    assert [(entry["confidence"], entry["occurrences"]) for entry in (once, twice)] == [
        (0.5, 1),
        (0.65, 2),
    ]


async def test_execution_completed_may_name_a_session(repo):
    async with serving() as api:
        [file] = work(repo, failed_wrapper())
        done = await send(api, event("execution.completed", file.stem, None, cwd=str(repo)))
        assert (done["analysis"]["agentType"], done["analysis"]["totalTasks"]) == ("claude", 2)
        assert not event_log_path(api.ctx, file.stem).exists()


async def test_analyze_takes_the_body_that_curl_sends_and_never_a_path(repo, monkeypatch):
    async with serving() as api:
        [file] = work(repo, failed_wrapper())
        monkeypatch.chdir(file.parent)
        for headers in ({}, {"Content-Type": "application/x-www-form-urlencoded"}):
            body = f'{{"executionId":"{file.stem}"}}'
            analyzed = answer(await api.post("/analyze", content=body, headers=headers))
            assert analyzed["analysis"]["failedTasks"] == 1
        answer(await api.post("/analyze", json={"executionId": file.name}), 404)


async def test_a_bad_event_is_refused_and_not_kept(repo, tmp_path):
    failure, other, shunned = date_failure(repo), tmp_path / "other", tmp_path / "shunned"
    other.mkdir()
    shunned.mkdir()
    cases = [
        ({"type": "task.exploded"}, "type"),
        ({"type": None}, "type"),
        ({"executionId": None}, "executionId"),
        ({"taskId": None}, "taskId"),
        ({"error": ["x"]}, "error"),
        ({"timestamp": "soon"}, "timestamp"),
        ({"cwd": None}, "cwd"),
        ({"cwd": "relative"}, "cwd"),
        ({"cwd": str(tmp_path / "missing")}, "cwd"),
        ({"cwd": str(shunned)}, "excludes"),
    ]
    async with serving(projects={"exclude": ["shunned"]}) as api:
        for change, named in cases:
            assert named in (await send(api, failure | change, 422))["error"]
        await send(api, event("execution.completed"), 404)
        assert not event_log_path(api.ctx, "build-1").exists()
        await send(api, failure)
        assert "executionId" in (await send(api, failure | {"cwd": str(other)}, 409))["error"]


async def test_an_event_is_kept_without_secrets_under_a_name_of_ours(repo):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    failure = date_failure(repo, "../../outside") | {"error": f"refused {secret} and {TOKEN}"}
    async with serving() as api:
        await send(api, failure)
        [log] = (api.ctx.folder / "executions").iterdir()
    assert log.stem.isalnum()
    assert "refused [redacted] and [redacted]" in log.read_text()


async def test_a_log_that_a_crash_left_is_scanned_at_the_start_and_goes_on(repo):
    async with serving() as api:
        log = event_log_path(api.ctx, "build-1")
    write_lines(log, [date_failure(repo)])
    log.write_text(log.read_text() + '{"type": "task.')

    async def gotchas():
        return answer(await api.get("/gotchas"))["gotchas"]

    async with serving() as api:
        await until(gotchas)
        await send(api, event("task.completed", task="T2"))
        analysis = (await send(api, event("execution.completed")))["analysis"]
    assert (analysis["totalTasks"], analysis["malformedLines"]) == (2, 1)


async def test_three_events_out_are_streamed_and_resume_across_a_restart(repo):
    async with serving() as api, api.stream("GET", "/events") as stream:
        assert stream.headers["Content-Type"].startswith("text/event-stream")
        for number in range(3):
            await send(api, date_failure(repo, f"build-{number}"))
        for _ in range(2):
            await send(api, event("execution.completed", "build-2"))
        gotcha, proposal, analysis = live = await next_events(stream.aiter_lines(), 3)
    names = ["sia.gotcha.extracted", "sia.proposal.created", "sia.analysis.completed"]
    assert [name for _, name, _ in live] == names
    assert gotcha[2]["entry"]["content"] == DATE_FIX
    assert proposal[2]["proposal"]["knowledgeEntryId"] == gotcha[2]["knowledgeEntryId"]
    assert (analysis[2]["executionId"], analysis[2]["failedTasks"]) == ("build-2", 1)

    async with serving(port=api.base_url.port) as api:
        number = await proposed(api, repo)
        *missed, later = await replayed(api, gotcha[0], 3)
        assert [event[:2] for event in missed] == [proposal[:2], analysis[:2]]
        assert later[2]["proposalId"] == number
        assert (await replayed(api, "0", 1))[0][:2] == gotcha[:2]
        refused = await api.get("/events", headers={"Last-Event-ID": "x"})
        assert "Last-Event-ID" in answer(refused, 422)["error"]


async def test_a_stream_with_no_known_place_starts_from_now_and_is_kept_alive(repo, monkeypatch):
    monkeypatch.setattr(events, "KEEP_ALIVE_SECONDS", 0.01)
    monkeypatch.setattr(wakeup, "POLL_SECONDS", 0.02)
    async with serving() as api:
        await proposed(api, repo)
        for headers in ({}, {"Last-Event-ID": "9" * 30}):
            async with api.stream("GET", "/events", headers=headers) as stream:
                lines = stream.aiter_lines()
                assert [await anext(lines) for _ in range(4)] == [": keep-alive", ""] * 2
                number = await proposed(api, repo, f"Mind the {len(headers)} gates.")
                [(_, _, data)] = await next_events(lines, 1)
                assert data["proposalId"] == number
