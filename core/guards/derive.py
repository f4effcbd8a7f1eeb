"""From a rule's text to its matcher.

"Run `bun test`, not `npm test`" forbids `npm test`. "Avoid `npm test` while the server is up" has
a condition that a hook cannot see. So a clause counts only if the whole of it has one of the
`_FORMS` below, and a rule with an exception gets no matcher at all. Only English is read.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from ..domain.errors import UserError
from ..text.command import INTERPRETER, is_flag, word_set
from ..text.negation import CODE
from ..text.shell import parse
from .commands import ANY
from .conditions import EXCEPTION, OPENS_A_CONDITION, SETTING
from .matcher import Matcher, Pattern

LONGEST_RULE = 2000  # characters


class NotExact(UserError):
    """No matcher says just what the rule says. The message is a clause that follows "because"."""


# Programs whose names are not everyday words, so that they are known even without backticks.
_TOOLS = word_set(
    "npm pnpm yarn bun npx bunx pnpx node pip pip3 pipx pipenv poetry uv uvx conda python python3"
    " pytest tox jest vitest mocha ts-node tsc eslint prettier biome flake8 ruff mypy webpack cargo"
    " rustc gofmt gradle mvn dotnet docker docker-compose podman kubectl helm terraform git gh curl"
    " wget sudo ssh brew apt apt-get killall vim nano psql rm grep rg sed"
)
# One word in backticks is more often a library or a name in the code, unless it is one of these.
_PROGRAMS = _TOOLS | word_set(
    "make just go black timeout sleep cat find ls cd echo awk head tail cp mv chmod kill pkill jq"
)
_KEYWORDS = word_set("import from export const let var async await new as type def class use pub =")
_BARE_COMMAND = (
    rf"(?:{'|'.join(sorted(_TOOLS, key=len, reverse=True))})"
    r"(?: (?:run|test|install|add|build|lint|push|pull|commit|reset|stash|clean|rebase|publish"
    r"|update|apply|destroy|compose|--?[A-Za-z][\w-]*))*"
)
_BARE_PATH = r"[\w*.-]*(?:/[\w*./-]*(?<!\.)|[\w*]\.[a-z]{2,5})"
_BARE_CODE = re.compile(rf"(?<!\S)(?:{_BARE_COMMAND}|{_BARE_PATH})(?=[,;:.!]?(?:\s|$))")
_BARE_ALTERNATIVE = re.compile(
    rf"(§\d+,? (?:not|never|instead of|rather than) )({_BARE_COMMAND})(?=[,;:.!](?: |$)|$)"
)
_PLACEHOLDER = re.compile(r"<[^<>]+>|(?<![/.])\.\.\.|\b(?:N|FILE|PATH|NAME|ID|BRANCH|URL)\b(?!=)")
_PROGRAM = re.compile(r"(?:[\w.-]*/)*[a-z][\w.+-]*")
_PATH = re.compile(r"(?!\.\./|/|~|\w+:)[\w@$.*/()\[\]+-]+")
_SAYS_IT_FAILS = re.compile(
    r"(?i)\b(?:fail(?:s|ed|ing)?|errors?|crash(?:es)?|hangs?|broken|rejects?|ha(?:s|ve) no|no such"
    r"|there (?:is|are) no|(?:not|n't) (?:installed|found|on (?:the )?PATH|exist|work)|unknown"
    r"|unrecogni[sz]ed|missing)\b"
)

# The forms are matched against a clause in which each piece of code is replaced by § and a number.
_ONE = r"§\d+"
_LIST = rf"{_ONE}(?:(?:,|,? or|,? and|,? nor| ?/) ?{_ONE})*"
_NEVER = r"(?:you )?(?:never(?: ever)?|do not|don't|must not|must never|should not|should never)"
_RUN = r"(?:run|use|call|invoke|execute|write)"
_AVOID = rf"(?:{_NEVER}(?: {_RUN})?|(?:avoid|stop)(?: running| using| calling)?|no)"
_EDIT = (
    r"(?:manually |directly |hand-)?(?:edit|modify|change|touch|update|overwrite|write (?:to|in))"
)
_INSTEAD = r"(?:,? (?:and |but )?(?:not|never)|,? (?:instead of|rather than|in place of|over))"
# An everyday job is no condition: `npm test` does nothing else than run the tests.
_JOB = (
    r"(?:(?:run(?:ning)?|install(?:ing)?|build(?:ing)?|format(?:ting)?|lint(?:ing)?|manag\w+) )?"
    r"(?:the |all )?(?:tests?|testing|test suite|dependencies|packages?(?: management)?|installs"
    r"|scripts|project|code|linter|linting|formatting|everything)"
)
_RIGHT = (
    rf"(?:{_RUN}(?: only| plain)?|{_JOB} (?:with|via|using|through)) (?P<right>{_LIST})"
    rf"(?: directly| (?:in|from) (?:{_ONE}|the (?:\w+ )?root)| (?:to|for) {_JOB})?"
)
_OPTION = r"(?:options?|flags?)"
_FILES = (
    r"(?:(?:the |any )?(?:generated )?(?:files?|code|anything|folder|directory|contents)"
    r"(?: in| under| inside| of| matching)? |the (?:generated )?|generated )?"
    rf"(?P<files>{_LIST})(?: files?| folder| directory)?"
)
_OPENING = r"(?:(?:please|always|and|so|but|in this (?:repo|repository|project),?) )*"
_CLOSING = (
    r"(?:,? (?:directly|here|ever|at all|yourself|manually|by hand|again|any ?more|commands?"
    r"|in this (?:repo|repository|project)|under any circumstances|on this machine))*"
)
_CLAUSE_END = re.compile(
    r"(?i)[.!:;](?: |$)| [—–-]+ |—|,? (?=(?:which|because|since|as it|as they|so)\b)"
    rf"|, (?=(?:and )?(?:always )?(?:{_RUN}|edit|regenerate|it|they) )| (?=and {_NEVER} {_RUN})"
)
_IS_GENERATED = re.compile(r"(?i)generat|\b(?:hand|manually|directly|(?:re)?buil[dt]|output)\b")
_NOT_FOUND = re.compile(
    r"(?i)\b(?:(?:not|n't) (?:installed|found|on (?:the )?PATH|exist|work)|there is no|directly"
    r"|bare|plain|globally?)\b"
)


@dataclass
class _Reading:
    """What has been understood of one rule so far."""

    prose: str
    code: list[str]
    wrong: list[Pattern] = field(default_factory=list)
    unless: list[Pattern] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    subject: str = ""  # the code that an earlier clause began with, which "it" stands for

    def pieces(self, names: str | None) -> list[str]:
        return [self.code[int(number)] for number in re.findall(r"§(\d+)", names or "")]

    def commands(self, names: str | None, *, surely: bool = True) -> list[Pattern]:
        """`surely`: the words around them say that they are commands."""
        found = [_pattern(piece) for piece in self.pieces(names)]
        patterns = [pattern for pattern in found if pattern]
        return patterns if surely or any(map(_looks_like_a_command, patterns)) else []


def derive(rule: str, folder: str = "") -> Matcher:
    """Raises `NotExact`. `folder` is that of the rule's instruction file, within the project."""
    if len(rule) > LONGEST_RULE:
        raise NotExact("it is too long to be one rule")
    prose, code = _masked(rule if "`" in rule else _BARE_CODE.sub(r"`\g<0>`", rule))
    if not code:
        raise NotExact("it names no command or file")
    if exception := EXCEPTION.search(prose):
        raise NotExact(f'it has an exception ("{exception[0]}"), which a guard cannot judge')
    reading = _Reading(prose, code)
    sentences = re.split(r"(?<=[.!?]) ", prose)
    if "§" not in sentences[0] and _sets_a_scene(sentences[0]):  # "When releasing. Never …"
        sentences = []
    for sentence in sentences:
        _read_sentence(sentence, reading)
    if not (reading.wrong or reading.files):
        if re.search(r"(?i)\bprefer", prose):
            raise NotExact("it states a preference, and forbids nothing")
        raise NotExact("it does not forbid a command or an edit outright, with no condition")
    recommended = re.findall(
        rf"(?i)(?<!not )(?<!n't )(?<!never )\b(?>{_RIGHT})(?! with| via| through)", prose
    )
    for right in reading.commands(" ".join(recommended)):
        reading.unless += filter(None, (_exception(wrong, right) for wrong in reading.wrong))
    unless, files = (*dict.fromkeys(reading.unless),), (*dict.fromkeys(reading.files),)
    wrong = _widest(reading.wrong)
    is_about_path = any(_is_about_finding(pattern, reading) for pattern in wrong)
    # "Use `uv`, not `python`" allows `uv run python`. A rule about arguments holds there too.
    with_arguments = {p.program for p in (*wrong, *unless) if p.subcommands or p.flags}
    bare = {p.program for p in wrong} - with_arguments
    named = {piece.partition(" ")[0] for piece in code} - {p.program for p in wrong}
    runners = (*sorted(named & _TOOLS),) if bare else ()
    anywhere = tuple(pattern for pattern in wrong if not pattern.at_root)
    matcher = Matcher(anywhere, unless, is_about_path=is_about_path, runners=runners)
    for line in reading.pieces(" ".join(recommended)):
        if not _pattern(line) and matcher.breach(line, (), "/", lambda path: ""):
            raise NotExact(f"it would also deny `{line}`, which it recommends")
    is_generated = bool(files and _IS_GENERATED.search(prose))
    return replace(matcher, commands=wrong, files=files, folder=folder, is_generated=is_generated)


