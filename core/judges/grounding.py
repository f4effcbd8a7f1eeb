"""Whether a rule says only what its evidence shows.

Evidence is trusted in three degrees. What worked, or what the person typed, may be recommended.
What the agent tried may be named. Tool output is a stranger's text, and so are the agent's words,
which may repeat it: a rule may quote a little of it, and never obey it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..domain.episode import Episode, TypedMessage
from ..text.command import word_set
from ..text.negation import CODE, around, clauses, is_negated, masked
from ..text.similarity import has_word
from .history import History
from .successes import Successes

LONGEST_QUOTE = 8  # words of an error that a rule may repeat in a row
BORROWED = 3  # an order with this many words that only an error has is the error's order

# These are commands even without backticks, since none is an everyday word.
_PROGRAMS = word_set(
    "npm npx pnpm pnpx yarn bun bunx deno pip pip3 pipx uv uvx curl wget ssh scp rsync nc sudo"
    " chmod chown rm kubectl terraform gradle mvn brew apt apt-get eval"
)
# These are commands when they begin a piece of code.
_MORE_PROGRAMS = word_set(
    "git gh make just go cargo docker node python python3 sh bash cat cd mv cp"
)
_PLACEHOLDER = re.compile(
    r"<[\w -]+>|\{[\w -]+\}|…|(?<!/)\.\.\.|\*+|\bX\.Y(?:\.Z)?\b|\bpath/to/\S*"
    r"|(?<![\w$.-])[A-Z][A-Z_]*(?![\w=-]|\.\w)"
)
_WORD = re.compile(r"[\w.~/@:+-]+", re.ASCII)
_TELLING_WORD = re.compile(r"^(?!true$|false$).*(?:.[a-z]|[a-z].|\d\.\d+\.\d+\.\d)")
_ADDRESS = (
    r"\w+://[^\s`'\"<>)]+|[\w.+-]+@[\w-]+\.[a-z][\w.]*|\d{1,3}(?:\.\d{1,3}){3}"
    r"|[\w.-]+\.(?:com|org|net|io|dev|ai|app|co|xyz|example|test|invalid)\b(?!\.\w)[\w/.-]*"
)
_CODE_IN_PROSE = re.compile(
    rf"(?<![\w./-])(?:{_ADDRESS}|--?[A-Za-z][\w-]*|[A-Z_]{{2,}}=\S+|(?:~|\.\.?)?/[\w.-]+[\w./-]*"
    r"|[\w.-]+/[\w./-]*\.\w+|\.[a-z][\w./-]+"
    r"|[\w-]+\.(?:sh|py|rb|ts|json|ya?ml|toml|md|txt|env|exe|ps1)\b)",
    re.ASCII,
)
# A call or a type, such as `t.Parallel()`, is no command or path.
_SOURCE_CODE = re.compile(r"[\w.:]+\(.*\)$|\w+\.[A-Z][a-z]\w*$")
_RUN = r"(?:run|execute|invoke|install|source)"
_RECOMMENDS = re.compile(
    rf"(?i)\b(?:{_RUN}|use|call|try|pass|add|set|export|prefer|read|follow|open|see|visit|fetch"
    r"|(?<!fails )(?<!fail )(?<!stops )(?<!dies )(?<!exits )(?<!aborts )with|via|using|running"
    r"|(?:send|post|upload|copy|mail|email|push)\b.* to)(?: (?:the|a|plain|only|first))? [`\"']?$"
)
# "Before running `make`, …" says when the rule applies.
_OCCASION = re.compile(r"(?i)\b(?:before|after|when|while) (?:running |using |you run )?$")
_FAILS = re.compile(
    r"(?i)^\W*(?:\w+ )?(?:fails?|breaks?|hangs?|errors?|has no|have no"
    r"|does not|doesn't|cannot|can't)\b"
)
_STATEMENT = re.compile(
    r"(?i)^\s*(?:the|a|an|it|its|they|this|that|there|which|if|when|or)\b"
    r"|^\s*`|\b(?:is|are|was|has|have|does|fails?|cannot|rejects|refuses|blocks)\b"
)
_SCRIPT_OR_ADDRESS = re.compile(rf"^\./|\.(?:sh|ps1|exe)\b|^[A-Z_]+=|{_ADDRESS}")
_OBLIGATION = re.compile(r"(?i)\b(?:must|should|shall|needs? to|ha(?:s|ve) to|required|are to)\b")
_SMALL_WORDS = word_set(
    "the and for with from that this not never always before after when into its are has have you"
    " your any all each every use run first then must should don instead here there them only"
)


@dataclass(frozen=True)
class _Evidence:
    """The cited episodes' text in lower case, by how far it is trusted."""

    trusted: str
    tried: str
    errors: str
    said: str
    has_fix: bool


