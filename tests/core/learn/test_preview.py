import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from signkeeper.core.extractors.registry import extractors
from signkeeper.core.learn import ingest, preview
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
    return [replace(each, **parts) if each.name == name else each for each in extractors()]


def test_a_sound_folder_is_previewed_in_silence(folder):
    assert previewed(folder) == (1, "")


@junk
def test_junk_in_a_folder_is_skipped_and_named(folder, content, why):
    (folder / "junk.jsonl").write_bytes(content)
    lessons, said = previewed(folder)
    assert lessons == 1
    assert said.startswith("Skipped junk.jsonl")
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
    for number in range(preview.MOST_SKIPPED_SHOWN + 3):
        (folder / f"{number}.jsonl").touch()
    assert previewed(folder)[1].splitlines()[preview.MOST_SKIPPED_SHOWN :] == [
        "And 3 more like these."
    ]


def test_malformed_lines_are_counted(folder):
    for file in sorted(folder.iterdir())[:2]:
        file.write_bytes(file.read_bytes() + b'{"type": "user", "mess\n')
    assert previewed(folder) == (1, "Skipped 2 malformed lines.\n")


def test_an_empty_folder_teaches_nothing_and_says_why(tmp_path):
    assert previewed(tmp_path) == (0, f"No transcripts are in {tmp_path}.\n")


@pytest.mark.parametrize("part", ["observe", "conclude"])
def test_one_extractors_bug_spares_the_others(folder, monkeypatch, part):
    monkeypatch.setattr(ingest, "extractors", lambda _: with_broken("rules", **{part: broken}))
    lessons, said = previewed(folder)
    assert (lessons, "rules extractor" in said, "a bug" in said) == (1, True, True)


def test_it_stores_nothing_and_ignores_what_the_checkout_says(folder, repo):
    (repo / "CLAUDE.md").write_text("Run `pnpm run test`, not `wrap pnpm run test`.\n")
    assert previewed(folder) == (1, "")
    assert list(Path(os.environ["SIGNKEEPER_HOME"]).iterdir()) == []


async def test_preview_and_a_stored_scan_find_the_same(folder, repo):
    work(repo, bad_flag("tidy"), sessions=2)
    found = (await preview.preview(folder)).lessons
    async with context() as ctx:
        await scan(ctx)
        stored = await verdicts.waiting(ctx)
    assert len(found) == 2
    assert [(lesson.proposal.sign, lesson.confidence, lesson.promoted) for lesson in found] == [
        (proposal.sign, proposal.lesson.peak, bool(proposal.due_at)) for proposal in stored
    ]
