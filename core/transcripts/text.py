"""What a tool printed and what a person typed, less what the harness put around them."""

import re
from typing import Any

from ..text.terminal import ESCAPE_SEQUENCE

KEPT = 4096  # characters at each end of a long output
_ANSI = re.compile(rf"{ESCAPE_SEQUENCE.pattern}|\x1b.?")  # also a sequence that was cut short
_LEADING_TAG = re.compile(r"\s*<([a-zA-Z][\w-]*)(?:[ \t][^<>\n]*)?>")
_PLAIN_HARNESS_TAGS = ("skill", "system", "tick", "INSTRUCTIONS", "image")


def text_of(content: Any) -> str:
    """Content is a string, or a list of blocks of which some hold text."""
    if isinstance(content, str):
        return content
    if isinstance(content, dict):
        content = [content]
    if not isinstance(content, list):
        return ""
    texts = (block.get("text") if isinstance(block, dict) else block for block in content)
    return "\n".join(text for text in texts if isinstance(text, str))


def without_blocks(text: str, tag: str) -> str:
    opening, closing = f"<{tag}>", f"</{tag}>"
    kept, *blocks = text.split(opening)
    return kept + "".join(block.partition(closing)[2] for block in blocks)


def between(text: str, opening: str, closing: str) -> str:
    return text.partition(opening)[2].partition(closing)[0]


def tidy(output: str) -> str:
    if len(output) > 2 * KEPT:
        # The cuts fall between lines, or else words: half a secret would not be recognised.
        head, tail = output[:KEPT], output[-KEPT:]
        head = head.rpartition("\n")[0] or head.rpartition(" ")[0] or head
        tail = tail.partition("\n")[2] or tail.partition(" ")[2] or tail
        output = f"{head}\n…\n{tail}"
    if "\x1b" in output:
        output = _ANSI.sub("", output)
    if "\r" in output:
        output = output.replace("\r\n", "\n").replace("\r", "\n")
    return output.strip("\n")


def typed(text: str) -> str:
    """Drop the tagged blocks that harnesses and editors put before a person's words.

    Their names change monthly, but unlike HTML's they hold a hyphen or an underscore.
    """
    text = without_blocks(text, "system-reminder")
    position = 0
    while (tag := _LEADING_TAG.match(text, position)) and _is_harness_tag(tag[1]):
        if tag[1].endswith("notification"):  # what follows one is the harness's too
            return ""
        closing = f"</{tag[1]}>"
        end = text.find(closing, tag.end())
        if end < 0:
            # A person who asks about `<my-button>` goes on in the same line.
            return text[position:].strip() if text.startswith(" ", tag.end()) else ""
        position = end + len(closing)
    return text[position:].replace("\r\n", "\n").strip()


def _is_harness_tag(name: str) -> bool:
    return "-" in name or "_" in name or name in _PLAIN_HARNESS_TAGS
