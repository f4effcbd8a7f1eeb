"""The rules that a user wrote in an instruction file, by line."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from ..instructions.outline import outline
from ..text.negation import CODE
from .conditions import is_a_condition, is_an_afterthought, opens_with_a_condition

_LIST_MARK = re.compile(r"(?:[-*+]|\d+[.)]) ")
_EXCEPTIONS = re.compile(r"(?i)exceptions?:?")  # as a heading; "Exception handling" is a topic
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_FOR_SOME_FILES = re.compile(
    r"""\A\ufeff?---\s*\n(?:(?!---).*\n)*?((?:paths|globs|applyTo):)(?!\s*["']?\*\*["']?\s*\n)"""
    r"[ \t]*(?:\S|\r?\n\s*- )"
)


class Written(NamedTuple):
    """A list item or a paragraph. A rule may go on in the next line, with its exception."""

    text: str
    condition: str = ""  # the words around it that limit it, if any do
    heading: str = ""  # the nearest, unless that is the file's title


@dataclass
class _Block:
    level: int = 0  # of a heading
    indent: int = 0
    is_item: bool = False
    lines: dict[int, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.lines.values()).split())


@lru_cache(maxsize=8)
def rules_by_line(text: str) -> dict[int, Written]:
    """For each line, counted from 1, the rule that it is part of."""
    for_some_files = found[1] if (found := _FOR_SOME_FILES.match(text)) else ""
    rules: dict[int, Written] = {}
    above: list[_Block] = []  # the headings, then the lead-in, then the outer list items
    blocks = _blocks(text)
    for index, block in enumerate(blocks):
        previous = above[-1:] if above and _leads_in(above[-1], block) else []
        above = [outer for outer in above if _holds(outer, block)]
        if not block.level:
            around = [outer.text for outer in (*above, *previous) if _limits(outer)]
            around += _limits_after(block, blocks[index + 1 : index + 50])
            heading = next((outer.text for outer in reversed(above) if outer.level > 1), "")
            rule = Written(block.text, next(iter(around), for_some_files), heading)
            rules |= dict.fromkeys(block.lines, rule)
        above.append(block)
    return rules


def wording(rule: str) -> list[str]:
    """What stays the same when only a rule's punctuation, case or emphasis is changed."""
    words = re.findall(r"[^\W_]+", CODE.sub(" ", rule).casefold())
    return [*(word for word in words if word != "important"), *(c[0] for c in CODE.finditer(rule))]


def _blocks(text: str) -> list[_Block]:
    document = outline(_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text))
    blocks = [_Block()]
    for index, whole in enumerate(document.lines):
        line, last = whole.strip(), blocks[-1]
        if not line or index in document.fenced:
            blocks.append(_Block())
        elif line.startswith("#"):
            title = line.lstrip("#")
            blocks += _Block(len(line) - len(title), lines={index + 1: title}), _Block()
        elif re.fullmatch(r"=+|--+", line):
            last.level = 0 if last.is_item else 1 if "=" in line else 2
            blocks.append(_Block())
        else:
            if (mark := _LIST_MARK.match(line)) or not last.lines:
                indent = len(whole.expandtabs(4)) - len(whole.expandtabs(4).lstrip())
                blocks.append(_Block(indent=indent, is_item=bool(mark)))
            blocks[-1].lines[index + 1] = line[mark.end() :] if mark else line
    return [block for block in blocks if block.lines]


def _holds(outer: _Block, block: _Block) -> bool:
    if outer.level or block.level:
        return 0 < outer.level < (block.level or 99)
    return outer.indent < block.indent or (
        outer.indent == block.indent and block.is_item and not outer.is_item
    )


def _leads_in(previous: _Block, block: _Block) -> bool:
    """As "On Windows:" does, even where the next block is not indented."""
    ends_open = previous.text.rstrip("*_").endswith(":")
    is_label = ends_open or (not previous.is_item and _is_a_label(previous.text))
    return previous.indent == block.indent and is_label


def _is_a_label(text: str) -> bool:
    return not text.rstrip("*_").endswith((".", "!"))


def _limits(outer: _Block) -> bool:
    """A paragraph that merely comes before a list limits it only if it says so."""
    if outer.level or outer.is_item or _is_a_label(outer.text):
        return is_a_condition(outer.text)
    last = re.split(r"(?<=[.!?]) ", outer.text)[-1]
    speaks_of_it = re.search(r"(?i)\b(?:these|following|below|this section|appl(?:y|ies))\b", last)
    return opens_with_a_condition(last) or bool(speaks_of_it and is_a_condition(last))


def _limits_after(block: _Block, later: list[_Block]) -> list[str]:
    inside = list(takewhile(lambda other: _holds(block, other), later))
    after = later[len(inside) : len(inside) + 1]
    after = [other for other in after if not other.level or _EXCEPTIONS.fullmatch(other.text)]
    return [
        *(other.text for other in inside if is_a_condition(other.text)),
        *(other.text for other in after if is_an_afterthought(other.text)),
    ]