def _is_about_finding(wrong: Pattern, reading: _Reading) -> bool:
    """Whether the program is missing, or the rule names another way to start it."""
    name = wrong.program

    def is_another_way(code: str) -> bool:
        first, _, rest = code.partition(" ")
        is_launched = first != name and f" {name} " in f" {rest} "
        has_suffix = code.startswith(name) and re.match(r"[\d@-]", code[len(name) :])
        return bool(is_launched or has_suffix or f"/{name} " in f"{code} ")

    others = (re.sub(r"^(?:\w+=\S* )+", "", piece) for piece in reading.code)
    is_missing = _NOT_FOUND.search(reading.prose) and not wrong.flags
    return bool(wrong.program and (is_missing or any(map(is_another_way, others))))


def _sets_a_scene(clause: str) -> bool:
    """As "In CI" does, or the label "Windows"."""
    is_label = len(clause.split()) <= 3 and "§" not in clause
    return bool(OPENS_A_CONDITION.match(clause) or (is_label and SETTING.search(clause)))


def says_it_fails(text: str) -> bool:
    """Whether a rule warns of a failure, as against forbidding something that would work."""
    return bool(_SAYS_IT_FAILS.search(CODE.sub("§", text)))


def _masked(rule: str) -> tuple[str, list[str]]:
    """The rule's prose without its Markdown, and its pieces of code."""
    code: list[str] = []

    def numbered(piece: re.Match[str], group: int = 0) -> str:
        code.append(piece[group].strip("`").strip())
        return f"§{len(code) - 1}"

    prose = CODE.sub(numbered, " ".join(rule.replace("§", "").split())).replace("’", "'")
    prose = _BARE_ALTERNATIVE.sub(lambda found: found[1] + numbered(found, 2), prose)
    prose = re.sub(r"<!--.*?-->|[*_\\]", "", prose)
    return re.sub(r"^(?:[^\w§]+|\d+[.)] )+", "", prose).strip(), code


