"""With no model, most of what is listed for real transcripts is right."""

import re
import subprocess
import sys

import pytest

FLOOR = 0.7
QUICK = 3_000_000  # bytes of archive; the larger projects take too long to unpack


def test_the_floor_holds_on_the_smaller_projects(shared):
    corpus = shared / "corpus"
    names = [key.stem for key in (corpus / "keys").glob("*.json")]
    small = [name for name in names if (corpus / f"{name}.tar.xz").stat().st_size < QUICK]
    if not small:
        pytest.skip("no project in ../shared is small enough")
    preview = f"'{sys.executable}' -m signkeeper.bot.cli preview"
    command = [sys.executable, shared / "tools" / "score.py", *small, "--command", preview]
    total = subprocess.check_output(command, text=True).splitlines()[-1]
    right, listed = map(int, re.search(r"listed right (\d+)/(\d+)", total).groups())
    assert right >= FLOOR * listed > 0, total
