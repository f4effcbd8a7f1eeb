import asyncio
from datetime import datetime

from signkeeper.core.review import verdicts
from tests.support.api import DATE_FIX, answer, date_failure, proposed, serving
from tests.support.git import git
from tests.support.running import bad_flag, failed_wrapper, until, work


async def listed(api, **filters):
    return answer(await api.get("/proposals", params=filters))["proposals"]


async def test_approving_writes_and_commits_at_once_and_then_reads_approved(repo):
    work(repo, failed_wrapper(), 3)
    async with serving() as api:
        [pending] = await until(lambda: listed(api, status="pending"))
        [entry] = answer(await api.get("/gotchas"))["gotchas"]
        assert (pending["id"], pending["knowledgeEntryId"]) == ("1", entry["id"])
        assert pending["proposedSection"] == "## Signs (Accumulated Learnings)"
        assert (pending["reviewedAt"], pending["reviewerNotes"]) == (None, None)
        assert pending["project"] == str(repo)

        done = answer(await api.post("/proposals/1/approve", json={"notes": "Seen it too."}))
        assert done["success"] and done["written"] and done["committed"]
        assert done["appliedContent"] == pending["proposedContent"]
        assert done["appliedContent"] in git(repo, "show", f"{done['commit']}:CLAUDE.md")

        [approved] = await listed(api, status="approved")
        assert (approved["status"], approved["reviewerNotes"]) == ("approved", "Seen it too.")
        times = [datetime.fromisoformat(approved[name]) for name in ("createdAt", "reviewedAt")]
        assert times == sorted(times)
        assert await listed(api, status="pending") == []


async def test_a_verdict_twice_is_fine_and_the_other_verdict_conflicts(repo):
    async with serving() as api:
        liked, disliked = await proposed(api, repo), await proposed(api, repo, "Never use `mill`.")
        approvals = [api.post(f"/proposals/{liked}/approve") for _ in range(4)]
        first, *others = map(answer, await asyncio.gather(*approvals))
        assert first["committed"] and others == [first] * 3
        assert git(repo, "rev-list", "--count", "HEAD") == "2"
        answer(await api.post(f"/proposals/{liked}/reject", json={"notes": "No."}), 409)

        for _ in range(2):
            rejected = await api.post(f"/proposals/{disliked}/reject", json={"notes": "Too wide."})
            assert answer(rejected) == {"success": True}
        answer(await api.post(f"/proposals/{disliked}/approve"), 409)
        [rejected] = await listed(api, status="rejected")
        assert (rejected["id"], rejected["reviewerNotes"]) == (disliked, "Too wide.")
        assert "Never" not in (repo / "CLAUDE.md").read_text()


async def test_a_bad_verdict_changes_nothing(repo):
    async with serving() as api:
        number = await proposed(api, repo)
        for unknown in ("7", "0", "-1", "abc", "1.0", "١", "9" * 19, "9" * 5000):
            for verdict in ("approve", "reject"):
                answer(await api.post(f"/proposals/{unknown}/{verdict}"), 404)
        for verdict, body in [
            ("reject", None),
            ("reject", {"notes": "x" * 2001}),
            ("approve", {"notes": 5}),
        ]:
            refused = await api.post(f"/proposals/{number}/{verdict}", json=body)
            assert "notes" in answer(refused, 422)["error"]
        await verdicts.revise(api.ctx, int(number), wording={"solution": "Something else."})
        answer(await api.post(f"/proposals/{number}/approve", json={"revision": 1}), 409)
        assert [proposal["status"] for proposal in await listed(api)] == ["pending"]


async def test_the_answer_tells_what_was_not_written_or_not_committed(repo):
    async with serving() as api:
        first, second = await proposed(api, repo), await proposed(api, repo, "Keep logs short.")
        (repo / "CLAUDE.md").write_text("# App\n\nUnsaved work.\n")
        dirty = answer(await api.post(f"/proposals/{first}/approve"))
        assert (dirty["written"], dirty["committed"], dirty["commit"]) == (True, False, None)
        assert dirty["trouble"] and dirty["appliedContent"] in (repo / "CLAUDE.md").read_text()

        repo.rename(repo.with_name("moved"))
        gone = answer(await api.post(f"/proposals/{second}/approve"))
        assert (gone["written"], gone["appliedContent"]) == (False, "")
        assert gone["trouble"]


async def test_an_undone_sign_no_longer_reads_approved(repo):
    async with serving() as api:
        number = await proposed(api, repo)
        answer(await api.post(f"/proposals/{number}/approve"))
        await verdicts.undo(api.ctx, int(number), by="someone")
        [undone] = await listed(api)
        assert (undone["status"], undone["stage"]) == ("rejected", "retired")


