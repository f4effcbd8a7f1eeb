"""Whether a call failed, whatever its status says, and which lines of its output say why."""

import re

from ...domain.session import Action, Call, Outcome
from ...text.screened import Screened, lower_in_place
from .forms import skim

LONGEST_ERROR = 400  # characters
_ENDS = 1500  # characters that are read at each end of a long output
_HIDDEN_ENDS = 400  # the same, where the status was good

# The agent's own program complaining about how it was used, which says nothing of the project.
_HARNESS = Screened(
    r"(?i)to replace not found|has not been read|sibling tool|cancelled: parallel|modified since"
    r"|matches of the string|InputValidationError|no changes to make|find expected lines"
    r"|find the string to replace|found 0 occurrences|request interrupted"
)
_BY_A_PERSON = Screened(
    r"(?i)the user (?:doesn't|said)|by (?:the )?user|user (?:rejected|denied|did not allow)"
    r"|permission for this tool use|requested permissions|requires? approval"
)
# What a shell, an option parser or a task runner says when the command itself was wrong.
_MISUSE = re.compile(
    r"command not found|: not found$|no such file or directory|no matches found:|bad pattern"
    r"|(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such) (?:shorthand |json )?"
    r"(?:flag|option|argument|(?:sub)?command|field|task|script|primary)"
    r"|flag provided but not defined|is not a \w+ command|(?:script|command \S+) not found"
    r"|missing script|no rule to make|packages has a|no module named|no task \S+ found"
    r"|cannot find module|modulenotfound|permission denied|not permitted|paths are ignored"
    r"|^fatal:|^\S*(?:sh|\(eval\)):(?:\w+:)?(?:\d+:| line \d+:) |accepts \w+ .*arg"
    r"|^(?:rg|grep|sed|jq|awk|xargs|gh): |\}gh: |^failed to parse|cannot get /"
    r"|^no tests? (?:files )?found|constraints exclude|matched no packages|no projects matched"
    r"|http 4\d\d|is not recognized as|not trusted|read-only file system|err_pnpm|x509: "
    r"|externally-managed|\[(?:type|subject|header|body)-[a-z-]+\]$|refs/heads/\w+\.$"
    r"|could not resolve (?:host|to a)|because it does not exist",
    re.MULTILINE,
)
# Plain text is much faster to look for, so most output is never shown to a pattern.
_MISUSE_CUES = (
    *("not found", "no such", "unknown", "unrecogni", "invalid", "illegal", "unexpected", "sh:"),
    *("missing s", "denied", "ignored", "fatal:", "(eval)", "accepts", "exclude", "failed to"),
    *("http 4", "read-only", "packages has", "sed: ", "err_", "x509", "rg: ", "gh: ", "jq: "),
    *("not defined", "is not a ", "no rule", "no module", "no task", "matched"),
    *("cannot ", "not permitted", "not recog", "not trusted", "-managed", "not resolve"),
    *("not exist", "grep: ", "awk: ", "xargs: ", "no test found", "no tests f", "files found"),
)
# How a build, a linter or a test run signs off when it has failed.
_FAILED_RUN = re.compile(
    r"^\W*[1-9]\d* (?:fail|erro)|\b[1-9]\d* failed\b|(?:task|script|build|tests?) failed"
    r"|^failed:? (?!0)|^\(?fail[\s)]|exited with code [1-9]|could not compile|^npm error|^error: "
    r"|^found [1-9]\d* errors?|^\w+error: |: error (?:\w+\d)?: ",
    re.MULTILINE,
)
_CODE_ERROR = re.compile(
    r"\berror(?:\[\w+\]| \w+\d)?:|\w(?:error|exception): |^\W*fail(?:ed)?\b|^panic|\.\w+:\d+:\d+: ",
    re.MULTILINE,
)
_COMPLAINT = re.compile(
    r"error|fail|fatal|panic|cannot|can't|could not|unable to|denied|refused|blocked|^usage:",
    re.MULTILINE,
)
_USAGE = re.compile(r"^[Uu]sage: .{1,60}", re.MULTILINE)
_NO_TESTS_RAN = re.compile(r"\b0 passed; 0 failed; .* [1-9]\d* filtered out")
_LINE_OF_A_FILE = re.compile(r"""\s*\d+[:\t→-]|\S+\.\w+[:-]\d|[+>-]|\s*(?:["'#*]|//)""")
# A program that complains names itself first, or else says nothing before it.
_SIGNED = re.compile(r"[\w/.()-]+:(?:\w+:)?(?:\d+:)? ")
_START_UP = re.compile(
    r"(?:Exit code \d+\n)?"
    r"(?:\S*/(?:\.(?:bashrc|zshrc|zshenv|z?profile|bash_profile)|shell-snapshots/\S+):.*\n?)+"
)
_ASKS_IF_THERE = re.compile(r"\bls [^|;\n]*(?:2>&1|\|\|)")


