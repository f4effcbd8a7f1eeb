"""The words of a lesson about a tool."""

from ..evidence import quoted
from .cures import Cure, How

# How a lesson is titled, and its rule.
_WORDS = {
    How.QUALIFY: (
        "Full names for {name}",
        "Give {tool} the full prefixed name as `{argument}`, such as `{new}`, not `{old}`.",
    ),
    How.VALUE: ("Which {argument} {name} takes", "Pass `{argument}: {new}`{not_old} to {tool}."),
    How.RENAME: (
        "{new}, not {old}",
        "Name the argument `{new}`, not `{old}`, when calling {tool}.",
    ),
    How.FORM: ("{argument} takes {new}", "Pass {new} as `{argument}` to {tool}."),
    How.ADD: ("{name} needs {argument}", "Always pass `{argument}` to {tool}."),
    How.DROP: ("No {argument} for {name}", "Leave `{argument}` out when calling {tool}."),
    How.FIRST: ("{first} before {name}", "Call `{first}` before {tool}."),
    How.SHELL: ("{new}, not {name}", "Use `{new}`{for_old} instead of {tool}, which fails here."),
    How.ABSENT: ("No {old} {noun}", "Do not ask for the `{old}` {noun}; there is none here."),
    How.INDENT: (
        "Files are indented with tabs",
        "Files are indented with tabs: copy the exact tabs into the text that an edit replaces, "
        "or match one short line.",
    ),
}
_SUBSTITUTE = ("No {old} {noun}", "Run `{new}` directly; there is no `{old}` {noun} here.")


def words(tool: str, cure: Cure, error: str) -> tuple[str, str, str]:
    """The title, the problem and the rule."""
    server, _, name = tool.removeprefix("mcp__").rpartition("__")
    shown = f"{server}'s `{name}`" if server else f"the `{name}` tool"
    generic = cure.argument in ("name", "command", "id")
    values = {
        "name": name,
        "tool": shown,
        "argument": cure.argument,
        "noun": (name.lower() if generic else cure.argument).replace("_", " "),
        "old": cure.old,
        "new": cure.new,
        "first": cure.new.rpartition("__")[2],
        "not_old": f", not `{cure.old}`," if cure.old else "",
        "for_old": f" for {cure.old}" if cure.old else "",
    }
    title, rule = _SUBSTITUTE if cure.how is How.SHELL and cure.argument else _WORDS[cure.how]
    problem = f"Calls to {shown} fail with {quoted(error)}."
    if cure.how is How.INDENT:
        problem = "Edits fail because the text to replace is given with the wrong indentation."
    return title.format_map(values), problem, rule.format_map(values)
