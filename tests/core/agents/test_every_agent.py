"""What must hold for each agent, whatever its format."""

import inspect
import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from signkeeper.core.agents.formats import format_problem
from signkeeper.core.agents.registry import all_agents
from signkeeper.core.agents.sessions import (
    find_session,
    find_transcripts,
    read,
    read_as_recorded,
    starting_folder,
    transcript_stamps,
    transcripts_of,
)
from signkeeper.core.domain.session import Action, Message
from signkeeper.core.learn.scan import scan
from signkeeper.core.review import verdicts
from signkeeper.core.store import lessons
from tests.support import agents, transcripts
from tests.support.git import git
from tests.support.running import cli, context, failed_wrapper, work
from tests.support.sessions import START, call, edited, ran, said
from tests.support.signs import lay_out

WRITERS = {
    "claude": transcripts.write_claude,
    "codex": transcripts.write_codex,
    "gemini": transcripts.write_gemini,
    "opencode1": agents.write_opencode1,
    "opencode2": agents.write_opencode2,
    "copilot": agents.write_copilot,
    "pi": agents.write_pi,
    "qwen": agents.write_qwen,
    "droid": agents.write_droid,
    "cline": agents.write_cline,
}
AGENTS = {agent.id: agent for agent in all_agents()}
STEPS = [said("use the café menu"), edited("a.py"), ran("make", "no rule", code=2), said("again")]
ID = "5f0c2a7e91b4"


def taking(option):
    """The formats that can record this."""
    return [
        name for name, write in WRITERS.items() if option in inspect.signature(write).parameters
    ]


def agent_of(name):
    return AGENTS[name.rstrip("12")]


def test_every_agent_has_a_writer():
    assert {agent_of(name).id for name in WRITERS} == set(AGENTS)


@pytest.mark.parametrize("name", WRITERS)
def test_every_agent_gives_the_same_steps(name):
    missing = call(Action.READ, "Read", path="/app/b.py", output="File not found", failed=True)
    path = WRITERS[name](ID, "/app", [*STEPS, missing, ran("make all", "done")], at=START)
    session = read(path)
    message, edit, failed, _, unread, worked = session.steps
    assert (session.agent, session.id, session.cwd) == (agent_of(name).id, ID, "/app")
    assert (starting_folder(path), session.malformed) == ("/app", 0)
    assert (message.text, message.at) == ("use the café menu", START + timedelta(seconds=1))
    assert (edit.action, edit.path, edit.before, edit.after) == ("edit", "/app/a.py", "old", "new")
    assert (edit.outcome, edit.output) == ("ok", "")
    assert (failed.command, failed.outcome, failed.exit_code) == ("make", "failed", 2)
    assert (failed.output, failed.cwd) == ("no rule", "/app")
    assert (unread.action, unread.path, unread.outcome) == ("read", "/app/b.py", "failed")
    assert (worked.outcome, worked.exit_code, worked.output) == ("ok", 0, "done")


@pytest.mark.parametrize("name", WRITERS)
def test_a_session_is_found_in_its_place_by_its_whole_id(name):
    own = WRITERS[name](ID, "/app", STEPS, at=START)
    other = WRITERS[name]("0" + ID, "/other", STEPS, at=START + timedelta(days=1))
    assert set(transcripts_of(agent_of(name))) == {own, other}
    assert set(find_transcripts(Path.home().parent)) == {own, other}
    assert find_session(ID) == [own]
    assert [find_session(wrong) for wrong in (ID[:8], "*", "")] == [[]] * 3
    assert format_problem(agent_of(name), [own, other]) == ""


@pytest.mark.parametrize(
    ("name", "variable", "moved"),
    [
        ("opencode1", "XDG_DATA_HOME", ".local/share"),
        ("opencode2", "OPENCODE_DB", ".local/share/opencode/opencode.db"),
        ("copilot", "COPILOT_HOME", ".copilot"),
        ("pi", "PI_CODING_AGENT_DIR", ".pi/agent"),
        ("pi", "PI_CODING_AGENT_SESSION_DIR", ".pi/agent/sessions/--app--"),
        ("qwen", "QWEN_HOME", ".qwen"),
        ("qwen", "QWEN_RUNTIME_DIR", ".qwen"),
        ("droid", "FACTORY_HOME_OVERRIDE", "."),
        ("cline", "CLINE_DIR", ".cline"),
        ("cline", "CLINE_DATA_DIR", ".cline/data"),
        ("cline", "CLINE_SESSION_DATA_DIR", ".cline/data/sessions"),
    ],
)
def test_an_agents_own_variable_moves_its_sessions(name, variable, moved, tmp_path, monkeypatch):
    WRITERS[name](ID, "/app", STEPS, at=START)
    shutil.move(Path.home() / moved, tmp_path / "elsewhere")
    assert transcripts_of(agent_of(name)) == []
    monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    assert [read(path).id for path in transcripts_of(agent_of(name))] == [ID]
    assert variable in agent_of(name).variables


