import json
from pathlib import Path

import pytest
import yaml

from signkeeper.core.exchange import backlog_import
from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.status import overview
from signkeeper.core.store import proposals
from tests.support.examples import blocks, run_lines
from tests.support.git import git
from tests.support.running import cli, context, daemon, failed_wrapper, until, work, write_config

BACKLOG = Path(".claude/learnings/backlog.yaml")
SECRET = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture(autouse=True)
def in_project(repo, monkeypatch):
    monkeypatch.chdir(repo)
    BACKLOG.parent.mkdir(parents=True)


def entry(name="seed", **fields):
    words = {"title": f"About {name}", "problem": "It fails.", "solution": f"Run `make {name}`."}
    return {"id": name, **words, **fields}


def text_of(*entries):
    return yaml.safe_dump({"version": 1, "learnings": entries}, allow_unicode=True)


def write(*entries):
    BACKLOG.write_text(text_of(*entries))


def waiting():
    return json.loads(cli("review", "--json").stdout)["proposals"]


def status():
    return json.loads(cli("status", "--json").stdout)


def test_entries_arrive_pending_whatever_the_file_claims(repo):
    claims = ("pending", "approved", "rejected", "applied")
    write(*(entry(claim, status=claim) for claim in claims))
    cli("backlog", "import")
    cli("apply")
    assert [proposal["status"] for proposal in waiting()] == ["pending"] * 4
    assert git(repo, "diff", "HEAD") == ""
    assert git(repo, "rev-list", "--count", "HEAD") == "1"


async def test_low_medium_and_high_start_at_50_65_and_80_and_only_high_is_a_card(repo):
    write(*(entry(level, confidence=level) for level in ("low", "medium", "high")))
    async with context() as ctx:
        new = (await backlog_import.import_if_changed(ctx, repo)).new
        assert [proposal.lesson.confidence(ctx.now()) for proposal in new] == [50, 65, 80]
        assert await proposals.due(ctx.store.read, ctx.now()) == new[2:]


def test_an_approved_entry_goes_to_its_target_with_its_origin(repo):
    (repo / "api").mkdir()
    solution = "Quote it:\n```sh\nyq '.a['\"$N\"']'\n```\n"
    BACKLOG.write_text(
        "extracted-from: sprint-4\n" + text_of(entry(target="api\\CLAUDE.md", solution=solution))
    )
    cli("backlog", "import")
    cli("approve", 1)
    written = (repo / "api/CLAUDE.md").read_text()
    assert "`yq '.a['\"$N\"']'`" in written
    assert "**Origin**: backlog, sprint-4" in written


def test_rereading_adds_nothing_and_a_rejection_is_remembered():
    write(entry("one"), entry("two"))
    cli("backlog", "import")
    cli("reject", 1)
    write(entry("one", solution="Reworded."), entry("two"), entry("one") | {"id": "renamed"})
    imported = json.loads(cli("backlog", "import", "--json").stdout)
    assert imported == {"new": [], "known": 3, "faults": []}
    assert [proposal["number"] for proposal in waiting()] == [2]


def test_an_id_that_is_used_again_for_another_lesson_is_another_entry():
    for name in ("one", "two"):
        write(entry(name) | {"id": "learning-1"})
        cli("backlog", "import")
    assert len(waiting()) == 2


def test_a_correction_in_the_file_reaches_the_proposal_and_makes_a_new_revision():
    write(entry())
    cli("backlog", "import")
    write(entry(solution="Run `make seeds`.", confidence="high"))
    cli("backlog", "import")
    [proposal] = waiting()
    assert (proposal["solution"], proposal["confidence"]) == ("Run `make seeds`.", 0.8)
    for rewording in ((), ("--solution", "Run it.")):
        assert "has changed" in cli("approve", 1, "--revision", 1, *rewording, code=1).stderr


