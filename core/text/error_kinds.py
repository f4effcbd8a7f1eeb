"""Reading an error's output: its category, and the stack trace in it."""

import re
from functools import cache

UNKNOWN = "unknown"
MAX_TRACE_LINES = 40

# The first match wins, so causes ("no such table") are listed before symptoms ("FAIL").
_CATEGORY_PATTERNS = {
    "database": r"sqlite_[a-z]+|sqlite3?\.?\w*error|sqlstate|no such (?:table|column)"
    r"|constraint failed|violates [\w -]+ constraint|(?:relation|column) \S+ does not exist"
    r"|database is locked|duplicate key|(?:integrity|operational)error|unknown datatype"
    r"|datatype mismatch|syntax error at or near",
    "import": r"cannot find (?:module|package)|module_not_found|(?:import|modulenotfound)error"
    r"|no module named|unresolved import|(?:could not|failed to|can't) resolve (?:import|['\"])"
    r"|import cycle|circular import|no exported member|export named|no required module"
    r"|imported (?:as \w+ )?and not used|is not in std",
    "syntax": r"syntax ?error|parse error|indentationerror|unexpected (?:token|eof|end of)"
    r"|unterminated|\bts1\d{3}\b",
    "type": r"typeerror|\bts\d{4,5}\b|not assignable|mismatched types|incompatible type"
    r"|cannot use .{1,200} as |has no (?:attribute|field or method)|is not a function"
    r"|undefined: \w|is not defined|cannot find (?:name|symbol)|error\[e\d+\]"
    r"|(?:not enough|too many) (?:arguments in call|return values)|assignment mismatch",
    "lint": r"\blint/\w+|eslint|clippy::|would (?:be )?reformat|formatter would"
    r"|declared and not used|:\d+:\d+: (?:[a-z]{1,4}\d{3,4} |.{1,400} \([\w-]+\)$)",
    "permission": r"permission ?(?:denied|error)|operation not permitted|\be(?:acces|perm)\b"
    r"|unauthori[sz]ed|forbidden|access (?:is )?denied|read-only file system|http 40[13]",
    "network": r"\be(?:conn\w+|notfound|ai_again|addrinuse)\b|connection (?:refused|reset)"
    r"|could not resolve host|no such host|network is unreachable|address already in use"
    r"|tls handshake|certificate verify|bad gateway|service unavailable",
    "test": r"assertion ?(?:error|failed)|^[^\w\n]*fail(?:ed)?\b|\b[1-9]\d* (?:tests? )?fail"
    r"|tests? failed|expect\(",
    "usage": r"(?:unknown|unrecognized|invalid|illegal|unexpected) "
    r"(?:option|flag|argument|(?:sub)?command|shorthand|skill)|^usage:|command not found"
    r"|missing script|script not found|validation ?error",
    "path": r"no such file|\benoent\b|filenotfounderror|(?:file|path|directory) does not exist",
    "timeout": r"timed out|timeout ?error|deadline exceeded|\betimedout\b",
    "runtime": r"^panic:|panicked at|^traceback|segmentation fault|\w(?:error|exception)\b",
}
_TRACE_START = r"Traceback \(most recent call last\)|goroutine \d+ \[|stack backtrace:"
_FRAME = r"\s+(?:at \S.*(?::\d+|\))|from \S+:\d+:in .*)\s*$|#\d+ +\S"
_GO_CALL = r"created by |\S+\(.*\)$"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.MULTILINE)


def categorize(error_text: str) -> str:
    """The error's category, such as "type" or "import", or "unknown"."""
    text = error_text.lower()
    for category, pattern in _CATEGORY_PATTERNS.items():
        if _compiled(pattern).search(text):
            return category
    return UNKNOWN


def stack_trace(output: str) -> str:
    """The first stack trace in the output, with its error message, or ""."""
    lines = output.splitlines()
    for index, line in enumerate(lines):
        if re.match(_TRACE_START, line):
            return _shorten(_trace_from_heading(lines[index:]))
        if re.match(_FRAME, line):
            return _shorten(_last_nonblank_line(lines[:index]) + _leading_frames(lines[index:]))
    return ""


def _trace_from_heading(lines: list[str]) -> list[str]:
    for index, line in enumerate(lines[1:], 1):
        if not line.startswith((" ", "\t")) and not _is_go_call(lines[0], line):
            # Only Python prints the error message after the frames.
            return lines[: index + 1 if lines[0].startswith("Traceback") else index]
    return lines


def _is_go_call(heading: str, line: str) -> bool:
    return heading.startswith("goroutine") and re.match(_GO_CALL, line) is not None


def _last_nonblank_line(above: list[str]) -> list[str]:
    return [line for line in above if line.strip()][-1:]


def _leading_frames(lines: list[str]) -> list[str]:
    end = next((i for i, line in enumerate(lines) if not re.match(_FRAME, line)), len(lines))
    return lines[:end]


def _shorten(lines: list[str]) -> str:
    if len(lines) > MAX_TRACE_LINES:
        half = MAX_TRACE_LINES // 2
        lines = [*lines[:half], "…", *lines[-half:]]
    return "\n".join(lines).rstrip()
