"""How failures add up to lessons: joining, proof, counts, and what is stored."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from signkeeper.core.extractors.commands import EXTRACTOR
from signkeeper.core.extractors.commands.general import quotable
from tests.support.commands import EDIT, exits_0, fails, lessons
from tests.support.sessions import ROOT, ran, session


def missing(command, **fields):
    return fails(command, f"bash: {command.split()[0]}: command not found", **fields)


def unknown(command):
    return fails(command, f"Error: unknown flag: {command.split()[-1]}")


NEEDS_UV = [missing("pytest"), exits_0("uv run pytest")]
NEEDS_THE_NETWORK = [
    fails("git fetch", "ssh: Could not resolve host example.org"),
    exits_0("git fetch", unsandboxed=True),
]


def test_a_finding_says_all_that_a_card_shows():
    (found,) = lessons(NEEDS_UV, NEEDS_UV)
    assert found.title == "`uv run pytest`, not `pytest`"
    assert found.rule == "Run `uv run pytest`, not `pytest`, which is not on the PATH."
    assert found.problem == "`pytest` fails with `pytest: command not found`."
    assert [one.quote for one in found.evidence] == ["pytest: command not found"] * 2
    assert (found.category, found.actions, found.warning) == ("command", ("RUN",), "")


@pytest.mark.parametrize(
    ("stories", "rule"),
    [
        pytest.param(
            [NEEDS_UV, [missing("ruff check"), exits_0("uv run ruff check")]],
            "Run `uv run pytest` and `uv run ruff check`, not `pytest` or `ruff check`.",
            id="one launcher for two programs",
        ),
        pytest.param(
            [NEEDS_UV, [missing("pytest"), exits_0(".venv/bin/pytest")]],
            "Run `uv run pytest` (or `.venv/bin/pytest`), not `pytest`, which is not on the PATH.",
            id="two launchers for one program",
        ),
        pytest.param(
            [[unknown("jobs list --brief")], [unknown("jobs show --brief")]],
            "Do not pass `--brief` to `jobs list` or `jobs show`: there is no such option.",
            id="one option of two subcommands",
        ),
        pytest.param(
            [[unknown("jobs list --brief")], [unknown("jobs list --wide")]],
            "Do not pass `--brief` or `--wide` to `jobs list`: there are no such options.",
            id="two options of one subcommand",
        ),
        pytest.param(
            [[unknown("jobs list --brief")], [fails("jobs show --brief", "usage: jobs show ID")]],
            "Do not pass `--brief` to `jobs list` or `jobs show`: there is no such option.",
            id="a bare usage text",
        ),
        pytest.param(
            [
                [
                    fails(f"forge view --repo {guess}/shop", f"Could not resolve '{guess}/shop'"),
                    exits_0("forge view --repo acme/shop"),
                ]
                for guess in ("ann", "team")
            ],
            "With `forge view`, use `--repo acme/shop`, not `ann/shop` or `team/shop`.",
            id="two guesses at one name",
        ),
        pytest.param(
            [
                [fails("npm test", "1 failed"), exits_0("npm run build"), exits_0("npm test")],
                [fails("npm start", "Error: Cannot find module 'lib/dist/main.js'")],
            ],
            "After pulling or editing, run `npm run build` before `npm test` or `npm start`.",
            id="a build, and a built file that is missing",
        ),
    ],
)
def test_one_fact_is_one_lesson(stories, rule):
    (found,) = lessons(*stories)
    assert found.rule == rule
    assert len(found.evidence) == 2


def test_a_fix_in_one_session_proves_the_failures_of_others():
    (found,) = lessons([missing("pytest")], [missing("pytest")], NEEDS_UV)
    assert found.proven
    assert len(found.evidence) == 3


def test_a_session_that_never_failed_can_show_the_fix():
    (found,) = lessons([missing("pytest")], [missing("pytest")], [exits_0("uv run pytest -q")])
    assert found.rule.startswith("Run `uv run pytest`, not `pytest`")
    assert found.proven


@pytest.mark.parametrize(
    "story",
    [
        pytest.param([unknown("jobs list --brief")], id="no retry"),
        pytest.param([unknown("jobs list --brief"), exits_0("jobs list --help")], id="help"),
        pytest.param([missing("yq .a b.yml"), EDIT, exits_0("jq .a b.yml")], id="an edit between"),
        pytest.param(
            [
                fails(
                    "git add out/a", "The following paths are ignored by one of your files:\nout"
                ),
                exits_0("git add -f out/a && git commit -m 'a b'"),
            ],
            id="forced",
        ),
    ],
)
def test_without_a_fix_that_worked_a_lesson_is_not_proven(story):
    (found,) = lessons(story, story, story)
    assert not found.proven


@pytest.mark.parametrize(
    ("story", "count"),
    [
        pytest.param(NEEDS_UV, 1, id="a launcher"),
        pytest.param(NEEDS_THE_NETWORK, 1, id="the sandbox"),
        pytest.param([unknown("jobs list --brief"), exits_0("jobs list")], 0, id="a slip"),
        pytest.param([missing("yq"), exits_0("brew install yq"), exits_0("yq")], 0, id="cured"),
    ],
)
def test_one_session_is_enough_only_for_an_obstacle_that_stays(story, count):
    assert len(lessons(story)) == count


def test_what_only_subagents_ran_into_is_not_offered():
    errand = [missing("pytest", thread="a"), exits_0("uv run pytest", thread="a")]
    assert lessons(errand, errand) == []
    assert len(lessons(errand, errand, NEEDS_UV)[0].evidence) == 3


def test_a_subagents_command_is_no_retry_of_the_main_agents():
    story = [fails("make", "error: MODE is not set"), exits_0("MODE=dev make", thread="a")]
    assert lessons(story, story) == []


@pytest.mark.parametrize(
    ("story", "right", "other"),
    [
        (NEEDS_UV, exits_0("uv run pytest -q | tail"), exits_0("uv run ruff check")),
        (NEEDS_THE_NETWORK, exits_0("git fetch", unsandboxed=True), exits_0("git fetch")),
        (
            [fails("make", "error: MODE is not set"), exits_0("MODE=dev make")],
            exits_0("export MODE=ci && make"),
            exits_0("make"),
        ),
        (
            [fails("yarn", "error Couldn't find a package.json"), exits_0("cd web && yarn")],
            exits_0("yarn", cwd=f"{ROOT}/web"),
            exits_0("cd docs && yarn"),
        ),
        (
            [fails("open a?b=1", "zsh: no matches found: a?b=1"), exits_0("open 'a?b=1'")],
            exits_0("curl 'x?page=2'"),
            exits_0("open a"),
        ),
    ],
)
def test_a_session_is_clean_only_if_it_did_the_thing_and_never_failed(story, right, other):
    (found,) = lessons(story, story, [right, right], [other], [right, *story])
    assert len(found.clean) == 1
    assert found.clean[0].session not in {one.session for one in found.evidence}


def test_the_key_stays_as_evidence_grows():
    ruff = [missing("ruff check"), exits_0("uv run ruff check")]
    keys = {lessons(*stories)[0].key for stories in ([NEEDS_UV], [ruff, ruff, NEEDS_UV])}
    assert len(keys) == 1


@pytest.mark.parametrize(
    ("story", "personal"),
    [
        (NEEDS_UV, False),
        ([missing("python a.py"), exits_0("python3 a.py")], True),
        ([missing("cargo build"), exits_0("/home/dev/.cargo/bin/cargo build")], True),
        ([fails("stat -c %s a", "stat: illegal option -- c"), exits_0("stat -f %z a")], True),
        ([unknown("jobs list --brief"), exits_0("jobs list")], False),
    ],
)
def test_a_quirk_of_one_machine_is_personal(story, personal):
    (found,) = lessons(story, story)
    assert found.personal is personal
    assert "/home/" not in found.rule


def test_leaving_the_sandbox_carries_a_warning():
    (found,) = lessons(NEEDS_THE_NETWORK)
    assert "outside the sandbox" in found.warning


def test_a_secret_that_cured_a_failure_stays_out_of_the_rule():
    story = [fails("ship", "error: SHIP_TOKEN is not set"), exits_0("SHIP_TOKEN=hunter2 ship")]
    (found,) = lessons(story)
    assert found.rule.startswith("Set `SHIP_TOKEN=...` when running `ship`")


def test_notes_survive_storage_and_hold_no_failure_of_the_code():
    steps = (ran("make test", "3 failed", code=1), EDIT(), *(step() for step in NEEDS_UV * 2))
    notes = list(EXTRACTOR.observe(session(*steps), ROOT))
    assert [note.worked or note.failure.head for note in notes] == [
        "pytest",
        "uv run pytest",
        "pytest",
    ]
    assert msgspec.json.decode(msgspec.json.encode(notes), type=list[EXTRACTOR.note]) == notes


WORDS = [
    "uv",
    "run",
    "test",
    "cd",
    "env",
    "-u",
    "rm",
    "--x",
    "--",
    "a/b",
    "A=1",
    "''",
    "`",
    "&&",
    "|",
]
COMMANDS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)
ERRORS = [
    "",
    "1 failed",
    "usage: uv",
    "unknown flag: --x",
    "unknown command 'run'",
    "sh: uv: command not found",
    "error: cannot find 'a/b'",
]


@given(COMMANDS, st.sampled_from(ERRORS), COMMANDS, COMMANDS)
def test_any_commands_give_rules_of_one_short_line(wrong, error, between, right):
    story = [fails(wrong, error), exits_0(between), exits_0(right)]
    for found in lessons(story, story):
        assert 0 < len(found.rule) <= 280
        assert "\n" not in found.rule + found.title + found.problem


@pytest.mark.parametrize(
    ("error", "quoted"),
    [
        ("~/work/shop/tool.toml is not trusted", "…/tool.toml is not trusted"),
        ("cannot open ~/.ssh/known_hosts", "cannot open ~/.ssh/known_hosts"),
    ],
)
def test_a_problem_names_no_folder_of_one_person(error, quoted):
    assert quotable(error) == quoted