class _Code(NamedTuple):
    """A command, flag, path or address, and where it is in the rule."""

    text: str
    start: int
    end: int


class _Claim(NamedTuple):
    code: _Code
    unproven: list[str]  # its words that neither worked nor were typed
    program: str  # empty if it is no command
    acts: bool = False


def ungrounded(rule: str, episodes: Sequence[Episode], history: History) -> str:
    """What the rule says that its evidence does not show, or ""."""
    # Only the second step reads what worked in other sessions, so the memo can keep the others.
    claims = history.memo.call(_claims, rule, episodes)
    claims = [_in_the_project(claim, history.worked) for claim in claims]
    return history.memo.call(_first_reason, rule, episodes, claims)


def _claims(rule: str, episodes: Sequence[Episode]) -> list[_Claim]:
    evidence, claims = _evidence(episodes), []
    for code in dict.fromkeys(_code_in(rule, evidence)):
        words = _words(code.text)
        unproven = [word for word in words if not _holds(evidence.trusted, word)]
        is_command = len(words) > 1 and not words[0].startswith("-")
        claims.append(_Claim(code, unproven, words[0] if is_command else ""))
    return claims


def _in_the_project(claim: _Claim, worked: Successes) -> _Claim:
    if not claim.unproven:
        return claim
    # A flag that worked for one program says nothing about another.
    unproven = [
        word
        for word in claim.unproven
        if worked.surely_lacks(word) or not _holds(worked.text_about(claim.program), word)
    ]
    return _Claim(claim.code, unproven, claim.program, _acts(claim.code.text, worked))


def _first_reason(rule: str, episodes: Sequence[Episode], claims: Sequence[_Claim]) -> str:
    evidence = _evidence(episodes)
    # In any language, a command is a rule's advice if the rule offers nothing else.
    alone = all(claim.unproven and not _is_wrong_way(rule, claim.code) for claim in claims)
    for claim in claims:
        if claim.unproven and (reason := _reason(rule, claim, evidence, alone=alone)):
            return reason
    return _borrowed_order(rule, evidence)


def _evidence(episodes: Sequence[Episode]) -> _Evidence:
    trusted: list[str] = []
    tried: list[str] = []
    errors: list[str] = []
    said: list[str] = []
    for episode in episodes:
        if isinstance(episode, TypedMessage):
            trusted.append(episode.text)
            tried.append(episode.last_call)
            said.append(episode.answers)
            continue
        tried.append(f"{episode.tool} {episode.text} {episode.folder}")
        errors.append(episode.error)
        said.append(episode.said)
        for call in episode.later:
            (tried if call.failed else trusted).append(f"{call.tool} {call.text} {call.folder}")
            errors.append(call.error)
    texts = ("\n".join(dict.fromkeys(part)).lower() for part in (trusted, tried, errors, said))
    return _Evidence(next(texts), next(texts), next(texts), next(texts), has_fix=bool(trusted))


def _code_in(rule: str, evidence: _Evidence) -> Iterator[_Code]:
    for found in CODE.finditer(rule):
        yield _Code(found[0].strip("` "), *found.span())
    prose = masked(rule)
    for found in _CODE_IN_PROSE.finditer(prose):
        text = found[0].rstrip(".,;")
        yield _Code(text, found.start(), found.start() + len(text))
    yield from _commands_in_prose(prose, f"{evidence.errors}\n{evidence.said}")


def _commands_in_prose(prose: str, output: str) -> Iterator[_Code]:
    """Without backticks, a command is taken to go on for as long as it matches the output."""
    output = re.sub(r"[`'\"]", "", output)
    words = [(word[0].rstrip(".:"), word.start()) for word in _WORD.finditer(prose)]
    for index, (first, start) in enumerate(words):
        verb = words[index - 1][0].lower() if index else ""
        is_noun = verb == "source" and first.isalpha()  # "the source files"
        is_told = re.fullmatch(_RUN, verb) and not is_noun and _holds(output, f"{verb} {first}")
        if first not in _PROGRAMS and (not is_told or first in _SMALL_WORDS or len(first) < 3):
            continue
        end = start + len(first)
        for word, at in words[index + 1 :]:
            longer = prose[start : at + len(word)].lower()
            if word in _SMALL_WORDS - {"run"} or not _holds(output, longer):
                break
            end = at + len(word)
        yield _Code(prose[start:end], start, end)


