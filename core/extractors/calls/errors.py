"""Whether a call failed, whatever its status says, and which lines of its output say why."""

import re

from ...domain.session import Action, Call, Outcome

LONGEST_ERROR = 400  # characters
_ENDS = 1500  # characters that are read at each end of a long output

# The agent's own program complaining about how it was used, which says nothing of the project.
_HARNESS = re.compile(
    r"(?i)to replace not found|has not been read|sibling tool|cancelled: parallel|modified since"
    r"|matches of the string|InputValidationError|no changes to make|find expected lines"
    r"|the user (?:doesn't|said)|by (?:the )?user|user (?:rejected|denied)|request interrupted"
)
# What a shell, an option parser or a task runner says when the command itself was wrong.
_MISUSE = re.compile(
    r"command not found|: not found$|no such file or directory|no matches found|bad pattern"
    r"|(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such) (?:shorthand |json )?"
    r"(?:flag|option|argument|(?:sub)?command|field|task|script)|flag provided but not defined"
    r"|missing script|script not found|no rule to make|packages has a|no module named"
    r"|cannot find module|modulenotfound|permission denied|not permitted|paths are ignored"
    r"|^usage:|^fatal:|^error: |^\S*(?:sh|\(eval\)):(?:\w+:)?(?:\d+:| line \d+:) |accepts \w+ .*arg"
    r"|no tests? (?:files )?(?:found|to run|ran)|constraints exclude|matched no packages"
    r"|http 40\d|is not recognized as|not trusted|read-only file system",
    re.MULTILINE,
)
_MISUSE_CUES = (
    *("not ", "no ", "unknown", "unrecogni", "invalid", "illegal", "unexpected", "missing"),
    *("denied", "ignored", "usage:", "fatal:", "error", "sh:", "(eval)", "accepts", "exclude"),
    *("http 40", "read-only", "packages has", "bad "),
)
_COMPLAINT = re.compile(
    r"^.*?(?:error|fail|fatal|panic|cannot|can't|could not|unable to|denied|refused|blocked)",
    re.MULTILINE,
)
_NO_TESTS_RAN = re.compile(r"\b0 passed; 0 failed; .* [1-9]\d* filtered out")
_LINE_OF_A_FILE = re.compile(r"""\s*\d+[:\t→-]|\S+\.\w+[:-]\d|[+>-]|\s*["'#/]""")


def error_of(call: Call) -> str | None:
    """The lines that say what went wrong. None if the call worked, or can teach nothing."""
    if call.outcome is Outcome.OK:
        return _hidden_error(call) if call.action is Action.SHELL else None
    if call.outcome is Outcome.UNKNOWN or _HARNESS.search(call.output, 0, 300):
        return None
    output = call.output.strip()
    if len(output) <= LONGEST_ERROR:
        return output
    output = _ends(output)
    lines = _matching(_MISUSE, output) or _matching(_COMPLAINT, output)
    return lines or f"{output[: LONGEST_ERROR // 2]} … {output[-LONGEST_ERROR // 2 :]}"


def _hidden_error(call: Call) -> str | None:
    """A pipe, `;` or `|| true` loses a command's status, and so does a test run with no tests."""
    output = call.output
    if len(output) > _ENDS:
        if not any(mark in call.command for mark in "|;\n"):
            return None
        # All that lies between may be a file that was asked for.
        output = output[:300].rpartition("\n")[0] + "\n" + output[-300:].partition("\n")[2]
    if "filtered out" in output and not re.search(r"\b[1-9]\d* (?:passed|failed)", call.output):
        return found[0] if (found := _NO_TESTS_RAN.search(output)) else None
    if not any(map(output.lower().__contains__, _MISUSE_CUES)):
        return None
    return _matching(_MISUSE, output, skip=_LINE_OF_A_FILE) or None


def _ends(output: str) -> str:
    if len(output) <= 2 * _ENDS:
        return output
    return output[:_ENDS] + "\n" + output[-_ENDS:].partition("\n")[2]


def _matching(pattern: re.Pattern[str], output: str, skip: re.Pattern[str] | None = None) -> str:
    """The first few lines that match, each with the line after it, which often gives the cure."""
    # "İ" is the only letter that gets longer in lower case, which would shift the positions.
    lowered = output.replace("İ", "I").lower()
    lines: dict[str, None] = {}
    for match in pattern.finditer(lowered):
        start = lowered.rfind("\n", 0, match.start()) + 1
        line, _, rest = output[start : start + 2 * LONGEST_ERROR].partition("\n")
        if not (skip and skip.match(line)):
            lines[line.strip()] = lines[rest.strip().partition("\n")[0][:120]] = None
        if sum(map(len, lines)) > LONGEST_ERROR:
            break
    return "\n".join(filter(None, lines))