def test_a_reviewers_wording_outlasts_a_correction_in_the_file():
    write(entry())
    cli("backlog", "import")
    cli("review", typed="e Seed first.\nq\n")
    write(entry(solution="Run `make seeds`."))
    cli("backlog", "import")
    assert [proposal["solution"] for proposal in waiting()] == ["Seed first."]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"solution": " "}, "`solution` is missing"),
        ({"title": "x" * 121}, "`title` has 121 characters"),
        ({"problem": ["a"]}, "`problem` must be text"),
        ({"confidence": "sure"}, "`confidence` must be 'low', 'medium' or 'high'"),
        ({"status": "done"}, "`status` must be"),
        ({"taget": "api"}, "Rename it to `target`"),
        ({"target": "../CLAUDE.md"}, "`target` ../CLAUDE.md is outside the project"),
        ({"target": "~/.claude/CLAUDE.md"}, "is outside the project"),
        ({"target": ".git/CLAUDE.md"}, "is under .git"),
        ({"target": "setup.py"}, "is not an instruction file"),
    ],
)
@pytest.mark.parametrize("command", ["validate", "import"])
def test_a_bad_entry_is_named_by_id_and_field_and_the_others_are_kept(command, fields, named):
    write(entry("bad", **fields), entry("good"))
    error = cli("backlog", command, code=1).stderr
    assert "Entry 'bad'" in error
    assert named in error
    assert status()["pending"] == (command == "import")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version: 2\nlearnings: []", "`version` must be 1"),
        ("learnings: []", "`version` is missing"),
        ("version: 1\nlessons: []", "`learnings` is missing"),
        ("- a list", "must be a set of named fields"),
        ("version: 1\nlearnings:\n\t- id: a", "line 3: this is not valid YAML"),
        ("version: 1\nversion: 1", "line 2: this key is given twice"),
        ("a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]", "line 2: aliases"),
        ("a: " + "[" * 2000, "nests too deeply"),
        ("```yaml\nversion: 1\n```", "Remove the Markdown fence"),
        ("version:\xa01\nlearnings: []", "Line 1 has a no-break space"),
        ("? [a]\n: b", "not valid YAML"),
        ('a: "\\UFFFFFFFF"', "a character that YAML forbids"),
        ("version: 1\nlearnings: [" + "a," * 1001 + "]", "at most 1000"),
        ("#" * 2**20 + "\n", "larger than 1 MB"),
        (text_of(entry(), entry(title="Other")), "`id` is used twice"),
    ],
    ids=lambda value: value[:24],
)
def test_a_broken_or_hostile_file_gets_a_message_that_names_the_cause(text, cause):
    BACKLOG.write_text(text)
    assert cause in cli("backlog", "validate", code=1).stderr


def test_tags_run_nothing_and_words_stay_words(repo):
    BACKLOG.write_text(
        "version: 1\nhook: !!python/object/apply:os.mkdir [made]\nlearnings:\n"
        '- {id: 007, title: No, problem: 1.10, solution: "\\e[2JWait \\udcb2.", target: null}\n'
    )
    cli("backlog", "import")
    [proposal] = waiting()
    assert (proposal["title"], proposal["problem"], proposal["solution"]) == (
        "No",
        "1.10",
        "Wait \ufffd.",
    )
    assert not (repo / "made").exists()


def test_secrets_reach_neither_the_store_nor_a_message(tmp_path):
    leaky = entry(solution=f"Use {SECRET}.", source={"error": f"bad token {SECRET}"})
    write(leaky | {"id": SECRET}, entry("other", target=SECRET))
    assert SECRET not in cli("backlog", "import", code=1).output
    assert status()["pending"] == 1
    for file in (tmp_path / "machine/signkeeper_home").glob("signkeeper.db*"):
        assert SECRET.encode() not in file.read_bytes()


@pytest.mark.parametrize("command", ["import", "validate", "export"])
def test_a_link_out_of_the_project_is_not_followed(command, tmp_path):
    outside = tmp_path / "outside.yaml"
    outside.write_text(text_of(entry()))
    BACKLOG.symlink_to(outside)
    assert "link that leaves the project" in cli("backlog", command, code=1).stderr
    cli("extract")
    assert status()["pending"] == 0
    assert outside.read_text() == text_of(entry())


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda text: text.encode("utf-8-sig"), id="BOM"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode("utf-16"), id="UTF-16, CRLF"),
        pytest.param(lambda text: text.replace("\n", "\n\n").encode(), id="empty lines"),
        pytest.param(lambda text: text.replace("high", "HIGH").encode(), id="a value's case"),
        pytest.param(lambda text: text.replace("title", "Title").encode(), id="a key's case"),
        pytest.param(lambda text: text.replace("é", "e\u0301").encode(), id="decomposed accent"),
    ],
)
def test_it_reads_the_same_however_it_was_saved(saved):
    BACKLOG.write_bytes(saved(text_of(entry(title="Café", confidence="high"))))
    cli("backlog", "import")
    assert [(proposal["title"], proposal["confidence"]) for proposal in waiting()] == [
        ("Café", 0.8)
    ]


def test_the_config_gives_the_same_copy_paste_hints():
    write_config().write_text("[signs]\ncommit =\xa0false\n")
    assert "Line 2 has a no-break space" in cli("status", code=1).stderr


