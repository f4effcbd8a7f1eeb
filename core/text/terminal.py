"""The escape sequences that programs print for colours, cursor moves and links."""

import re

ESCAPE_SEQUENCE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]"  # a colour or a cursor move
    r"|\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # a window title or a link
    r"|[()][0-9A-Z])"  # a character set
)
