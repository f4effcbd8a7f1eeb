"""What one session did that worked: its unusual commands, its edits, its new files."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...domain.finding import Note
from ...domain.session import Action, Call, Outcome, Session
from ...text.screened import Screened
from ...text.shell import Segment, parse
from ..checkout import CheckoutPaths

MOST_FILES = 30  # a session that changes more is a sweep, which ties no file to another
MOST_NEW_FILES = 6
MOST_RECIPES = 12
OUTLINE_LINES = 16
LONGEST = 120  # characters of a recipe, or of a line of an outline

# Any agent knows these, whatever their flags.
_EVERYDAY = re.compile(
    r"(?:awk|cat|chmod|cp|curl|diff|echo|export|fd|find|gh|git|grep|head|jq|kill|ls|mkdir|mv|nl"
    r"|printf|ps|rg|rm|sed|sleep|sort|tail|touch|tree|wc|which|xargs)(?!\S)"
)
_OPTION = re.compile(r"(?:^|\s)(?:--?[a-z][\w-]{2,}|[A-Z_]{3,}=)")
_SETTING = re.compile(r"[A-Z_]{3,}=\S+|--?[\w-]+=[a-z][\w,.-]*")
_ONE_OFF = re.compile(
    r"(?:^|[\s=\"'])[/~]|\d{3}|[a-f]\d+[a-f]+\d|\$|\n|--(?:help|version|force|no-verify)"
)
_TROUBLE = Screened(
    r"(?im)^[^\w\n]*(?:error|fatal|fail|usage)\b|not found|no tests? (?:found|ran|to)"
)


class Work(Note, frozen=True, kw_only=True):
    """A `recipe` that ran, a `created` file with its `outline`, or all that a session `changed`."""

    recipe: str = ""
    created: str = ""
    outline: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()


def observe(session: Session, root: str) -> Iterator[Work]:
    checkout = CheckoutPaths(session, root)
    recipes: dict[str, Work] = {}
    created: dict[str, Work] = {}
    changed: dict[str, Call] = {}
    for call in session.calls:
        if call.outcome is not Outcome.OK:
            continue
        stamp = Work(ref=call.ref, session=session.id, at=call.at)
        for slot, recipe in enumerate(_recipes(call)):
            recipes.setdefault(recipe, replace(stamp, slot=slot, recipe=recipe))
        if call.action not in (Action.CREATE, Action.EDIT):
            continue
        if path := checkout.relative(call.path, call.cwd):
            if call.action is Action.CREATE and path not in changed:
                created[path] = replace(stamp, created=path, outline=_outline(call.after))
            changed[path] = call
    yield from list(recipes.values())[:MOST_RECIPES]
    yield from list(created.values())[:MOST_NEW_FILES]
    if 0 < len(changed) <= MOST_FILES:
        last = max(changed.values(), key=lambda call: call.at)
        yield Work(ref=last.ref, slot=-1, session=session.id, at=last.at, changed=(*changed,))


def settings(recipe: str) -> list[str]:
    """What makes a command the project's own: one bare switch, or a count, is in any manual."""
    words = recipe.split()
    valued = [word for word in words if _SETTING.fullmatch(word)]
    switches = [word for word in words if re.fullmatch(r"--\w[\w-]+", word)]
    return sorted(valued or (switches if len(switches) > 1 else []))


def _recipes(call: Call) -> list[str]:
    if _EVERYDAY.match(call.command) or not _OPTION.search(call.command):
        return []
    if _TROUBLE.search(call.output):  # a pipe may have hidden the status
        return []
    typed = (_typed(segment) for segment in parse(call.command) if _is_unusual(segment))
    return [
        recipe
        for recipe in typed
        if len(recipe) <= LONGEST and settings(recipe) and not _ONE_OFF.search(recipe)
    ]


def _is_unusual(segment: Segment) -> bool:
    # The second word too, since a wrapper may come first.
    everyday = any(map(_EVERYDAY.match, segment.words[:2]))
    return segment.operator != "|" and not segment.nested and not everyday


def _typed(segment: Segment) -> str:
    return " ".join((*segment.env, *segment.raw))


def _outline(content: str) -> tuple[str, ...]:
    """The file's top-level lines; of Markdown, the headings."""
    lines = [line.rstrip() for line in content.splitlines() if line[:1].strip()]
    headings = [line for line in lines if line.startswith("## ")]
    telling = (
        line for line in headings or lines if len(line) <= LONGEST and re.search(r"\w", line)
    )
    return tuple(dict.fromkeys(telling))[:OUTLINE_LINES]
