import json
from datetime import timedelta

import pytest

from signkeeper.core.domain.finding import Finding, Kind, Sighting
from signkeeper.core.domain.knowledge import Query
from signkeeper.core.reports.knowledge import look_up
from signkeeper.core.store import lessons, transcripts
from tests.support.api import answer, serving
from tests.support.running import Clock, cli, context, failed_wrapper, work


async def know(ctx, root, rule, kind=Kind.GOTCHA, sessions=1, **fields):
    now = ctx.now()
    seen = [Sighting(f"s{n}", f"{rule}-{n}", now + timedelta(seconds=n)) for n in range(sessions)]
    finding = Finding(
        key=rule, kind=kind, rule=rule, title="", problem="", evidence=tuple(seen), **fields
    )
    async with ctx.store.transaction() as db:
        project = await transcripts.project_at(db, root)
        return await lessons.save(db, project, finding, known=None, source="x", start=50, now=now)


async def rules(ctx, **query):
    return [entry.lesson.finding.rule for entry in (await look_up(ctx, Query(**query))).entries]


@pytest.mark.parametrize(
    ("pattern", "asked", "matches"),
    [
        ("*.sql", "*.sql", True),
        ("*.sql", "db/001.sql", True),
        ("*.sql", "db/**/*.sql", True),
        ("*.sql", "001.sqlite", False),
        ("*.sql", "*.ts", False),
        ("db/*.sql", "*.sql", True),
        ("db/*.sql", "./db/001.sql", True),
        ("db/*.sql", "/home/dev/app/db/001.sql", True),
        ("db/*.sql", "db\\001.sql", True),
        ("db/*.sql", "mongodb/001.sql", False),
        ("**/*.test.ts", "cart.test.ts", True),
        ("src/**/*.ts", "src/cart.ts", True),
        ("src/cart.ts", "src/**/*.ts", True),
        ("src/cart.ts", "src/**", True),
        ("src/cart.ts", "art.ts", False),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("app/[id]/page.tsx", "app/[id]/*", True),
        ("cart.h", "*.[ch]", True),
        ("a_b.py", "a%", False),
        ("*.sql", "' OR 1=1 --", False),
    ],
)
async def test_a_query_takes_a_glob_or_a_path(repo, pattern, asked, matches):
    async with context() as ctx:
        await know(ctx, repo, "about files", file_patterns=("other.txt", pattern))
        await know(ctx, repo, "about no file")
        assert await rules(ctx, file=asked) == ["about files"] * matches


async def test_knowledge_is_queried_by_type_file_action_confidence_and_project(repo, tmp_path):
    cases = [
        ("/knowledge", {}, "dates pairs tabs"),
        ("/knowledge", {"type": "decision"}, "tabs"),
        ("/knowledge", {"filePattern": "src/cart.ts"}, "pairs"),
        ("/knowledge", {"actionType": "update"}, "dates pairs"),
        ("/knowledge", {"actionType": "DATE"}, ""),
        ("/knowledge", {"minConfidence": 0.65}, "dates pairs"),
        ("/knowledge", {"minConfidence": 0.651}, "dates"),
        ("/knowledge", {"project": "other"}, "tabs"),
        ("/knowledge", {"project": str(repo / "src")}, "dates pairs"),
        ("/knowledge", {"project": "unknown"}, ""),
        ("/gotchas", {}, "dates"),
        ("/gotchas", {"filePattern": "*.sql", "actionType": "DELETE"}, ""),
        ("/patterns", {"filePattern": "*.ts", "actionType": "UPDATE"}, "pairs"),
    ]
    (repo / "src").mkdir()
    async with serving() as api:
        await know(api.ctx, tmp_path / "other", "tabs", Kind.DECISION)
        about = {"file_patterns": ("*.ts",), "actions": ("UPDATE",), "offered": False}
        await know(api.ctx, repo, "pairs", Kind.PATTERN, 2, **about)
        about = {"file_patterns": ("*.sql",), "actions": ("CREATE", "UPDATE")}
        await know(api.ctx, repo, "dates", Kind.GOTCHA, 3, **about)
        for path, query, expected in cases:
            entries, total = answer(await api.get(path, params=query)).values()
            assert ([entry["content"] for entry in entries], total) == (
                expected.split(),
                len(entries),
            )

        page = answer(await api.get("/knowledge", params={"limit": 1, "offset": 1}))
        beyond = answer(await api.get("/knowledge", params={"offset": 10**30, "limit": 10**30}))
        assert beyond == {"entries": [], "total": 3}
    [entry] = page["entries"]
    assert page["total"] == 3
    assert entry == entry | {
        "id": "2",
        "type": "pattern",
        "project": str(repo),
        "filePatterns": ["*.ts"],
        "actionTypes": ["UPDATE"],
        "confidence": 0.65,
        "occurrences": 2,
        "source": {"executionId": "s0", "taskId": "pairs-0", "agentType": "other"},
    }


async def test_the_confidence_that_is_filtered_on_has_decayed(repo):
    clock = Clock()
    async with context(clock) as ctx:
        await know(ctx, repo, "old", sessions=2)
        clock.skip(days=29)
        assert await rules(ctx, min_confidence=0.65) == ["old"]
        clock.skip(days=92)
        await know(ctx, repo, "fresh")
        assert await rules(ctx, min_confidence=0.46) == ["fresh"]
        assert await rules(ctx, min_confidence=0.45) == ["fresh", "old"]


async def test_lapsed_and_merged_lessons_are_left_out(repo):
    async with context() as ctx:
        ids = [await know(ctx, repo, rule) for rule in ("kept", "merged", "lapsed")]
        async with ctx.store.transaction() as db:
            kept, merged, lapsed = await lessons.by_ids(db, ids)
            await lessons.merge(db, merged, kept, ctx.now())
            await db.update("lessons", lapsed.id, {"current": False})
        assert await rules(ctx) == ["kept"]


def test_the_command_lists_what_was_extracted(repo):
    assert "Nothing matches" in cli("knowledge").stdout
    work(repo, failed_wrapper(), 3)
    cli("extract")
    found = json.loads(cli("knowledge", "--type", "gotcha", "--action", "RUN", "--json").stdout)
    [entry] = found["entries"]
    assert (entry["confidence"], entry["source"]["agentType"]) == (0.8, "claude")
    shown = cli("knowledge", "--project", repo, "--min-confidence", "0.8").stdout
    assert entry["content"] in shown and "app_one · 80% · seen 3 times" in shown
    assert "Nothing matches" in cli("knowledge", "--file", "*.sql").stdout
    cli("knowledge", "--min-confidence", "80", code=2)
