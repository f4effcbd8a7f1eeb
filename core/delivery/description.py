"""The pull request's description: each rule and its counts, and never a quotation or any output.

Several machines write it, and each knows only its own counts. So an entry that is there stays
while its rule does, and so does whatever people wrote around our part.
"""

import re
from collections.abc import Mapping

from .trees import PlacedSigns

START, END = "<!-- signkeeper -->", "<!-- /signkeeper -->"
INTRODUCTION = (
    "Rules for coding agents, collected by signkeeper. Each was approved by whoever committed it. "
    "To reword or drop one, edit it on this branch."
)
_OUR_PART = re.compile(f"^{START}$.*^{END}$", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(
    r"^<!-- (?:Add|Reword|Remove|Correct|Restore) [\w-]+ -->$.*?^(`{3,})text$.*?^\1$", re.S | re.M
)


def description(
    existing: str, before: PlacedSigns, after: PlacedSigns, counts: Mapping[str, str]
) -> str:
    """`before` are the base's signs, and `after` the branch's. `counts` are by a sign's id."""
    existing = existing.replace("\r\n", "\n")  # GitHub's editor saves CRLF.
    earlier = [found[0] for found in _ENTRY.finditer(existing)]
    entries = []
    for key, sign in (before | after).items():
        if before.get(key) == after.get(key):
            continue
        action = "Remove" if key not in after else "Reword" if key in before else "Add"
        if sign.correction:
            action = "Correct" if key in after else "Restore"
        mark, rule = f"<!-- {action} {sign.id} -->", _fenced(sign.solution)
        heading = f"**{action}** in {_code(key[0])}."
        same = next((old for old in earlier if old.startswith(mark)), "")
        counted = same.split("\n")[1].removeprefix(heading).strip() if same else ""
        line = f"{heading} {counted or counts.get(sign.id, '')}".strip()
        entries.append(f"{mark}\n{line}\n\n{rule}")
    ours = "\n\n".join([START, INTRODUCTION, *entries, END])
    if _OUR_PART.search(existing):
        return _OUR_PART.sub(lambda _: ours, existing)
    return f"{existing}\n\n{ours}".lstrip()


def _fenced(text: str) -> str:
    """In a code block, `@name` notifies nobody, and "fixes #12" closes nothing."""
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}text\n{' '.join(text.split())}\n{fence}"


def _code(text: str) -> str:
    text = " ".join(text.split())
    ticks = "`" * (_longest_backticks(text) + 1)
    return f"`{text}`" if len(ticks) == 1 else f"{ticks} {text} {ticks}"


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
