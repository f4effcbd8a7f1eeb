"""The tool calls in a script, for models that call `tools.NAME({…})` from JavaScript."""

import re
from typing import Any

from .content import as_string
from .records import parse_json

_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
_PLACEHOLDER = re.compile(r"(?<!\\)\$\{")
_SCRIPT_TOKEN = (
    rf"\btools\.(?P<tool>\w+)\("
    rf"""|["']?\b(?P<key>\w+)["']?\s*+:\s*+(?P<value>{_STRING}|\d+)(?P<joined>\s*+[+.])?"""
    rf"|(?P<text>{_STRING})"
    r"""|(?P<unclosed>["'`])|//[^\n]*"""
)


def script_calls(script: str) -> list[tuple[str, dict[str, Any]]]:
    """The tools that a piece of JavaScript calls, with those arguments that are literals."""
    calls: list[tuple[str, dict[str, Any]]] = []
    patch = ""
    for token in re.finditer(_SCRIPT_TOKEN, script, re.DOTALL):
        if token["unclosed"]:
            break
        if token["tool"]:
            calls.append((token["tool"], {}))
        elif token["key"] and calls:
            value = token["value"]
            is_computed = token["joined"] or (value[0] == "`" and _PLACEHOLDER.search(value))
            calls[-1][1].setdefault(token["key"], "" if is_computed else _literal(value))
        elif token["text"] and "*** Begin Patch" in token["text"]:
            patch = _literal(token["text"])
    return [
        (tool, {"input": patch} if tool == "apply_patch" else tool_input)
        for tool, tool_input in calls
    ]


def _literal(source: str) -> str:
    if source.isdigit():
        return source
    as_json = re.sub(r'\\(.)|"', _json_escape, source[1:-1], flags=re.DOTALL)
    return as_string(parse_json(f'"{as_json}"'))


def _json_escape(found: re.Match[str]) -> str:
    character = found[1] or '"'
    return f"\\{character}" if character in '"\\bfnrtu' else character
