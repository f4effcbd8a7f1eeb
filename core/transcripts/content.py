"""Get at what a tool printed or a person typed, without what the agent added around it."""

import re
from typing import Any

from ..text.terminal import ESCAPE_SEQUENCE

_KEPT_AT_EACH_END = 4096  # Characters of a long output.
_ANSI = re.compile(rf"{ESCAPE_SEQUENCE.pattern}|\x1b.?")  # also a sequence that was cut short
_LEADING_TAG = re.compile(r"\s*<([a-zA-Z][\w-]*)(?:[ \t][^<>\n]*)?>")
_OTHER_INJECTED_TAGS = ("skill", "system", "tick", "INSTRUCTIONS", "image")


def as_string(value: Any) -> str:
    """A field that should be a string, or "" if it is anything else."""
    return value if isinstance(value, str) else ""


def objects(value: Any) -> list[dict[str, Any]]:
    """A field that should be a list of objects, without whatever else it holds."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text_of(content: Any) -> str:
    """The text of a message's content, which is a string or a list of blocks."""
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


def all_between(text: str, opening: str, closing: str) -> list[str]:
    return [block.partition(closing)[0] for block in text.split(opening)[1:]]


def clean_output(output: str) -> str:
    """A tool's output without colours or carriage returns, and without its middle if long."""
    if len(output) > 2 * _KEPT_AT_EACH_END:
        # Cut between lines, or else between words: half a secret would not be redacted.
        head, tail = output[:_KEPT_AT_EACH_END], output[-_KEPT_AT_EACH_END:]
        head = head.rpartition("\n")[0] or head.rpartition(" ")[0] or head
        tail = tail.partition("\n")[2] or tail.partition(" ")[2] or tail
        output = f"{head}\n…\n{tail}"
    if "\x1b" in output:
        output = _ANSI.sub("", output)
    if "\r" in output:
        output = output.replace("\r\n", "\n").replace("\r", "\n")
    return output.strip("\n")


def typed_text(text: str) -> str:
    """Drop the tagged blocks that agents and editors put before what a person typed.

    The tags change often. Unlike HTML tags, nearly all have a hyphen or an underscore in them.
    """
    text = without_blocks(text, "system-reminder")
    position = 0
    while (tag := _LEADING_TAG.match(text, position)) and _is_injected_tag(tag[1]):
        if tag[1].endswith("notification"):  # The text after it is not typed either.
            return ""
        closing = f"</{tag[1]}>"
        end = text.find(closing, tag.end())
        if end < 0:
            # An unclosed tag followed by a space was typed, as in `<my-button> is broken`.
            return text[position:].strip() if text.startswith(" ", tag.end()) else ""
        position = end + len(closing)
    return text[position:].replace("\r\n", "\n").strip()


def _is_injected_tag(name: str) -> bool:
    return "-" in name or "_" in name or name in _OTHER_INJECTED_TAGS