def error_of(call: Call) -> str | None:
    """The lines that say what went wrong. None if the call worked, or can teach nothing."""
    if call.outcome is Outcome.OK:
        return _hidden_error(call) if call.action is Action.SHELL else None
    if call.outcome is Outcome.UNKNOWN or _BY_A_PERSON.search(call.output, 300):
        return None
    if _HARNESS.search(call.output, 300):
        return None
    output = _own_output(call).strip()
    if not output and call.exit_code == 1 and skim(call.command).only_looks:
        return None  # the status of `grep` or `test` is its answer
    if len(output) <= LONGEST_ERROR or call.outcome is Outcome.REFUSED:
        return output
    output = _ends(output, _ENDS)
    lines = _matching(_MISUSE, output, skip=_LINE_OF_A_FILE) or _why_it_failed(output)
    return lines or f"{output[: LONGEST_ERROR // 2]} … {output[-LONGEST_ERROR // 2 :]}"


def is_misuse(error: str) -> bool:
    """Whether it is about how a command was run, as against the code that it ran on."""
    return _MISUSE.search(error.lower()) is not None


def _own_output(call: Call) -> str:
    """Without the errors of the shell's start-up files, which come before every command."""
    found = _START_UP.match(call.output)
    return call.output[found.end() :] if found else call.output


def _hidden_error(call: Call) -> str | None:
    """A pipe, `;` or `|| true` loses a command's status, and so does a test run with no tests."""
    command, output = call.command, _own_output(call)
    if "filtered out" in output and not re.search(r"\b[1-9]\d* (?:passed|failed)", output):
        return found[0] if (found := _NO_TESTS_RAN.search(output)) else None
    loses_status = "|" in command or ";" in command or "\n" in command or "`" in command
    loses_status |= call.exit_code is None  # the agent recorded only the output
    if len(output) > _ENDS and not loses_status:
        return None
    # All that lies between the ends may be a file that was asked for.
    ends = output if len(output) <= _ENDS else _ends(output, _HIDDEN_ENDS)
    lowered = ends.lower()
    is_suspect = any(map(lowered.__contains__, _MISUSE_CUES))
    if is_suspect and (lines := _matching(_MISUSE, ends, skip=_LINE_OF_A_FILE)):
        return lines if _is_a_complaint(lines.partition("\n")[0], call) else None
    # Tests that pass log errors freely, so only the last lines count.
    last_lines = "\n".join(lowered.rstrip().rsplit("\n", 6)[-6:])
    if not ("erro" in last_lines or "fail" in last_lines or "code " in last_lines):
        return None
    if loses_status and _FAILED_RUN.search(last_lines) and not skim(command).only_looks:
        return _why_it_failed(_ends(output, _ENDS)) or output.strip()[-LONGEST_ERROR:]
    return None


def _is_a_complaint(line: str, call: Call) -> bool:
    """Whether a program said it, as against printing it from a file or answering a probe."""
    if line.startswith("ls: "):
        return not _ASKS_IF_THERE.search(call.command)
    if not skim(call.command).only_looks:
        return True
    return bool(_SIGNED.match(line)) or call.output.lstrip().startswith(line) or "JSON" in line


def _why_it_failed(output: str) -> str:
    return _matching(_CODE_ERROR, output) or _matching(_COMPLAINT, output)


def _ends(output: str, size: int) -> str:
    if len(output) <= 2 * size:
        return output
    return output[:size] + "\n" + output[-size:].partition("\n")[2]


def _matching(pattern: re.Pattern[str], output: str, skip: re.Pattern[str] | None = None) -> str:
    """The first few lines that match, each with the line after it, which often gives the cure."""
    lowered = lower_in_place(output)
    lines: dict[str, None] = {}
    for match in pattern.finditer(lowered):
        start = lowered.rfind("\n", 0, match.start()) + 1
        line, _, rest = output[start : start + 2 * LONGEST_ERROR].partition("\n")
        if not (skip and skip.match(line)):
            lines[line.strip()] = lines[rest.strip().partition("\n")[0][:160]] = None
        if sum(map(len, lines)) > LONGEST_ERROR:
            break
    if pattern is _MISUSE and lines and (usage := _USAGE.search(output)):
        lines[usage[0]] = None  # it names the program that answered, which may be an alias's
    return "\n".join(filter(None, lines))
