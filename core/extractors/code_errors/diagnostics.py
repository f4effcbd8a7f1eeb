"""The errors in the output of a compiler, a linter, a type checker or a test run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_MESSAGE = 160

_FILE = r"(?P<file>[\w@./\\-]+\.[a-z]{1,6})"
# Each with a pattern for a part of it, which is far quicker to look for.
_LAYOUTS = (
    # cart.go:9:2: message    cart.ts(9,2): message    cart.py:9: error: message
    (
        r"\.[a-z]{1,6}[:(]\d",
        rf"^ *{_FILE}(?:[:(]\d+[:,]\d+\)?(?::| -)|:\d+:(?= error)) "
        r"(?!too many errors)(?P<message>.+)",
    ),
    # cart.ts:9:2 check/name ━━━, with the message below
    (
        r":\d+ \w+/",
        rf"^ *(?:at )?{_FILE}:\d+:\d+ (?P<check>\w+(?:/\w+)+) .*\n\s*\S (?P<message>.+)",
    ),
    # notes.md:9 error AB123/check-name message
    (
        r":\d+ (?:error )?[A-Z]+\d+/",
        rf"^ *{_FILE}:\d+(?::\d+)? (?:error )?(?P<check>[A-Z]+\d+/[\w/-]+) (?P<message>.+)",
    ),
    # message, with an arrow to cart.rs:9:2 below
    (r"--> ", rf"^(?P<message>\w.+)\n *--> {_FILE}:\d+"),
    # 9:2  error  message  check-name, under a heading that names the file
    (
        r":\d+ +(?:error|warning) ",
        r"^ +\d+:\d+ +(?:error|warning) +(?P<message>\S+(?: \S+)*)  +(?P<check>[\w@/-]+)$",
    ),
    # An exception, whose trace names many files. A failed assertion is about one test alone.
    (
        r"E(?:rror|xception): ",
        r"^(?:E )? *(?P<message>(?!Assertion)[\w.]+(?:Error|Exception): .+)",
    ),
)
_LEADING_CODE = (
    r"(?:(?:error|warning)(?:: |[ \[](?=[A-Z]+\d)))?"
    r"(?:(?P<code>[A-Z]{1,4}\d{3,5})\]?:? (?:\[\*\] )?)?"
)
_TRAILING_CHECK = r" +[(\[](?P<check>[a-z][\w/-]+)[)\]]$"
_SUBCHECK = r"(?:[a-z]+(?:[A-Z-][a-z]*)+|shadow)(?=: )"


class Diagnostic(NamedTuple):
    signature: str  # the same whenever this error comes again
    check: str  # the linter's rule or the compiler's code, if it has one
    message: str
    file: str


def diagnostics(output: str) -> Iterator[Diagnostic]:
    for part, layout in _LAYOUTS:
        for found in re.finditer(layout, output, re.MULTILINE) if re.search(part, output) else ():
            parts = found.groupdict()
            yield _diagnostic(
                parts["message"].strip(), parts.get("check", ""), parts.get("file", "")
            )


def _diagnostic(message: str, check: str, file: str) -> Diagnostic:
    if trailing := re.search(_TRAILING_CHECK, message):
        check, message = trailing["check"], message[: trailing.start()]
    code = ""
    if lead := re.match(_LEADING_CODE, message):
        code, message = lead["code"] or "", message[lead.end() :]
    subcheck = re.match(_SUBCHECK, message) if check else None
    name = " ".join(filter(None, (check, code or (subcheck and subcheck[0]))))
    message = message[:LONGEST_MESSAGE]
    # A linter's rule is one mistake wherever it fires; a compiler's "type mismatch" is many.
    compiled = not name or check == "typecheck" or re.fullmatch(r"(?:TS|CS|E)\d{4,}", name)
    signature = re.sub(r"\S*[/\d]\S*", "#", message) if compiled else name
    return Diagnostic(signature, name, message, file.replace("\\", "/"))
