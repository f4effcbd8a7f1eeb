import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from signkeeper.core import updater
from signkeeper.core.updater import Learning, UserError
from tests.support.examples import CHECKOUT, blocks, run_lines
from tests.support.git import git
from tests.support.running import cli, write_config

FILE = Path("CLAUDE.md")
START = "# App\n\nKeep changes small.\n"
CACHE = Learning(
    type="success",
    hypothesis="Cache the parser",
    outcome="Twice as fast",
    lesson="Parse each file once.",
    date="2026-03-02",
    iteration="5",
    tags=("speed", "parser"),
)
AS_JSON = {
    "type": "success",
    "hypothesis": "Cache the parser",
    "outcome": "Twice as fast",
    "lesson": "Parse each file once.",
    "timestamp": "2026-03-02",
    "iterationId": "5",
    "tags": ["speed", "parser"],
}
LINE = "- **Cache the parser** (2026-03-02 (iter #5)): Parse each file once. [speed, parser]"


@pytest.fixture(autouse=True)
def in_project(repo, monkeypatch):
    monkeypatch.chdir(repo)


def commits():
    return int(git(".", "rev-list", "--count", "HEAD")) - 1


def counts():
    status = json.loads(cli("status", "--json").stdout)
    return {name: status[name] for name in ("pending", "applied", "projects") if status[name]}


def visible_lines():
    return [line for line in FILE.read_text().splitlines() if line and line[:4] != "<!--"]


def test_each_type_has_its_subsection_newest_first_and_all_else_is_kept():
    failure = Learning(type="failure", hypothesis="Threads", lesson="Slower.", date="2026-03-03")
    insight = Learning(type="insight", hypothesis="Size", lesson="Untested.", date="2026-03-04")
    updater.record([CACHE, failure, insight], apply=True)
    updater.record(replace(failure, hypothesis="Forks"), apply=True)
    assert FILE.read_text().startswith(START)
    assert visible_lines()[2:] == [
        "## Improvement Loop Learnings",
        "### What Works",
        LINE,
        "### What Doesn't Work",
        "- **Forks** (2026-03-03): Slower.",
        "- **Threads** (2026-03-03): Slower.",
        "### Current Capability Gaps",
        "- **Size** (2026-03-04): Untested.",
    ]


def test_a_learning_is_a_proposal_unless_the_caller_asks_to_apply():
    recorded = updater.record(CACHE)
    assert (recorded.proposals, recorded.added, recorded.written) == ((1,), 1, 0)
    assert FILE.read_text() == START
    cli("approve", 1)
    assert LINE in visible_lines()


def test_a_batch_is_one_commit():
    recorded = updater.record([replace(CACHE, iteration=str(n)) for n in range(3)], apply=True)
    assert (recorded.written, commits()) == (3, 1)
    assert git(".", "rev-parse", "HEAD").startswith(recorded.commit)
    assert [learning.iteration for learning in updater.read()] == ["2", "1", "0"]


@pytest.mark.parametrize(
    ("change", "entries"),
    [
        ({}, 1),
        ({"date": "2026-04-01"}, 1),
        ({"hypothesis": "Memoise"}, 2),
        ({"iteration": "6"}, 2),
        ({"type": "insight"}, 2),
    ],
)
def test_the_same_words_are_another_entry_only_from_another_experiment(change, entries):
    first = replace(CACHE, lesson="Use `parse_once`, not `parse`.")
    updater.record(first, apply=True)
    assert updater.record(replace(first, **change)).added == entries - 1
    cli("review", typed="a\n")  # which first withdraws whatever the file says already
    assert len(updater.read()) == entries == commits()


def test_one_that_is_twice_in_a_batch_or_in_the_file_by_hand_is_not_repeated():
    FILE.write_text(f"## Improvement Loop Learnings\n\n### What Works\n{LINE}\n")
    other = replace(CACHE, iteration="6")
    recorded = updater.record([CACHE, other, other], apply=True)
    assert (recorded.added, recorded.written, len(updater.read())) == (1, 1, 2)


def test_apply_does_not_overrule_a_rejection():
    updater.record(CACHE)
    cli("reject", 1)
    assert updater.record(CACHE, apply=True).written == 0
    assert FILE.read_text() == START


def test_a_dry_run_gives_the_diff_that_would_be_made_and_stores_nothing():
    diff = updater.record(CACHE, apply=True, dry_run=True).diff
    assert (FILE.read_text(), counts()) == (START, {})
    updater.record(CACHE, apply=True)
    added = [line[1:] for line in diff.splitlines()[2:] if line.startswith("+")]
    assert FILE.read_text() == START + "\n".join(added) + "\n"
    assert updater.record(CACHE, dry_run=True).diff == ""


@pytest.mark.parametrize(
    ("layout", "line"), [("section", "+**Solution**: Wait."), ("bullet", "+- Wait.")]
)
def test_a_dry_run_of_add_shows_the_other_layouts(layout, line):
    write_config(signs={"layout": layout})
    words = ("--title", "Pace", "--problem", "Too fast.", "--solution", "Wait.")
    assert line in cli("add", *words, "--apply", "--dry-run").stdout.splitlines()
    assert (FILE.read_text(), counts()) == (START, {})


def test_a_missing_file_is_created_only_if_that_is_allowed():
    Path("api").mkdir()
    with pytest.raises(UserError, match="does not exist"):
        updater.record(CACHE, target="api/CLAUDE.md", apply=True, create=False)
    assert counts() == {}
    updater.record(CACHE, target="api/CLAUDE.md", apply=True)
    assert (len(updater.read(target="api/CLAUDE.md")), updater.read()) == (1, [])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"type": "win"}, "`type` must be 'success', 'failure' or 'insight'"),
        ({"lesson": " "}, "`lesson` is missing"),
        ({"hypothesis": "x" * 301}, "`hypothesis` has 301 characters"),
        ({"date": "01/02/2026"}, "`date` is not a date"),
    ],
)
def test_one_bad_learning_is_named_and_none_of_its_batch_is_stored(change, named):
    with pytest.raises(UserError, match=f"Learning 2: {named}"):
        updater.record([CACHE, replace(CACHE, **change)], apply=True)
    assert counts() == {}


