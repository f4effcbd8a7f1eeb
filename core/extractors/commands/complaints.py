"""Find the lines of a command's output that say what went wrong, and the sort of fault they name.

The phrases are those that option parsers, shells and task runners share. Which word a line is
about is settled against the command itself, in `culprits`.
"""

import re
from functools import cache, lru_cache

from .notes import Fault

_LONGEST_LINE = 300
_LINES_FOR_A_CUE = 4
PASSING = "passing"  # the state of a repository, a port or the network at one moment
VAGUE = "vague"  # a complaint only if there is little else in the output

_BAD = r"(unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|bad|no such|undefined)"
_BAD_CUES = "unknown|unrecogni|invalid|illegal|unexpected|unsupported|bad |no such|undefined"
_MISSING = r"(not found|not exist|n't exist|not match|not defined)"

# The most telling first: a reading, cues of which a line must hold one, and a pattern that it
# must then match. Cues are plain text, so that most output is never shown to a pattern.
_PHRASES: tuple[tuple[str, str, str], ...] = (
    (Fault.IGNORED, "paths are ignored", ""),
    (Fault.PROTECTED, "protected branch|through a pull request", "^remote:|rejected"),
    (
        Fault.MESSAGE,
        "must |may not |commit message|commit format",
        r"\[(subject|type|scope|header|body|footer)-[\w-]+\]$|invalid commit"
        r"|commit message.{0,40}(must|should|not (match|follow)|too long)",
    ),
    (
        Fault.OPTION,
        _BAD_CUES,
        rf"{_BAD} (shorthand |command.line |cli )?(flag|option|argument|switch|param|primary|pred)",
    ),
    (Fault.OPTION, "but not defined|wasn't expected|parameter cannot be found", ""),
    (
        Fault.OPTION,
        "not recogni|not exist|was replaced|been removed|no longer|not supported|is unknown",
        r"option|flag|argument",
    ),
    (
        Fault.ARITY,
        "accepts |too many|unexpected|needed a single|only one ",
        r"accepts (at most )?\d+ arg|too many (positional )?arg|unexpected (extra )?argument"
        r"|single revision|only one \w+ can be specified",
    ),
    (
        Fault.SUBCOMMAND,
        _BAD_CUES,
        rf"{_BAD} (sub-?)?(command|task|script|target|choice|lifecycle phase|recipe)",
    ),
    (
        Fault.SUBCOMMAND,
        "not found|not exist|not defined",
        rf"script not found|(command|task|script|recipe) ['\"`]\S+ (does |is )?{_MISSING}",
    ),
    (Fault.SUBCOMMAND, "is not a |packages has a", r"is not a (\S+ ){0,2}(sub)?command| script"),
    (
        Fault.SUBCOMMAND,
        "missing script|no rule to make|find a script|no task |contain recipe|how to build task"
        "|not find task|not find command|not locate tasks",
        "",
    ),
    (
        Fault.PROGRAM,
        "not found|not recogni",
        r"command not found|: not found$|is not recognized as|(executable file|was) not found",
    ),
    (
        Fault.PROGRAM,
        "no such|denied|bad ",
        r"^\S*(sh|\(eval\)|env):.*(no such file or directory|permission denied|bad interpreter)",
    ),
    (
        Fault.ROUTE,
        " 404| 405|not found|cannot get /",
        r'http 40[45]|returned error: 40[45]|404 (page )?not found|^{"\w+": ?"not found"}|get /',
    ),
    (
        Fault.NAME,
        _BAD_CUES,
        rf"{_BAD} (json )?(field|value|revision|label|service|scheme|profile|project|package)",
    ),
    (
        Fault.NAME,
        "not found|not exist|not match",
        rf"(label|role|database|scheme|package|project|workspace|service)\b.{{0,60}}{_MISSING}",
    ),
    (Fault.NAME, "invalid ", r"""invalid \w+:? ["']"""),
    (Fault.NAME, "find remote ref|contain a scheme", ""),
    (
        Fault.SETUP,
        "not permitted|permission denied|read-only file|connection refused|econnrefused"
        "|command not found|is not recognized as|failed to spawn|no module named|externally-managed"
        "|matched no packages|constraints exclude|not read from remote|migrations are pending"
        "|executable doesn't exist|command timed out|not overwritten|unsupported class file"
        "|out of memory|not trusted|failed to resolve|no tests found|no test files found"
        "|no tests were found|was compiled against"
        "|no such module|no library targets|no projects matched|no matching files found",
        "",
    ),
    (
        Fault.SETUP,
        "not found|updates to ",
        r"sh: .*: not found$|not found in module|variable not found|updates to \S+ needed",
    ),
    (
        Fault.SETUP,
        "not find|n't find|unable to|not load|n't load|not resolve|not connect|not locate",
        # With a place in a file before it, it is a test or a compiler talking about the code.
        r"^(?!.*\w\.\w+:\d+\b(?!:in )).*(not|n't|unable to) (find|load|locate|resolve|connect)"
        r" (?!(name|symbol|type|value|function|macro|an element|'\w+' in scope))",
    ),
    (
        Fault.SETUP,
        "not set|not installed|not running|environment variable|requires |version is",
        r"(is|are) not (set|installed|running)|(missing|required|set the).*environment variable"
        r"|environment variable.*(required|not|must)|requires (python|node|java|ruby|go|rustc)"
        r"|your \w+ version is",
    ),
    (
        Fault.CODE,
        "fail|error|problem|issue|assert|panic",
        r"\b[1-9]\d* (fail|errors?\b|problems?\b|issues?\b)|assert\w*error|^e +assert|\(fail\)"
        r"|^\W*(fail|failed|failures?)\b(?! to )|^panic|panicked|error(\[e| ts| cs)\d"
        r"|tests? (run )?failed|style issues|compilation (error|fail)|\.\.failed"
        r"|not compile|build failed",
    ),
    (Fault.CODE, "would reformat|would be reformat|diff in ", ""),
    (Fault.USAGE, "usage:", "^usage:"),
    (
        Fault.OTHER,
        "error|fatal|exception|err!",
        r"^(?!.*(exited with|task failed|elifecycle|\*\*\*|complete log))"
        r"([\w:.-]+ )?\W{0,3}([\w.]*(error|exception)(\[\w+\])?:|error |err[_!]|fatal:)",
    ),
    (
        VAGUE,
        f"{_BAD_CUES}|failed|not |n't |unable to|forbidden|deprecated|must |missing|require",
        r"^(?!.*\b(0 fail|pass|ok\b|success|warn))",
    ),
    (
        PASSING,
        "conflict|fast-forward|[rejected]|to commit|already exists|already in use|eaddrinuse"
        "|be overwritten|unstaged changes|uncommitted changes|file exists|rate limit|http 50"
        "|connection reset|merge commit cannot|no checks reported"
        "|not fully merged|no pull requests|exists on disk|still in progress|invalid reference"
        "|known to git|log not found",
        "",
    ),
)
# Most cues hold one of these, so that one look rules out many.
_STEMS = ("not ", "n't ", "no ", "fail", "err", "already", "unre", "is ")
_ALARMS = (
    *("not ", "n't ", "no ", "fail", "err", "unknown", "unrecogni", "invalid", "illegal"),
    *("usage", "fatal", "sh:", "sed: ", "unable", "denied", "accepts", "ignored", "missing"),
    *("(eval)", "refused", "read-only", "was replaced"),
)
# A compiler's or a linter's finding, which need not hold any word of complaint.
_PLACE_IN_CODE = re.compile(
    r"^[ \t]*(?:--> |e: file://)?[\w./@-]+\.\w+[:(]\d+[:,]\d+.*", re.MULTILINE
)