def test_extract_picks_up_the_backlog_of_the_current_project():
    write(entry(), entry("bad", title=""))
    result = cli("extract")
    assert "make seed" in result.stdout
    assert "could not be imported" in result.stderr
    assert "Entry 'bad': `title`" in status()["problems"][0]


async def test_the_daemon_picks_up_a_known_projects_backlog(repo):
    work(repo, failed_wrapper())
    async with daemon() as ctx:
        write(entry(confidence="high"))
        [card] = await until(lambda: proposals.due(ctx.store.read, ctx.now()))
    assert card.sign.title == "About seed"


async def test_a_scan_does_not_open_an_unchanged_backlog(repo, monkeypatch):
    write(entry())
    opened, read_text = [], backlog_import.read_text
    monkeypatch.setattr(
        backlog_import, "read_text", lambda file: opened.append(file) or read_text(file)
    )
    async with context() as ctx:
        await scan(ctx, here=repo)
        await scan(ctx)
    assert len(opened) == 1


async def test_an_excluded_projects_backlog_is_left_alone(repo):
    write(entry())
    async with context(projects={"exclude": [repo.name]}) as ctx:
        assert (await scan(ctx, here=repo)).new == []


@pytest.mark.parametrize("fix", [lambda: write(entry()), BACKLOG.unlink], ids=["fixed", "deleted"])
async def test_a_broken_backlog_stops_no_scan_and_shows_in_status_until_it_is_fixed(repo, fix):
    work(repo, failed_wrapper(), 3)
    BACKLOG.write_text("version: [")
    async with context() as ctx:
        assert (await scan(ctx)).new
    async with daemon() as ctx:  # which starts by clearing every report
        before = ctx.now()

        async def problems_after_a_scan():
            found = await overview(ctx)
            return found.last_scan > before and [found.problems]

        [[problem]] = await until(problems_after_a_scan)
        assert "backlog.yaml, line 1" in problem
    fix()
    async with context() as ctx:
        await scan(ctx)
        assert (await overview(ctx)).problems == []


def test_an_export_has_each_status_and_importing_it_adds_nothing(repo):
    write(*(entry(name) for name in ("a", "b", "c", "d")))
    cli("backlog", "import")
    cli("approve", 1, "--solution", "Do it\nanother way.")
    cli("reject", 2)
    cli("review", "--no-apply", typed="a\nq\n")
    work(repo, failed_wrapper(), 3)
    cli("extract")
    before = status()
    cli("backlog", "export", "--force")
    exported = yaml.safe_load(BACKLOG.read_text())["learnings"]
    claims = ["applied", "rejected", "approved", "pending", "pending"]
    assert [item["status"] for item in exported] == claims
    assert [item["confidence"] for item in exported[-2:]] == ["low", "high"]
    assert json.loads(cli("backlog", "import", "--json").stdout)["known"] == 5
    assert status() == before


def test_an_export_leaves_out_personal_signs():
    words = ("--title", "Mine", "--problem", "Slow.", "--solution", "Use my cache.")
    cli("add", *words, "--target", "CLAUDE.local.md")
    assert yaml.safe_load(cli("backlog", "export", "-").stdout)["learnings"] == []


def test_an_export_replaces_only_an_unedited_export_of_what_is_known(monkeypatch, tmp_path):
    write(entry())
    cli("backlog", "import")
    assert "someone else wrote" in cli("backlog", "export", code=1).stderr
    assert BACKLOG.read_text() == text_of(entry())
    cli("backlog", "export", "--force")
    cli("backlog", "export")
    exported = BACKLOG.read_text()
    BACKLOG.write_text(exported + "# A note.\n")
    assert "someone else wrote" in cli("backlog", "export", code=1).stderr
    BACKLOG.write_text(exported)
    monkeypatch.setenv("SIGNKEEPER_HOME", str(tmp_path / "teammate"))
    assert "not imported" in cli("backlog", "export", code=1).stderr


def test_the_template_is_valid_and_proposes_nothing_until_it_is_filled_in():
    template = cli("backlog", "template").stdout
    BACKLOG.write_text(template)
    assert "0 valid lessons" in cli("backlog", "validate").stdout
    BACKLOG.write_text(template.replace("\n# - ", "\n- ").replace("\n#   ", "\n  "))
    assert "1 valid lesson," in cli("backlog", "validate").stdout


def test_the_documented_example_and_commands_work():
    BACKLOG.write_text(blocks("docs/reference/backlog.md", "yaml")[0])
    *_, exported = run_lines(blocks("docs/reference/backlog.md", "sh")[0])
    assert "Run `make migrate` before `make test`." in exported