FOUND = {"type": "improvement-found", "modification": {"type": "speed", "files": ["a.ts", "b.ts"]}}
TRIED = {"type": "no-improvements", "cost": {"experiment": 0.4}}
GAP = {"evaluationDetails": {"failedAt": "smoke"}}


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (FOUND, [("success", "speed", "a.ts, b.ts")]),
        ({"type": "improvement-found"}, [("success", "Unknown improvement", "target files")]),
        (TRIED, [("failure", "Experimental improvements", "did not yield")]),
        (TRIED | {"cost": {"experiment": 0}}, []),
        ({"type": "error", "modification": None} | GAP, [("insight", "smoke tier", "smoke tier")]),
        (
            TRIED | GAP,
            [
                ("failure", "Experimental improvements", "did not"),
                ("insight", "smoke tier", "smoke"),
            ],
        ),
    ],
)
def test_an_iteration_result_gives_a_success_a_failure_or_an_insight(result, expected):
    learnings = updater.from_iteration(result | {"iterationNumber": 0})
    for learning, (kind, hypothesis, words) in zip(learnings, expected, strict=True):
        assert (learning.type, learning.hypothesis, learning.iteration) == (kind, hypothesis, "0")
        assert words in learning.lesson


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"iteration": "", "tags": ()},
        {"iteration": "run-7b", "hypothesis": "Why (not) `a**b`? " + "Long. " * 30 + "End"},
        {"lesson": "Index as a[0]\n## Not a heading, for @team [sic]", "tags": ()},
    ],
)
def test_learnings_read_back_as_they_were_recorded(change):
    learning = replace(CACHE, **change)
    updater.record(learning, apply=True)
    assert updater.read() == [replace(learning, outcome="")]
    assert updater.record(updater.read()).added == 0


def test_secrets_are_redacted_in_every_field():
    secret = "ghp_" + "a1B2c3D4e5" * 4
    leaky = dict.fromkeys(("hypothesis", "lesson", "iteration"), secret)
    updater.record(replace(CACHE, **leaky, tags=(secret,)), apply=True)
    assert commits() == 1
    assert secret not in git(".", "log", "-p")


async def test_it_can_be_called_from_an_event_loop_in_another_folder(repo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert updater.record(CACHE, project=repo, apply=True).file == repo / FILE


@pytest.mark.parametrize(
    ("given", "written"),
    [(AS_JSON, 1), ([AS_JSON, AS_JSON | {"iterationId": 6}], 2), (TRIED | GAP, 2)],
)
def test_the_command_takes_one_learning_a_list_or_an_iteration_result(given, written):
    recorded = json.loads(cli("learn", "--apply", "--json", typed=json.dumps(given)).stdout)
    assert (recorded["written"], commits()) == (written, 1)
    assert len(json.loads(cli("learnings", "--json").stdout)) == written


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(AS_JSON, indent=2).replace("\n", "\r\n").encode("utf-16"),
        json.dumps(AS_JSON | {"type": "Success", "timestamp": "2026-03-02T23:10:00Z"}).encode(),
        json.dumps({key.upper(): value for key, value in AS_JSON.items()}).encode("utf-8-sig"),
    ],
    ids=["PowerShell", "a capital and a time", "BOM and the keys' case"],
)
def test_the_json_reads_the_same_however_it_was_saved(saved):
    assert f"+{LINE}" in cli("learn", "--dry-run", typed=saved).stdout.splitlines()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ('{"type": "success",\n}', "not valid JSON"),
        ("[" * 100_000, "nests too deeply"),
        ("[1]", "learning 1: it must be a set of named fields"),
        ('{"type": "success"}', "`hypothesis` is missing"),
        ('{"type": "no-improvements", "cost": {"experiment": NaN}}', "must be a number"),
        ('{"lesson": "a", "lesson": "b"}', "'lesson' twice"),
        (json.dumps(TRIED | {"cost": {"experiment": "1,5"}}), "`cost.experiment` must be a number"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json_gets_a_message_that_names_the_cause(text, cause):
    assert cause in cli("learn", typed=text, code=1).stderr


def test_the_command_fails_while_it_cannot_write_and_apply_finishes_later():
    lock = Path(".git/index.lock")
    lock.touch()
    assert "not written yet" in cli("learn", "--apply", typed=json.dumps(AS_JSON), code=1).stdout
    lock.unlink()
    cli("apply")
    assert "Cache the parser (success, 2026-03-02" in cli("learnings").stdout


def test_the_documented_python_runs():
    exec(blocks("docs/reference/integrations.md", "python")[0], {})
    assert counts() == {"pending": 1, "applied": 1, "projects": 1}


def test_the_documented_json_round_trips():
    [example] = blocks("docs/reference/integrations.md", "json")
    Path("learning.json").write_text(example)
    *_, read_back = run_lines(blocks("docs/reference/integrations.md", "sh")[1])
    assert json.loads(read_back) == [json.loads(example) | {"outcome": ""}]


def test_exactly_the_documented_names_are_public():
    section = (CHECKOUT / "docs/reference/integrations.md").read_text().partition("| name |")[2]
    table = section.partition("\n\n")[0]
    assert sorted(re.findall(r"^\| `(\w+)", table, re.MULTILINE)) == sorted(updater.__all__)
