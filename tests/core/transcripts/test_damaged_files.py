"""Damaged, oversized and unusually saved transcripts, in each agent's format."""

import json
import os
import random
from datetime import UTC, datetime

import msgspec
import pytest
import zstandard

from signkeeper.core.agents.sessions import read_as_recorded as read
from signkeeper.core.agents.sessions import starting_folder
from signkeeper.core.domain.errors import UserError
from signkeeper.core.domain.session import Action
from signkeeper.core.transcripts import lines
from tests.support import agents
from tests.support.sessions import START, call, edited, ran, said
from tests.support.transcripts import write_claude, write_codex, write_gemini, write_lines

STEPS = [said("use the café menu"), edited("a.py"), ran("make", "no rule", code=2)]
OTHER_WRITERS = [
    *(agents.write_copilot, agents.write_pi, agents.write_qwen),
    *(agents.write_droid, agents.write_cline),
]
ODD_VALUES = [None, 7, -1.5, True, "", "x", "\udcb2", [], [None], ["x"], [{}], {}, {"text": 1}]


@pytest.fixture(params=[write_claude, write_codex, write_gemini])
def write(request):
    return lambda steps: request.param("session-one", "/app", steps, at=START)


@pytest.fixture
def path(write):
    return write(STEPS)


def sorted_keys(text):
    return "".join(json.dumps(json.loads(row), sort_keys=True) + "\n" for row in text.splitlines())


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "latin-1": lambda text: text.encode("latin-1"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "joined lines": lambda text: text.replace("\n", "", 3).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "nul padding": lambda text: text.encode() + b"\0" * 9,
    "sorted keys": lambda text: sorted_keys(text).encode(),
    "array": lambda text: json.dumps(list(map(json.loads, text.splitlines())), indent=1).encode(),
    "zstd": lambda text: zstandard.compress(text.encode()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_how_a_file_was_saved_changes_nothing(path, form):
    expected = read(path)
    path.write_bytes(SAVED_AS[form](path.read_text(encoding="utf-8")))
    assert read(path) == expected
    assert starting_folder(path) == "/app"


@pytest.mark.parametrize(
    "bad", [b'{"type": "us', b"42", b"\xff\xfe\x01", b'{"a":' * 50_000], ids=len
)
def test_a_malformed_line_is_counted_and_skipped(path, bad):
    expected = read(path).steps
    path.write_bytes(path.read_bytes().replace(b"\n", b"\n" + bad + b"\n", 1))
    assert (read(path).steps, read(path).malformed) == (expected, 1)


def test_a_record_appended_to_an_unfinished_line_is_recovered():
    path = write_codex("s", "/app", STEPS, at=START)
    expected = read(path).steps
    path.write_bytes(path.read_bytes().replace(b"\n", b'\n{"timestamp": "20', 1))
    assert (read(path).steps, read(path).malformed) == (expected, 1)


def test_a_half_written_last_line_waits_for_the_next_reading(write):
    path = write([said("one"), said("two")])
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    assert ([step.text for step in read(path).steps], read(path).malformed) == (["one"], 0)
    path.write_bytes(whole)
    assert [step.text for step in read(path).steps] == ["one", "two"]


def test_a_lone_surrogate_is_replaced(write):
    [shell] = read(write([ran("cat \udcb2", "bad \udcb2 byte 😀", code=1)])).steps
    assert (shell.command, shell.output) == ("cat \ufffd", "bad \ufffd byte 😀")


def test_a_stray_byte_in_a_result_is_read_as_latin(write):
    path = write([ran("make", "café", code=1)])
    path.write_bytes(path.read_text(encoding="utf-8").encode("latin-1"))
    assert read(path).steps[0].output == "café"


@pytest.mark.parametrize(
    "stamp",
    [None, 5, "soon", "0001-01-01T00:00:00Z", "2026-01-01T00:00:00", "2026-01-01T05:30:00+05:30"],
)
def test_a_time_is_in_utc_and_falls_back_on_the_files(tmp_path, stamp):
    record = {"type": "user", "timestamp": stamp, "cwd": [], "message": {"content": "go"}}
    path = write_lines(tmp_path / "s.jsonl", [record])
    new_year = datetime(2026, 1, 1, tzinfo=UTC)
    os.utime(path, (0, new_year.timestamp()))
    [step] = read(path).steps
    assert (step.text, step.at, step.at.tzinfo) == ("go", new_year, UTC)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize(
    ("write", "rounds"),
    [
        *((write, 200) for write in (write_claude, write_codex, write_gemini)),
        *((write, 60) for write in OTHER_WRITERS),
    ],
)
def test_a_field_of_an_unexpected_type_never_stops_the_file_being_read(write, rounds):
    path = write("session-one", "/app", STEPS, at=START)
    text = path.read_text(encoding="utf-8")
    rows = [text] if path.suffix == ".json" else text.splitlines()
    # These two are recognised by their first record alone.
    intact = int(write in (agents.write_pi, agents.write_droid))
    chance = random.Random(1)
    for _ in range(rounds):
        records = [json.loads(row) for row in rows]
        holders = list(places(records[0]["messages"] if path.suffix == ".json" else records))
        holder, key = chance.choice(holders[intact * (len(records[0]) + 1) :])
        holder[key] = chance.choice(ODD_VALUES)
        session = read(write_lines(path, records))
        assert len(session.steps) >= 2
        assert all(step.at.tzinfo for step in session.steps)
        assert msgspec.json.encode(session)


def test_arguments_nested_past_the_limit_are_dropped(write):
    deep = json.loads('{"a":' * 100 + "1" + "}" * 100)
    [step] = read(write([call(Action.OTHER, "lookup", arguments=deep)])).steps
    assert (step.tool, step.arguments) == ("lookup", {})


def test_a_line_past_the_limit_is_skipped(write, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE", 1000)
    session = read(write([said("x" * 3500), said("kept")]))
    assert ([step.text for step in session.steps], session.malformed) == (["kept"], 1)


@pytest.mark.parametrize("pack", [bytes, zstandard.compress])
def test_a_file_past_the_limit_is_refused(write, monkeypatch, pack):
    path = write([said("x" * 9000)])
    path.write_bytes(pack(path.read_bytes()))
    monkeypatch.setattr(lines, "MAX_FILE", 5000)
    with pytest.raises(UserError, match="holds over"):
        read(path)


@pytest.mark.parametrize(
    "data", [b"", b"\n", b'{"name": "x"}\n', b"[\n 1\n]\n", b'{\n "a": 1\n}', b'{"ty']
)
def test_what_is_no_transcript_gives_nothing(tmp_path, data):
    (path := tmp_path / "other.jsonl").write_bytes(data)
    assert (read(path), starting_folder(path)) == (None, "")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\n\x1a\n", "no JSON"),
        (b'{\n "sessionId": "g1",\n}', "no JSON"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 30, "damaged zstd"),
        (None, "no transcript file"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, data, cause):
    path = tmp_path / "bad.jsonl"
    if data:
        path.write_bytes(data)
    with pytest.raises(UserError, match=cause):
        read(path)
    assert starting_folder(path) == ""
