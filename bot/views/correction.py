"""The parts of a card that are about a line which was there already."""

from pathlib import Path

from ...core.domain.proposal import Proposal
from ...core.text.clip import clip
from .text import Line, Span, bold, line, with_code, without_links

QUESTIONS = {
    "harmful": "This line leads agents into a failure",
    "ignored": "Agents ignore this line",
    "stale": "This line is out of date",
    "conflict": "Two lines conflict",
    "duplicate": "This line is said twice",
}


def flagged_lines(proposal: Proposal, diff: str, *, number: bool = False) -> list[Line]:
    """What is wrong with the line, and then the exact diff, or the exception to be added."""
    if not (flagged := proposal.sign.flagged):
        return []
    place = f"{proposal.project.label(Path(flagged.file))[-100:]}:{flagged.line}"
    start = f"#{proposal.id} " if number else ""
    heading = line(bold(f"{start}{QUESTIONS[flagged.kind]}: "), *without_links(place))
    why = with_code(clip(flagged.why, 300))
    if proposal.sign.edit:
        return [heading, why, line(Span(diff, "block"))]
    tool = f"{clip(flagged.tool, 40)} writes that text, so this goes outside it:"
    return [
        heading,
        line("“", *with_code(clip(flagged.text, 160)), "”"),
        *([why] if proposal.is_from_audit else []),
        without_links(tool),
        with_code(proposal.sign.solution, "bold"),
    ]