@pytest.mark.parametrize("name", WRITERS)
def test_only_the_session_that_grew_gets_a_new_stamp(name):
    grown = WRITERS[name](ID, "/app", STEPS, at=START)
    other = WRITERS[name]("0" + ID, "/app", STEPS, at=START + timedelta(days=1))
    before = transcript_stamps([grown, other])
    WRITERS[name](ID, "/app", [*STEPS, said("more")], at=START)
    after = transcript_stamps([grown, other, other.with_name("gone")])
    assert [after[path] == before[path] for path in after] == [False, True]


@pytest.mark.parametrize("name", taking("subagent"))
def test_a_subagent_counts_as_its_parent_and_types_nothing(name):
    own = WRITERS[name](ID, "/app", STEPS, at=START, subagent=[ran("ls", "no", code=1)])
    files = find_session(ID)
    sessions = [read_as_recorded(file) for file in files]
    steps = [step for session in sessions for step in session.steps]
    assert (files[0], {session.id for session in sessions}) == (own, {ID})
    assert [step.text for step in steps if isinstance(step, Message)] == [STEPS[0].text, "again"]
    assert (steps[-1].command, steps[-1].output, steps[-1].exit_code) == ("ls", "no", 1)
    assert steps[-1].thread
    assert [bool(session.lineage) for session in sessions[1:]] in ([], [False])


@pytest.mark.parametrize("name", taking("instructions"))
def test_the_loaded_instructions_are_read(name):
    path = WRITERS[name](ID, "/app", STEPS, at=START, instructions="Be brief.")
    assert read(path).instructions == ("Be brief.",)


@pytest.mark.parametrize("name", taking("headless"))
def test_the_only_prompt_counts_unless_the_run_is_marked_headless(name):
    for headless in (False, True):
        path = WRITERS[name](ID, "/app", [said("go")], at=START, headless=headless)
        assert len(read(path).steps) == (not headless)


@pytest.mark.parametrize(("name", "suffix"), [("droid", ".settings.json"), ("cline", ".json")])
def test_the_only_prompt_does_not_count_if_the_file_that_would_mark_it_is_damaged(name, suffix):
    path = WRITERS[name](ID, "/app", [said("go")], at=START)
    path.with_name(ID + suffix).write_text('{"tags": [')
    assert read(path).steps == ()


@pytest.mark.parametrize("name", ["gemini", "opencode2", "pi", "qwen"])
def test_the_only_prompt_never_counts_where_nothing_marks_a_headless_run(name):
    assert read(WRITERS[name](ID, "/app", [said("go")], at=START)).steps == ()


@pytest.mark.parametrize(
    "name", ["opencode1", "opencode2", "copilot", "pi", "qwen", "droid", "cline"]
)
def test_calls_that_are_only_numbered_get_refs_of_their_own(name):
    def ref(day):
        return read(WRITERS[name]("s", "/app", [ran("ls")], at=START + timedelta(day))).steps[0].ref

    assert ref(1) != ref(2)


async def test_a_mistake_that_each_agent_made_once_is_one_lesson(repo):
    for hour, (name, write) in enumerate(WRITERS.items()):
        write(f"{name}-{ID}", repo, failed_wrapper(), at=START + timedelta(hours=hour))
    async with context(clock=lambda: START + timedelta(days=1)) as ctx:
        assert (await scan(ctx)).read == len(WRITERS)
        [proposal] = await verdicts.waiting(ctx)
        evidence = await lessons.evidence(ctx.store.read, proposal.lesson)
        assert len({seen.session for seen in evidence if seen.failed}) == len(WRITERS)
        assert (await scan(ctx)).read == 0
        agents.write_opencode2(ID, repo, failed_wrapper(), at=START)
        assert (await scan(ctx)).read == 1


def test_a_sign_reaches_every_agent_and_its_record_counts_those_that_loaded_it(repo, monkeypatch):
    monkeypatch.chdir(repo)
    git(repo, "mv", "CLAUDE.md", "AGENTS.md")
    git(repo, "commit", "-m", "Rename")
    lay_out(repo, {".gemini/settings.json": '{"context": {"fileName": "AGENTS.md"}}', "api/a": ""})
    for write in WRITERS.values():
        work(repo, failed_wrapper(), write=write)
    cli("extract")
    cli("approve", "1")
    assert git(repo, "show", "--name-only", "--format=") == "AGENTS.md"
    later = datetime.now(UTC) + timedelta(seconds=1)
    for write in WRITERS.values():
        work(repo, failed_wrapper()[1:], write=write, at=later)
    # Started in a subfolder, only Cline is without the root's file.
    for write in (agents.write_cline, agents.write_qwen):
        work(repo / "api", failed_wrapper(), write=write, at=later)
    cli("extract")
    [sign] = json.loads(cli("list", "--json").stdout)["signs"]
    assert (sign["record"]["held"], sign["record"]["recurred"]) == (len(WRITERS), 1)
