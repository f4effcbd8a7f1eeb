import pytest

from signkeeper.core.domain.finding import Finding, Kind
from signkeeper.core.learn.scan import scan
from signkeeper.core.review.card import card_for
from signkeeper.core.review.concise import concise, title_for
from signkeeper.core.review.submit import Entry, submit
from tests.support.running import context, work
from tests.support.sessions import ran, said

RULE = "Run `make seed` first: the database starts empty."


@pytest.mark.parametrize(
    ("rule", "title"),
    [
        ("Use pnpm, not npm.", "Using pnpm"),
        ("Never push to main without asking the owner of the release.", "Pushing to main"),
        ("Always run the tests before committing.", "Running the tests before committing"),
        ("Do not edit files under `gen/`; they are generated.", "Editing files under gen/"),
        ("When you fix a bug, add a test that fails without the fix.", "Adding a test"),
        ("Run `uv run pytest -x -q tests/unit` after each change to it.", "Running uv run pytest"),
        ("Commit messages must start with a ticket.", "Commit messages"),
        ("All timestamps are stored in UTC.", "All timestamps"),
        ("Write the report to /tmp/run-8f2/out.md every time.", "Writing the report"),
        ("Verwende immer `pnpm` statt `npm`.", "pnpm"),
        ("Schreibe Kommentare immer auf Deutsch.", "Schreibe, Kommentare, Deutsch"),
        ("コミットの前に必ずテストを実行してください。", "コミット, テスト, 実行"),
        ("Run `pnpm -F @shop/web check`, not `tsc`.", "Running pnpm -F shop/web"),
        ("x" * 200, "Rule"),
    ],
)
def test_a_title_names_the_rules_subject_in_a_few_whole_words(rule, title):
    assert title_for(rule) == title


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (("Seed first", "Tests find no rows."), ("Seed first", "Tests find no rows.")),
        (("", ""), ("Running make seed first", "")),
        ((RULE, "The database starts empty."), ("Running make seed first", "")),
        (("Seed the data…", "No rows. And so the…"), ("Running make seed first", "No rows.")),
        (("Mind /tmp/a1/db", "`no '/tmp/a1/db'`."), ("Running make seed first", "")),
        (("Seeds", "No rows. No tmp/clones/q6b9/a.ts."), ("Seeds", "No rows.")),
        (("Mind $TMPDIR/db", "It reads `${TMPDIR}/a1`."), ("Running make seed first", "")),
        (("Seeds", "The call fails, as databases start empty."), ("Seeds", "")),
        (("Clear tmp/clones/ first", ""), ("Clear tmp/clones/ first", "")),
        (("Seeds", "Not in src/attempt/a.ts."), ("Seeds", "Not in src/attempt/a.ts.")),
    ],
)
def test_a_title_and_a_cause_are_whole_lasting_and_not_the_rule_again(given, expected):
    title, problem = given
    found = Finding(key="k", kind=Kind.GOTCHA, rule=RULE, title=title, problem=problem, evidence=())
    assert (concise(found).title, concise(found).problem, concise(found).rule) == (*expected, RULE)


async def test_an_error_that_may_not_be_quoted_does_not_cost_the_lesson(repo):
    blocked = ran("sleep 60; gh pr checks 16", "Blocked: sleep 60, then gh pr checks 16", code=1)
    work(repo, [blocked, ran("gh pr checks 16 --watch", "pass")], sessions=3)
    async with context() as ctx:
        await scan(ctx)
        text = (await card_for(ctx, 1)).text
    assert "`sleep`" in text
    assert "checks 16" not in text


async def test_sections_from_each_source_say_each_thing_once(repo):
    glob = ran("grep -r x --include=*.ts .", "zsh:1: no matches found: --include=*.ts", code=1)
    work(repo, [glob, ran("grep -r x --include='*.ts' .", "a.ts")], sessions=3)
    work(repo, [said("From now on, always use pnpm, not npm.")])
    async with context() as ctx:
        await scan(ctx)
        await submit(ctx, repo, Entry(solution="Keep functions short, and name them well."))
        texts = [(await card_for(ctx, number)).text for number in (1, 2, 3)]
    assert [text.partition("\n**Solution**")[0] for text in texts] == [
        "### Unquoted globs in zsh\n\n**Problem**: `no matches found: --include=*.ts`",
        "### Using pnpm\n",
        "### Keeping functions short\n",
    ]
