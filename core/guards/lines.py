"""The rules that a user wrote in an instruction file, by line."""

import re

from ..instructions.outline import outline

_LIST_MARK = re.compile(r"(?:[-*+]|\d+[.)]) ")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


def rules_by_line(text: str) -> dict[int, str]:
    """For each line, counted from 1, the whole list item or paragraph that it is part of.

    A rule may go on in the next line, and its exception may be there.
    """
    document = outline(_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text))
    blocks: list[dict[int, str]] = [{}]
    for index, line in enumerate(map(str.strip, document.lines)):
        is_prose = line and index not in document.fenced and not line.startswith("#")
        if (mark := _LIST_MARK.match(line)) or not is_prose:
            blocks.append({})
        if is_prose:
            blocks[-1][index + 1] = line[mark.end() :] if mark else line
    rules = ((block, " ".join(" ".join(block.values()).split())) for block in blocks)
    return {number: rule for block, rule in rules for number in block}