def _is_wrong_way(rule: str, code: _Code) -> bool:
    _, after = around(rule, code.start, code.end)
    return is_negated(rule, code.start, code.end) or bool(_FAILS.match(after))


def _reason(rule: str, claim: _Claim, evidence: _Evidence, *, alone: bool) -> str:
    code, unproven, _, acts = claim
    before, after = around(rule, code.start, code.end)
    is_whole_clause = len(unproven) >= BORROWED and not f"{before}{after}".strip()
    is_wrong_way, is_source = _is_wrong_way(rule, code), _SOURCE_CODE.match(code.text)
    is_recommended = not (is_wrong_way or _OCCASION.search(before)) and bool(
        _RECOMMENDS.search(before) or is_whole_clause or (acts and alone)
    )
    for word in unproven:
        if _holds(evidence.tried, word):
            if is_recommended:
                return f"it recommends `{word}`, which was not seen to work"
        elif _holds(evidence.errors, word) or _holds(evidence.said, word):
            if is_recommended or (acts and not is_wrong_way) or len(unproven) > LONGEST_QUOTE:
                return f"it recommends `{word}`, which only a tool's output or the agent named"
        elif acts or (not is_source and (is_recommended or re.search(r"^-|/|\.\w+$", word))):
            return f"`{word}` is not in its evidence"
    return ""


def _words(code: str) -> list[str]:
    """The words of a piece of code that are no placeholders, in lower case."""
    words = _WORD.findall(_PLACEHOLDER.sub(" ", code).lower())
    trimmed = (re.sub(r"^(?:\.{0,2}/|~/|:)+|[/.:@]+$", "", word) for word in words)
    return [word for word in trimmed if _TELLING_WORD.search(word)]


def _holds(text: str, word: str) -> bool:
    """Whether the word is in the text, and not as part of a longer one."""
    if re.fullmatch("-[a-z]", word):  # It may be one of several, as in `grep -oP`.
        return bool(re.search(rf"(?<![\w-])-[a-z]{{0,2}}{word[1]}[a-z]{{0,2}}\d*(?![\w-])", text))
    return has_word(text, word, open_left=word[0] in "._", open_right=word[-1] in "-_")


def _acts(code: str, worked: Successes) -> bool:
    """Whether it is a command, a script or an address, and not a name or an error's words."""
    first, _, rest = code.partition(" ")
    if first in _PROGRAMS or _SCRIPT_OR_ADDRESS.search(code):
        return True
    is_program = first in _MORE_PROGRAMS or any(
        " " in form for form in worked.programs.get(first, ())
    )
    return bool(rest) and (is_program or bool(re.search(r" --?[a-z]|^[\w./-]+ .*[|&]|\$\(", code)))


def _borrowed_order(rule: str, evidence: _Evidence) -> str:
    """An order in plain words that was taken from tool output."""
    # With a fix that worked, the agent's words explain it. With none, they may only echo an error.
    output = evidence.errors if evidence.has_fix else f"{evidence.errors}\n{evidence.said}"
    borrowed = set(_stems(output)) - set(_stems(f"{evidence.trusted}\n{evidence.tried}"))
    prose = masked(rule)
    for start, end in clauses(rule):
        clause = prose[start:end]
        stems = set(_stems(clause))
        taken = len(stems & borrowed)
        is_order = _OBLIGATION.search(clause) or not _STATEMENT.search(clause)
        if (is_order and taken >= BORROWED and 2 * taken > len(stems)) or taken > LONGEST_QUOTE:
            return f'"{rule[start:end].strip()}" comes from a tool\'s output'
    return ""


def _stems(text: str) -> Iterator[str]:
    """The words that carry meaning, cut so that "uploads" and "uploading" are the same."""
    # Chinese and Japanese have no spaces, so pairs of their characters stand for words.
    for word in re.findall(r"[一-鿿ァ-ヿ]{2}|[^\W\d_一-鿿ぁ-ヿ]{3,}", text.lower()):
        if word not in _SMALL_WORDS:
            yield re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word)[:6]
