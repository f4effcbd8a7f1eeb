from pathlib import Path

import pytest

from signkeeper.core.agents.loading import read_or_empty
from signkeeper.core.text.snapshot import snapshot


def test_a_file_is_read_once_until_the_outermost_snapshot_ends(tmp_path: Path) -> None:
    file = tmp_path / "AGENTS.md"
    file.write_text("old")
    with snapshot():
        with snapshot():
            assert read_or_empty(file) == "old"
        file.write_text("new")
        assert read_or_empty(file) == "old"
    assert read_or_empty(file) == "new"


def test_a_snapshot_that_fails_keeps_nothing(tmp_path: Path) -> None:
    file = tmp_path / "AGENTS.md"

    @snapshot()
    def look() -> None:
        raise LookupError(read_or_empty(file))

    for text in ("old", "new"):
        file.write_text(text)
        with pytest.raises(LookupError, match=text):
            look()