async def test_proposals_are_filtered_by_project(repo, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    async with serving() as api:
        own, _ = await proposed(api, repo), await proposed(api, other)
        assert len(await listed(api)) == 2
        for project in (str(repo), repo.name):
            assert [proposal["id"] for proposal in await listed(api, project=project)] == [own]
        assert await listed(api, project="unknown") == []


async def test_the_section_map_puts_a_category_under_its_heading_as_one_bullet(repo):
    before = "# App\n\n## Database Conventions\n\n- Name tables in the plural.\n"
    (repo / "CLAUDE.md").write_text(f"{before}\n## Style\n")
    git(repo, "commit", "-qam", "Add sections")
    async with serving(signs={"sections": {"database": "## Database Conventions"}}) as api:
        for number in range(3):
            answer(await api.post("/events", json=date_failure(repo, f"build-{number}")))
        await proposed(api, repo)
        mapped, unmapped = await listed(api)
        assert mapped["proposedSection"] == "## Database Conventions"
        assert unmapped["proposedSection"] == "## Signs (Accumulated Learnings)"
        done = answer(await api.post(f"/proposals/{mapped['id']}/approve"))
    assert done["appliedContent"] == f"- {DATE_FIX}"
    section = (repo / "CLAUDE.md").read_text().partition("## Style")[0]
    assert section.startswith(before) and section.strip().endswith(f"\n- {DATE_FIX}")


async def test_a_verdict_here_settles_the_card_on_the_phone_and_the_reverse(repo, telegram):
    for program in ("mill", "loom", "kiln"):
        work(repo, bad_flag(program), 3)
    async with serving(telegram.config()) as api:
        await until(lambda: len(telegram.cards) == 3)
        liked, disliked, tapped = telegram.cards

        answer(await api.post(f"/proposals/{liked.number}/approve"))
        answer(await api.post(f"/proposals/{disliked.number}/reject", json={"notes": "Not now"}))
        await until(lambda: "committed" in liked.text and "Not now" in disliked.text)
        assert "Approved by the API" in liked.text and telegram.cards == [tapped]

        telegram.tap(tapped, "Approve")
        await until(lambda: tapped.button("Undo"))
        assert await listed(api, status="pending") == []
        answer(await api.post(f"/proposals/{tapped.number}/reject", json={"notes": "No"}), 409)


async def test_an_approval_writes_the_words_that_it_gives_and_can_be_undone(repo):
    before = (repo / "CLAUDE.md").read_bytes()
    async with serving() as api:
        route = f"/proposals/{await proposed(api, repo)}"
        for wrong in ({"rule": "Run `mill all`."}, {"solution": " "}):
            assert (
                next(iter(wrong))
                in answer(await api.post(f"{route}/approve", json=wrong), 422)["error"]
            )
        body = {"solution": "Run `mill all`.", "revision": 1}
        first, second = [answer(await api.post(f"{route}/approve", json=body)) for _ in range(2)]
        committed = git(repo, "show", "HEAD:CLAUDE.md")
        assert first == second and "mill all" in committed and "mill build" not in committed
        assert answer(await api.get(route))["solution"] == "Run `mill all`."

        undone = answer(await api.post(f"{route}/undo"))
        assert (undone["stage"], undone["commit"]) == ("retired", git(repo, "rev-parse", "HEAD"))
    assert (repo / "CLAUDE.md").read_bytes() == before


async def test_the_evidence_the_signs_the_status_and_the_stats_can_be_read(repo):
    work(repo, failed_wrapper(), 3)
    async with serving() as api:
        await until(lambda: listed(api))
        assert len(answer(await api.get("/proposals/1"))["evidence"]) == 3
        answer(await api.post("/proposals/1/reject", json={"notes": "No."}))
        reopened = answer(await api.post("/proposals/1/undo"))
        assert (reopened["stage"], reopened["written"]) == ("pending", False)
        answer(await api.post("/proposals/1/approve"))

        [sign] = answer(await api.get("/signs", params={"project": repo.name}))["signs"]
        assert (sign["number"], sign["record"]["failedBefore"]) == (1, 3)
        assert answer(await api.get("/status"))["applied"] == 1
        stats = answer(await api.get("/stats"))
        assert (stats["cost"]["failedCalls"], stats["signs"][0]["before"]) == (3, ["failed"] * 3)
        answer(await api.get("/stats", params={"project": "unknown"}), 404)
