"""The scorer's floors hold on real transcripts."""

import re
import subprocess
import sys

import pytest

FLOORS = {"cards right": 0.9, "listed right": 0.7, "on a card": 0.75, "command lessons found": 0.8}
FLOORS["stated lessons found"] = 0.4
QUICK = 3_000_000  # bytes of archive; the larger projects take too long to unpack


def test_the_floors_hold_on_the_smaller_projects(shared):
    corpus = shared / "corpus"
    names = [key.stem for key in (corpus / "keys").glob("*.json")]
    small = [name for name in names if (corpus / f"{name}.tar.xz").stat().st_size < QUICK]
    if not small:
        pytest.skip("no project in ../shared is small enough")
    preview = f"'{sys.executable}' -m signkeeper.bot.cli preview"
    command = [sys.executable, shared / "tools" / "score.py", *small, "--command", preview]
    total = subprocess.check_output(command, text=True).splitlines()[-1]
    for figure, floor in FLOORS.items():
        right, of = map(int, re.search(rf"{figure} (\d+)/(\d+)", total).groups())
        assert right >= floor * of, total