def _read_sentence(sentence: str, reading: _Reading) -> None:
    asides = re.findall(r"\(([^()]*)\)", sentence)
    plain = re.sub(r" ?\((?:not|never) ([^()]*)\)", r", not \1", sentence)
    plain = re.sub(r" runs as §\d+ here, which(?= has no )", "", plain)
    clauses = _CLAUSE_END.split(re.sub(r" ?\([^()]*\)", "", plain))
    if any(map(_sets_a_scene, asides)):
        return
    forms = _FORMS
    for clause in filter(None, map(str.strip, clauses)):
        for form, read in forms:
            if found := re.fullmatch(f"(?i){_OPENING}(?:{form}){_CLOSING}", clause):
                read(found, reading)
                break
        else:
            # After "In CI, …", only a fact about a program holds everywhere.
            forms = (_HAS_NO,) if _sets_a_scene(clause) else forms
        if subject := re.match(rf"(?i)(?:the )?(?:files (?:in|under) )?({_LIST}) ", clause):
            reading.subject = subject[1]


def _forbidden(found: re.Match[str], reading: _Reading) -> None:
    rights = reading.commands(found.groupdict().get("right"), surely=False)
    says_so = re.search(r"(?i)\b(?:run|running|execute|commands?)\b", found[0]) or re.search(
        r"(?i)\bcall §\d+: it is not installed|not on (?:the )?PATH", reading.prose
    )
    reading.wrong += reading.commands(found["wrong"], surely=bool(says_so or rights))
    for flag in filter(is_flag, reading.pieces(found["wrong"])):
        if rights:
            heads = (Pattern(right.program, right.subcommands) for right in rights)
            reading.wrong += filter(None, (_pattern(f"{head} {flag}") for head in heads))
        elif re.fullmatch(r"--no-[\w-]+", flag) and not found.groupdict().get("right"):
            reading.wrong.append(Pattern("", flags=(flag,)))  # such a flag is its own context


