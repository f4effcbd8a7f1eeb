"""A format that has changed is noticed."""

import os
import time

import pytest

from signkeeper.core.agents.formats import format_problem
from signkeeper.core.agents.registry import all_agents
from tests.support import agents
from tests.support.sessions import START, ran, said
from tests.support.transcripts import write_claude, write_codex, write_lines

AGENTS = {agent.id: agent for agent in all_agents()}
STEPS = [said("go " * 300), ran("make", "no rule", code=2), ran("make all")]


@pytest.mark.parametrize(
    ("agent", "write", "old", "new", "symptom"),
    [
        ("pi", agents.write_pi, '"version": 3', '"version": 4', "a newer version"),
        ("pi", agents.write_pi, '"session"', '"header"', "not recognised"),
        ("pi", agents.write_pi, '"message"', '"entry"', "seem to be empty"),
        ("pi", agents.write_pi, '"bash"', '"terminal"', "an unknown tool, terminal"),
        ("pi", agents.write_pi, '"toolCall"', '"call"', "no tool call"),
        ("pi", agents.write_pi, '"user"', '"person"', "no prompt"),
        ("droid", agents.write_droid, '"cwd"', '"folder"', "no folder"),
        ("qwen", agents.write_qwen, '"command"', '"line"', "commands are empty"),
        ("copilot", agents.write_copilot, "execution_complete", "end", "has an outcome"),
        ("cline", agents.write_cline, '"messages"', '"turns"', "not recognised"),
        ("cline", agents.write_cline, '"messages":', "messages", "holds no JSON"),
        ("codex", write_codex, "function_call_output", "result", "has an outcome"),
        ("claude", write_claude, '"message"', '"body"', "seem to be empty"),
    ],
)
def test_each_kind_of_change_is_named(agent, write, old, new, symptom):
    paths = [write(f"s{number}", "/app", STEPS, at=START) for number in range(5)]
    assert format_problem(AGENTS[agent], paths) == ""
    for path in paths:
        path.write_text(path.read_text().replace(old, new))
    assert symptom in format_problem(AGENTS[agent], paths)


@pytest.mark.parametrize(
    ("name", "days_old", "transcript_days_old", "is_noticed"),
    [
        ("{}.cbor", 0, 5, True),
        ("new/{}.db", 0, None, True),
        ("{}.cbor", 5, 5, False),
        ("{}.cbor", 30, None, False),
        ("memory/{}.md", 0, 5, False),
    ],
)
def test_sessions_under_a_new_name_are_noticed(name, days_old, transcript_days_old, is_noticed):
    transcript = agents.write_pi("s", "/app", STEPS, at=START)
    ages = {transcript.parent / name.format(number): days_old for number in range(3)}
    for path in ages:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(bytes(2000))
    if transcript_days_old is None:
        transcript.unlink()
    else:
        ages[transcript] = transcript_days_old
    for path, days in ages.items():
        os.utime(path, (time.time() - days * 86400,) * 2)
    assert ("not named like" in format_problem(AGENTS["pi"], [transcript])) == is_noticed


def test_a_session_without_calls_or_a_file_without_a_session_is_no_change():
    chat = write_claude("s", "/app", STEPS[:1], at=START)
    summary = write_lines(chat.with_name("t.jsonl"), [{"type": "summary", "summary": "x" * 2000}])
    assert format_problem(AGENTS["claude"], [chat, summary]) == ""
