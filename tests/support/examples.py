"""The examples in a Markdown page, so that a test can run them."""

import re
import shlex
from pathlib import Path

from tests.support.running import cli

CHECKOUT = Path(__file__).resolve().parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (CHECKOUT / page).read_text(), re.M | re.S)


def run_lines(block):
    """What each `signkeeper …` line prints. Each must succeed."""
    return [cli(*shlex.split(line, comments=True)[1:]).stdout for line in block.splitlines()]