def _missing(found: re.Match[str], reading: _Reading) -> None:
    """Only a command will do here: a file or a library may be missing too."""
    reading.wrong += filter(_looks_like_a_command, reading.commands(found["wrong"]))


def _with_argument(found: re.Match[str], reading: _Reading) -> None:
    kind = (found.groupdict().get("kind") or "").lower()
    for command in reading.pieces(found["command"]):
        for argument in reading.pieces(found["argument"]):
            if is_flag(argument) or kind.endswith("command"):
                reading.wrong += filter(None, [_pattern(f"{command} {argument}")])


def _with_git_flag(found: re.Match[str], reading: _Reading) -> None:
    flags = filter(is_flag, reading.pieces(found["argument"]))
    reading.wrong += filter(None, (_pattern(f"git {found['verb'].lower()} {f}") for f in flags))


def _without_argument(found: re.Match[str], reading: _Reading) -> None:
    [argument] = reading.pieces(found["argument"])
    for command in reading.pieces(found["command"]):
        # A variable or a launcher, such as `uv run`, goes before the command.
        is_prefix = re.match(r"[A-Z_]+=\S", argument) or argument.split(" ")[0] in _PROGRAMS
        right = _pattern(f"{argument} {command}" if is_prefix else f"{command} {argument}")
        if (wrong := _pattern(command)) and right and (is_prefix or is_flag(argument)):
            reading.wrong.append(wrong)
            reading.unless += filter(None, [_exception(wrong, right)])


def _at_the_root(found: re.Match[str], reading: _Reading) -> None:
    reading.wrong += (replace(wrong, at_root=True) for wrong in reading.commands(found["wrong"]))


def _staged(found: re.Match[str], reading: _Reading) -> None:
    for command in reading.pieces(found["command"]):
        for path in filter(_is_path, reading.pieces(found["files"])):
            ways = f"{command} {path}", f"{command} {path.rstrip('/')}/{ANY}"
            reading.wrong += filter(None, map(_pattern, ways))


def _protected(found: re.Match[str], reading: _Reading) -> None:
    paths = reading.pieces(found.groupdict().get("files") or reading.subject)
    paths = [re.sub(r"<[^<>]+>", "*", path).removeprefix("./") for path in paths]
    reading.files += filter(_is_path, paths)


_WRONG = rf"(?:plain |bare |the )?(?P<wrong>{_LIST})"
_COMMAND, _ARGUMENT = rf"(?P<command>{_LIST})", rf"(?:the )?(?P<argument>{_LIST})(?: {_OPTION})?"
_ONE_ARGUMENT = rf"(?:the )?(?P<argument>{_ONE})(?: {_OPTION})?"
_Form = tuple[str, Callable[[re.Match[str], _Reading], None]]
_HAS_NO: _Form = (
    rf"(?:(?:the|this|installed|macOS|BSD) )*{_COMMAND}(?: of macOS| here)?"
    rf" ha(?:s|ve) no {_ARGUMENT}(?: (?P<kind>(?:sub)?command))?",
    _with_argument,
)
_FORMS: tuple[_Form, ...] = (
    (rf"{_RIGHT}{_INSTEAD}(?: with| {_RUN})? {_WRONG}(?:,? (?:to|for) {_JOB})?", _forbidden),
    (
        rf"(?:{_AVOID}|{_NEVER} pass|instead of) {_WRONG}(?: {_OPTION}| (?:to|for) {_JOB})?",
        _forbidden,
    ),
    (rf"{_WRONG} (?:is|are) (?:forbidden|banned|prohibited|blocked|not allowed)", _forbidden),
    (rf"leave {_WRONG} out of shell commands", _forbidden),
    (rf"{_WRONG} (?:is|are) not on (?:the )?PATH", _forbidden),
    (rf"(?:there is|\w+ has) no {_WRONG}", _missing),
    (rf"{_WRONG} (?:(?:is|are) not installed|do(?:es)? not (?:exist|work))", _missing),
    _HAS_NO,
    (rf"{_NEVER} (?:pass|use|add|give) {_ARGUMENT} (?:to|with|on) {_COMMAND}", _with_argument),
    (rf"(?:{_NEVER} {_RUN}) {_COMMAND} with {_ARGUMENT}", _with_argument),
    (rf"{_NEVER} (?P<verb>commit|push) with {_ARGUMENT}", _with_git_flag),
    (rf"{_RUN} {_COMMAND} without {_ARGUMENT}", _with_argument),
    (rf"{_NEVER} {_RUN} {_COMMAND} without {_ONE_ARGUMENT}", _without_argument),
    (rf"always {_RUN} {_COMMAND} (?:with|via|through) {_ONE_ARGUMENT}", _without_argument),
    (rf"always (?:pass|add) {_ONE_ARGUMENT} to {_COMMAND}", _without_argument),
    (rf"set {_ONE_ARGUMENT} (?:for|(?:when|before) running) {_COMMAND}", _without_argument),
    (rf"run {_WRONG} (?:from|in) {_ONE}, not (?:from |in )?the (?:\w+ )?root", _at_the_root),
    (rf"leave {_FILES} out of {_COMMAND}", _staged),
    (rf"(?:{_NEVER} {_EDIT}(?: or \w+)?|avoid (?:editing|modifying)) {_FILES}", _protected),
    (rf"{_NEVER} {_EDIT}(?: it| them| (?:this|these|those) files?)?", _protected),
    (rf"{_EDIT} {_LIST}{_INSTEAD} {_FILES}", _protected),
    (rf"{_FILES} (?:(?:must|should) (?:not|never) be (?:edited|modified|changed))", _protected),
    (rf"leave {_FILES} (?:alone|untouched)", _protected),
)


