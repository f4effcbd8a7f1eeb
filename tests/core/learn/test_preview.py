import json
import os
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from signkeeper.core.extractors.registry import EXTRACTORS
from signkeeper.core.learn import ingest, parallel, preview
from signkeeper.core.learn.scan import scan
from signkeeper.core.review import verdicts
from tests.support.running import bad_flag, cli, context, failed_wrapper, work

JUNK = {
    "not JSON": (b"\x89PNG\r\n\x1a\n....\n", "holds no JSON record"),
    "other JSON": (b'{"level": "info"}\n', "holds no session"),
    "empty": (b"", "holds no session"),
    "broken archive": (b"\x28\xb5\x2f\xfd" + b"\xff" * 40, "damaged zstd"),
}
junk = pytest.mark.parametrize(("content", "why"), JUNK.values(), ids=JUNK)


@pytest.fixture
def folder(repo):
    """Three sessions that teach one lesson."""
    return work(repo, failed_wrapper(), sessions=3)[0].parent


def previewed(path):
    """How many lessons there are, and what was said on stderr."""
    result = cli("preview", path, "--json")
    return len(json.loads(result.stdout)["lessons"]), result.stderr


def broken(*_):
    raise KeyError("a bug")


def with_broken(name, **parts):
    return [replace(one, **parts) if one.name == name else one for one in EXTRACTORS]


def test_a_sound_folder_is_previewed_in_silence(folder):
    assert previewed(folder) == (1, "")


@junk
def test_junk_in_a_folder_is_skipped_and_named(folder, content, why):
    (folder / "junk.jsonl").write_bytes(content)
    lessons, said = previewed(folder)
    assert lessons == 1
    assert said.startswith("Skipped: junk.jsonl")
    assert why in said


@junk
def test_junk_that_is_named_alone_is_an_error(tmp_path, content, why):
    (tmp_path / "junk.jsonl").write_bytes(content)
    result = cli("preview", tmp_path / "junk.jsonl", "--json", code=1)
    assert (result.stdout, why in result.stderr) == ("", True)


def test_a_dangling_link_is_skipped(folder):
    (folder / "gone.jsonl").symlink_to("nowhere")
    lessons, said = previewed(folder)
    assert (lessons, "gone.jsonl" in said) == (1, True)


def test_much_junk_is_summed_up(folder):
    for number in range(preview.MOST_TROUBLES + 3):
        (folder / f"{number}.jsonl").touch()
    assert previewed(folder)[1].splitlines()[preview.MOST_TROUBLES :] == ["And 3 more like these."]


def test_malformed_lines_are_counted(folder):
    for file in sorted(folder.iterdir())[:2]:
        file.write_bytes(file.read_bytes() + b'{"type": "user", "mess\n')
    assert previewed(folder) == (1, "Skipped 2 malformed lines.\n")


def test_an_empty_folder_teaches_nothing_and_says_why(tmp_path):
    assert previewed(tmp_path) == (0, f"No transcripts are in {tmp_path}.\n")


def test_an_extractor_that_never_offers_is_not_run(folder, monkeypatch):
    monkeypatch.setattr(preview, "EXTRACTORS", with_broken("patterns", observe=broken))
    assert previewed(folder) == (1, "")


@pytest.mark.parametrize("part", ["observe", "conclude"])
def test_one_extractors_bug_spares_the_others(folder, monkeypatch, part):
    monkeypatch.setattr(preview, "EXTRACTORS", with_broken("rules", **{part: broken}))
    lessons, said = previewed(folder)
    assert (lessons, "rules extractor" in said, "a bug" in said) == (1, True, True)


async def test_one_extractors_bug_spares_the_others_in_a_scan(folder, monkeypatch, caplog):
    monkeypatch.setattr(ingest, "extractors", lambda _: with_broken("rules", observe=broken))
    async with context() as ctx:
        assert (await scan(ctx)).read == 3
        assert len(await verdicts.waiting(ctx)) == 1
    assert "failed in rules" in caplog.text


def in_own_process(script, *arguments):
    """Other tests leave threads behind, and it is not safe to fork beside them."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout


PREVIEW_IN_THREE = """
from signkeeper.core.learn import preview
from signkeeper.bot.cli import main
import sys
preview.BYTES_PER_PROCESS, preview.usable_cores, sys.stderr = 1, lambda: 3, sys.stdout
main(["preview", sys.argv[1], "--json"])
"""


def test_several_processes_give_what_one_gives(folder, repo):
    for program in ("mill", "loom", "kiln"):
        work(repo, bad_flag(program), sessions=30)
    (folder / "empty.jsonl").touch()
    alone = cli("preview", folder, "--json")
    assert len(json.loads(alone.stdout)["lessons"]) == 4
    assert in_own_process(PREVIEW_IN_THREE, folder) == alone.stderr + alone.stdout


SQUARES = """
import os, sys
from signkeeper.core.parallel import map_forked
parent, (began, begin) = os.getpid(), os.pipe()
def square(number):
    if os.getpid() != parent:
        os.write(begin, b".")
        if sys.argv[1] == "killed":
            os.kill(os.getpid(), 9)
        if sys.argv[1] == "raises":
            raise KeyboardInterrupt
    return number * number
waiting = [began]
def let_the_fork_begin(done, total):
    while waiting:
        os.read(waiting.pop(), 1)
squares = map_forked(square, range(600), processes=2, progress=let_the_fork_begin)
print(squares == [number * number for number in range(600)])
"""


@pytest.mark.parametrize("fate", ["lives", "killed", "raises"])
def test_every_job_is_done_whatever_becomes_of_a_fork(fate):
    assert in_own_process(SQUARES, fate) == "True\n"


def test_the_jobs_are_done_here_when_no_process_can_start(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert parallel.map_forked(abs, [-1, -2], processes=2, progress=max) == [1, 2]


def test_nothing_is_forked_beside_another_thread():
    cores = []
    thread = threading.Thread(target=lambda: cores.append(parallel.usable_cores()))
    thread.start()
    thread.join()
    assert cores == [1]
