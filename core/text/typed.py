"""Tell the words that a person typed from the logs, plans and reviews that they pasted."""

import re

LONGEST_TYPED = 1500  # characters; beyond it, prose is nearly always pasted or generated
_LONGEST_LEAD = 300
_LONGEST_READ = 20_000  # bounds the search for the end of a block that has none

_QUOTED_BLOCK = re.compile(r'(```|"""|~~~).*?(?:\1|\Z)|<([a-z][\w-]+)[^>\n]*>.*?</\2>', re.S)
_HEADING = re.compile(r"^ *(?:#{1,4} \S|\*\*[^*\n]+\*\*:?$|[A-Z][\w /-]{2,30}:\n *[-*\d])", re.M)
# A role is given to a model by a script, a template or another agent.
_ROLE = re.compile(
    r"\s*(?:You(?: are|'re) (?:an?|the) |Your (?:task|job|role) is|あなたは|你是一|당신은)"
)
_REVIEW = re.compile(r"(?:High|Medium|Low) Severity|Potential issue|Prompt for AI|\[P[0-3]\]")
_MACHINE_LINE = re.compile(
    r"""
    [>$%❯➜⏺⎿│┃├└|+{}\[\]<#@]          # a quotation, a prompt, a table, a diff, data
    | ---|===|//|/\*
    | [\w.-]+@.{1,80}?[$%#][ ]         # user@host dir $
    | \d{1,4}[-/:]\d\d?[-/:]\d         # a date or a time
    | \S+\.\w{1,4}:\d+                 # file:line
    | (?i:error|warning|warn|hint|fatal|info|debug|remote|traceback|npm[ ]err)\b\S*[:!]
    | [A-Z][A-Z_-]+\d+:                # a checker's code
    | at[ ]\S+[ ]\(
    | .*[;{]$
    """,
    re.X,
)
# What follows these is someone else's: "I got this feedback: ..."
_HANDING_OVER = re.compile(
    r"\b(?:(?:feedback|errors?|output|logs|says|said|wrote|warnings?|got|getting)\b[^:.\n]{0,40}"
    r"|review|comments?|message|plan|issue|log|text|prompt|this|like)\s?:(?:\s|$)",
    re.I,
)
_OWN_RULES = re.compile(r"remember|rule|\.md|memory|from now on", re.I)
_BULLET = re.compile(r"^(?:[-*•・]|\d{1,2}[.)])\s+")


def typed_lines(text: str) -> list[str]:
    """The lines of a message that are the person's own words."""
    if _ROLE.match(text):
        return []
    text = text[:_LONGEST_READ]
    if "``" in text or '"""' in text or "~~~" in text or "</" in text:
        text = _QUOTED_BLOCK.sub("\n", text)
    text = text.strip()
    if _is_document(text):
        text = _lead(text)
    lines = []
    for raw in text.splitlines():
        line = _BULLET.sub("", raw.strip())
        if not line or _MACHINE_LINE.match(line):
            continue
        if ":" in line and (over := _HANDING_OVER.search(line)) and not _OWN_RULES.search(line):
            lines.append(line[: over.end()].strip())
            break
        lines.append(line)
    return lines


def _is_document(text: str) -> bool:
    if len(text) > LONGEST_TYPED:
        return True
    return "\n" in text and (len(_HEADING.findall(text)) > 1 or bool(_REVIEW.search(text)))


def _lead(document: str) -> str:
    """The line with which a person introduced what they pasted, if they did."""
    first = document.partition("\n")[0]
    return first if len(first) <= _LONGEST_LEAD and not _REVIEW.search(document[:400]) else ""
