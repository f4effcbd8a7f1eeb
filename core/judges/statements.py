"""The plain judge of typed rules: one lesson for each rule that was stated and still stands."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..domain.episode import TypedMessage
from ..domain.finding import Finding, Kind, Sighting
from ..extractors.lasting import LASTING
from ..extractors.typed import has_speaker
from .habits import habits
from .history import History
from .rule_sentence import LONGEST_RULE, VERBS, Force, Rule, rule_in, stands_alone

SESSIONS_WITHOUT_MARKER = 3  # in which an order must recur, if nobody said that it should last
_LONGEST_MESSAGE = 1000  # characters; a longer one is a brief, and its rules are for its task
_FEW_SENTENCES = 6
_LONGEST_RETYPED = 160  # a longer message that comes again was pasted again, and counts once
_FOLDER = re.compile(
    r"(?:In|Under|Inside|Within) (?:the )?`?((?:\w[\w.-]*/)+[\w-]+|[\w-]+(?=/))/?`?(?=[\s,])"
)


def judge_statements(history: History) -> Iterator[Finding]:
    memo = history.memo
    statements = [one for message in history.messages for one in memo.call(statements_in, message)]
    groups: list[list[_Statement]] = []
    for statement in sorted(filter(_is_fit, statements), key=lambda one: -one.rule.force):
        group = next((one for one in groups if one[0].stance.agrees(statement.stance)), None)
        if group is not None:
            group.append(statement)
        elif statement.is_whole:
            groups.append([statement])
    if groups := list(filter(_is_lesson, groups)):
        reversals, spelling = _Reversals(statements, history.messages), _Spelling(history)
        for standing in filter(_is_lesson, map(reversals.standing, groups)):
            yield _finding(standing, spelling)
    yield from habits(history, [group[0].rule.text for group in groups])


def says_it_should_last(text: str) -> bool:
    """True if the text has a word such as "always" or "from now on", in any known language."""
    return bool(LASTING.search(text.lower().replace("’", "'")))


def folder_of(rule: str) -> str:
    """The folder that a rule confines itself to, as in "In web/src, …"; or ""."""
    found = _FOLDER.match(rule)
    return found[1] if found else ""


# What a rule is for and against.

_SMALL_WORDS = (
    "a an the it its them they their i me my we us our you your is are be do does have has can "
    "should must need needs to of on at by for from into up out and or but so if then also just "
    "only all any some each every more when whenever not no always never ever as in with without "
    "before after unless until anymore time that this here instead avoid file files"
)
# A rule that has no other words is a platitude.
_VAGUE_WORDS = (
    "good best better clean clear simple high quality high-quality code practices careful "
    "carefully properly correct correctly right mistakes bugs errors hallucinate think hard work "
    "things anything everything sure lazy honest lie guess assume assumptions break changes "
    "instructions rules keep check double-check give very well nice readable maintainable new "
    "option"
)
_ACTS = {
    verb: act
    for act, verbs in {
        "use": "use prefer follow stick",
        "run": "run verify validate",
        "make": "make create open add write log put generate save update bump regenerate rebuild",
        "reply": "reply respond answer",
        "task": "edit modify change remove delete rename revert rebase install deploy start wait",
        "commit": "commit",
        "push": "push",
        "merge": "merge",
    }.items()
    for verb in verbs.split()
}
_GIT_WORDS = {"committ": "commit", "main": "trunk", "master": "trunk"}
# Choosing one of these gives up the others.
_RIVALS = ({"npm", "pnpm", "yarn", "bun"}, {"pip", "uv", "poetr"}, {"tab", "spac"})
_WORD = re.compile(r"\w+(?:[-'./:]\w+)*")
_SUFFIX = re.compile(r"(?<=[a-z]{3})(?:ations?|ing|ed|ies|(?<!s)s|es|e|y)$")
_REASON = re.compile(r",? (?:because|since|so that|otherwise) .*")
_CONTRAST = re.compile(r"[,;] (?:and )?(?:not|never|do not) | (?:instead of|rather than|over) ")
_NEGATION = re.compile(r"\b(?:never|not|avoid)\b")
_REPLACEMENT = re.compile(r"[,;.] (?=(?:always )?(?:use|run) )")


class _Stance(NamedTuple):
    act: str
    wanted: frozenset[str]
    refused: frozenset[str]

    def agrees(self, other: "_Stance") -> bool:
        if not self._same_act(other) or self.opposes(other):
            return False
        if self.wanted and other.wanted:
            return self.wanted == other.wanted
        return bool(self.refused) and self.refused == other.refused

    def opposes(self, other: "_Stance") -> bool:
        if not self._same_act(other):
            return False
        if _overlap(self.wanted, other.refused) or _overlap(self.refused, other.wanted):
            return True
        mine, theirs = self.wanted - other.wanted, other.wanted - self.wanted
        if len(mine) != 1 or len(theirs) != 1:
            return False
        # "Use tabs in YAML" and "use spaces in YAML"; but "use uv for CI" is another rule.
        return any(mine | theirs <= rivals for rivals in _RIVALS)

    def _same_act(self, other: "_Stance") -> bool:
        return self.act == other.act or {self.act, other.act} == {"use", "run"}

    @property
    def key(self) -> str:
        signed = [*sorted(self.wanted), *(f"-{term}" for term in sorted(self.refused))]
        return f"stated:{self.act or 'rule'}:{' '.join(signed)}"


def _overlap(one: frozenset[str], other: frozenset[str]) -> bool:
    """True if one holds the other, and has at most twice its terms."""
    smaller, larger = sorted((one, other), key=len)
    return bool(smaller) and smaller <= larger and len(larger) <= 2 * len(smaller)


def _stance(rule: Rule) -> _Stance:
    text = _REASON.sub("", rule.text.lower())
    wanted, refused = text, ""
    contrast, negation = _CONTRAST.search(text), _NEGATION.search(text)
    if contrast and not (negation and negation.start() < contrast.start()):
        wanted, refused = text[: contrast.start()], text[contrast.end() :]
    elif negation:
        refused, wanted = [*_REPLACEMENT.split(text, maxsplit=1), ""][:2]
    verb = next((word for word in _WORD.findall(wanted or refused) if word in _VERBS), "")
    asked = _terms(wanted)
    return _Stance(_ACTS.get(verb, ""), asked, _terms(refused) - asked)


def _terms(text: str) -> frozenset[str]:
    """The stems of the words that say what the text is about."""
    words = (word for word in _WORD.findall(text) if word not in _NOT_TERMS)
    stems = (_SUFFIX.sub("", word.removesuffix(".md")) for word in words)
    return frozenset(_GIT_WORDS.get(stem, stem) for stem in stems)


_VERBS = frozenset(VERBS.split())
_NOT_TERMS = {*_SMALL_WORDS.split(), *_ACTS} - {"commit", "push", "merge"}
_VAGUE = _terms(_VAGUE_WORDS)


# From messages to statements.


@dataclass(frozen=True)
class _Statement:
    message: TypedMessage
    sentence: str
    rule: Rule
    stance: _Stance
    is_whole: bool


_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<![ .]\.)\s+|(?<=[。！？])")
_BRIEF = re.compile(r"^(?:#{1,4} |You(?: are|'re) (?:an?|the) |Your (?:task|job|role) )", re.M)
_EXCEPTION = re.compile(r"(?:except|unless|but|only|until|just for|for now|at least)\b", re.I)
_REMEMBER_THAT = re.compile(r"(?:please |and )?(?:remember|memori[sz]e) (?:this|that)\W*$", re.I)
_INSTEAD = re.compile(r"(?:always )?use (\S+(?: \S+)?)(?<! instead)(?: instead)?[.!]?$", re.I)


def statements_in(message: TypedMessage) -> list[_Statement]:
    if len(message.text) > _LONGEST_MESSAGE or _BRIEF.search(message.text):
        return []
    # "Remember:" may stand on a line of its own.
    lines = [
        line for line in message.text.replace(":\n", ": ").split("\n") if not has_speaker(line)
    ]
    sentences = [one for line in lines for one in _SENTENCE_END.split(line) if one]
    statements = []
    for place, sentence in enumerate(sentences):
        if len(sentence) > 2 * LONGEST_RULE or not (rule := rule_in(sentence)):
            continue
        before, after = ["", *sentences][place], [*sentences, ""][place + 1]
        # Among many other sentences, a few words lean on those around them.
        is_aside = len(sentences) > _FEW_SENTENCES and len(rule.text.split()) < 5
        is_whole = not (is_aside or _EXCEPTION.match(after))
        is_to_be_kept = message.memorised and stands_alone(rule)
        if is_to_be_kept or _REMEMBER_THAT.match(after) or _REMEMBER_THAT.match(before):
            rule = rule._replace(force=Force.EXPLICIT)
        if rule.text.startswith(("Never use", "Do not use")) and (other := _INSTEAD.match(after)):
            rule = rule._replace(text=f"{rule.text[:-1]}; use {other[1].rstrip('.!')}.")
        is_whole = is_whole and stands_alone(rule)
        statements.append(_Statement(message, sentence, rule, _stance(rule), is_whole))
    return statements


def _is_fit(statement: _Statement) -> bool:
    return not (statement.stance.wanted | statement.stance.refused) <= _VAGUE


def _is_lesson(group: Sequence[_Statement]) -> bool:
    whole = [one for one in group if one.is_whole]
    messages = (one.message for one in whole)
    typed = {one.text if len(one.text) > _LONGEST_RETYPED else one.session for one in messages}
    return any(one.rule.force for one in whole) or len(typed) >= SESSIONS_WITHOUT_MARKER


# Rules that were withdrawn.

_WITHDRAWING = re.compile(
    r"\b(?:(?<!not )(?<!n't )(?<!dont )(?<!never )forget (?:what|about|the|that|my)"
    r"|(?:ignore|disregard|drop) (?:what i|.{0,60}rule)|changed my mind"
    r"|no longer (?:need|have|applies)|(?:no need|don't (?:need|have)) to.{0,80}any ?more"
    r"|(?:you (?:can|may)|it'?s (?:ok|okay|fine) to).{0,80}(?:again|from now|after all|now$))"
)
_SCRATCH_THAT = re.compile(
    r"\b(?:(?:scratch|forget|ignore|disregard|cancel) that(?: rule)?|never ?mind|i take that back"
    r"|just kidding)(?:[.,!]|$)",
    re.M,
)


class _Reversals:
    def __init__(self, statements: Sequence[_Statement], messages: Sequence[TypedMessage]) -> None:
        self._statements = statements
        self._withdrawals: list[tuple[TypedMessage, frozenset[str]]] = []
        self._scratched: set[str] = set()  # the messages that were followed by "scratch that"
        previous: dict[str, str] = {}  # by session
        for message in messages:
            text = message.text.lower()
            if _SCRATCH_THAT.search(text[:60]) and message.session in previous:
                self._scratched.add(previous[message.session])
            previous[message.session] = message.ref
            if _WITHDRAWING.search(text):
                lines = filter(_WITHDRAWING.search, re.split(r"[.!]\s|\n|[.!]$", text))
                self._withdrawals += ((message, _terms(line)) for line in lines)

    def standing(self, group: Sequence[_Statement]) -> list[_Statement]:
        """The statements of one rule that came after the last word against it, oldest first."""
        stance = group[0].stance
        opposed = [one for one in self._statements if one.stance.opposes(stance)]
        # One order to the contrary may be an exception. In a second session, it is a new mind.
        recurs = len({one.message.session for one in opposed}) > 1
        against = [one.message for one in opposed if one.rule.force or recurs]
        subject = (stance.wanted or stance.refused) - _VAGUE
        against += (
            message
            for message, terms in self._withdrawals
            if 2 * len(subject & terms) >= len(subject) > 0
        )
        kept = (
            one
            for one in group
            if all(one.message.at >= message.at for message in against)
            and not (one.message.ref in self._scratched or _is_scratched(one))
        )
        return sorted(kept, key=lambda one: one.message.at)


def _is_scratched(statement: _Statement) -> bool:
    rest = statement.message.text.partition(statement.sentence)[2]
    return bool(_SCRATCH_THAT.search(rest.lower()))


# The lesson.

_ABOUT_THE_PERSON = re.compile(
    r"\b(?:I|me|my (?:approval|permission|ok)|(?:my|this) (?:machine|laptop|computer|mac|shell))\b"
    # How the agent is to talk. "Respond with a 404" and "API responses" are about the product.
    r"|^(?:(?:always|never|only|do not) )*(?:(?:answer|reply|respond|speak|talk|explain \w+) "
    r"(?:only )?(?:in (?:\w+ )?(?-i:[A-Z][a-z]+)\b|briefly|concisely)|apologi[sz]e)"
    r"|\byour (?:answers?|repl(?:y|ies)|responses?|explanations?|reasoning|tone|summar(?:y|ies))\b"
    r"|\b(?:keep|in) (?:answers|replies|explanations|chat)\b|\bwhen (?:answering|replying)\b",
    re.I,
)
_ABOUT_THE_PROJECT = re.compile(r"\b(?:repo|repository|project|code ?base)\b|\w/", re.I)
_COMMON_WORDS = (
    "always never before after because without instead should first their branch changes commits "
    "committing pushing running tests files folder comments function message messages generated "
    "dependencies package library migration migrations documentation changelog database separate "
    "directly manually necessary environment production request variable"
)
_SLIP = re.compile(r"\b(?:teh|adn|taht|hte|wiht|u|ur|[b-hj-qs-w](?= [a-z])|(\w+) \1)\b(?<!-.)")
_SHORTEST_CHECKED = 5  # letters; shorter words turn into each other: "form", "from"


class _Spelling:
    """There is no dictionary, but the agent's own words are well spelled."""

    def __init__(self, history: History) -> None:
        written = " ".join([VERBS, _COMMON_WORDS, *(one.answers for one in history.messages)])
        self._known = set(re.findall(r"[a-z]+", written.lower()))

    def has_slip(self, rule: Rule) -> bool:
        prose = re.sub(r"`[^`]*`|\S*[\w][./_]\w\S*", "`", rule.text.lower())
        words = set(re.findall(rf"[a-z]{{{_SHORTEST_CHECKED},}}", prose)) - self._known
        return rule.is_english and bool(
            _SLIP.search(prose.replace("'", ""))
            or any(_is_slip_for(word, known) for word in words for known in self._known)
        )