def _pattern(code: str) -> Pattern | None:
    """None unless the code is one simple command."""
    code = re.sub(r"(?: (?:\.\.\.|…))+$", "", code.removeprefix("$ "))
    code = _PLACEHOLDER.sub(ANY, code)
    if re.search(r"[$`|;&(){}<>]", code) or len(segments := parse(code)) != 1:
        return None
    words = segments[0].words
    return Pattern.of(words, segments[0].env) if _PROGRAM.fullmatch(words[0]) else None


def _looks_like_a_command(pattern: Pattern) -> bool:
    is_known = pattern.program in _PROGRAMS or INTERPRETER.match(pattern.program)
    is_code = (
        not _KEYWORDS.isdisjoint([pattern.program, *pattern.subcommands[:1]])
        or "=" in pattern.operands
    )
    return bool(is_known or ((pattern.subcommands or pattern.flags) and not is_code))


def _is_path(code: str) -> bool:
    is_named = re.search(r"[./*]|^[A-Z][a-z]+file$|^[A-Z]{6,}$", code)
    return bool(is_named and _PATH.fullmatch(code) and re.search(r"\w", code))


def _exception(wrong: Pattern, right: Pattern) -> Pattern | None:
    """What lets the right command through, if the wrong one's pattern would match it."""
    if wrong.at_root or not Matcher((wrong,)).breach(str(right), (), "/", lambda path: ""):
        return None
    if right == wrong:
        raise NotExact(f"it both forbids and recommends `{wrong}`")
    if right.program != wrong.program or "" in right.operands:
        return right
    names = (flag.partition("=")[0] for flag in right.flags if flag not in wrong.flags)
    flags = tuple(name for name in names if name not in wrong.flags)
    variables = (v.partition("=")[0] for v in right.variables if v not in wrong.variables)
    more = replace(wrong, flags=(*wrong.flags, *flags[:1]))
    more = replace(more, variables=(*wrong.variables, *(f"{name}={ANY}" for name in variables)))
    if more != wrong:
        return more
    has_more_operands = right.subcommands == wrong.subcommands and right.flags == wrong.flags
    return replace(wrong, operands=(*wrong.operands, ANY)) if has_more_operands else right


def _widest(patterns: list[Pattern]) -> tuple[Pattern, ...]:
    """Without those that another covers, as `rtk bun` covers `rtk bun run test`."""
    patterns = list(dict.fromkeys(patterns))
    return tuple(pattern for pattern in patterns if not any(_covering(pattern, patterns)))


def _covering(pattern: Pattern, others: list[Pattern]) -> Iterator[Pattern]:
    for other in others:
        start = pattern.subcommands[: len(other.subcommands)]
        if other != pattern and other == Pattern(pattern.program, start):
            yield other