def may_complain(output: str) -> bool:
    """A quick look at output that came with a good status."""
    return any(map(output.lower().__contains__, _ALARMS))


def complaints(output: str) -> list[tuple[str, str]]:
    """Each reading of a line of the output, with that line, the most telling first."""
    # The dotted capital I is the one letter that grows when lowered, which would shift places.
    lower = output.replace("İ", "I").lower()
    found = {}
    for stem, cues in _cues().items():
        for cue in filter(lower.__contains__, cues) if stem in lower else ():
            for start in _lines_with(cue, lower):
                line = lower[start : start + _LONGEST_LINE].partition("\n")[0]
                for rank in cues[cue]:
                    if _reads_as(rank, line.strip()):
                        found[rank, start] = output[start : start + len(line)].strip()
    return [(_PHRASES[rank][0], line) for (rank, _), line in sorted(found.items())]


def place_in_code(output: str) -> str:
    found = _PLACE_IN_CODE.search(output)
    return found[0].strip()[:_LONGEST_LINE] if found else ""


@cache
def _cues() -> dict[str, dict[str, list[int]]]:
    """By stem, each cue with the phrases that have it."""
    index: dict[str, dict[str, list[int]]] = {}
    for rank, (_, cues, _) in enumerate(_PHRASES):
        for cue in cues.split("|"):
            stem = next((stem for stem in _STEMS if stem in cue), "")
            index.setdefault(stem, {}).setdefault(cue, []).append(rank)
    return index


def _lines_with(cue: str, text: str) -> set[int]:
    """Where the first few lines that hold it start, and the last."""
    starts, at = {text.rfind("\n", 0, text.rfind(cue)) + 1}, -1
    for _ in range(_LINES_FOR_A_CUE):
        if (at := text.find(cue, at + 1)) < 0:
            break
        starts.add(text.rfind("\n", 0, at) + 1)
    return starts


@lru_cache(maxsize=2048)
def _reads_as(rank: int, line: str) -> bool:
    if line.startswith('{"') and "not found" not in line[:80]:
        return False  # a reply, which may quote anything
    return re.search(_PHRASES[rank][2], line) is not None