def _is_slip_for(word: str, known: str) -> bool:
    """Two letters were swapped, or one inside the word was doubled or left out."""
    if word[0] != known[0] or abs(len(word) - len(known)) > 1:
        return False
    from rapidfuzz.distance import OSA  # slow to import, and few scans get here

    if OSA.distance(word, known, score_cutoff=1) != 1:
        return False
    if len(word) == len(known):
        return sorted(word) == sorted(known)
    return word[-1] == known[-1] and (set(word) == set(known) or len(known) > max(len(word), 6))


def _finding(standing: Sequence[_Statement], spelling: _Spelling) -> Finding:
    whole = [one for one in standing if one.is_whole]
    clean = [one for one in whole if not spelling.has_slip(one.rule)]
    # The earliest of the firmest, so that the wording holds still as evidence grows.
    best = max(clean or whole, key=lambda one: one.rule.force)
    rule, explicit = best.rule.text, any(one.rule.force is Force.EXPLICIT for one in whole)
    by_message = {one.message.ref: one for one in standing}
    return Finding(
        key=whole[0].stance.key,
        kind=Kind.DECISION,
        rule=rule,
        title="",
        problem="",
        evidence=tuple(
            Sighting(one.message.session, ref, one.message.at, one.sentence)
            for ref, one in by_message.items()
        ),
        proven=bool(clean),
        explicit=explicit,
        folder=folder_of(rule),
        personal=bool(_ABOUT_THE_PERSON.search(rule)) and not _ABOUT_THE_PROJECT.search(rule),
    )
