"""Whether one typed sentence is a whole rule, and how it reads as one.

It is strict on purpose. A sentence that it turns down is still stored, and the editor can word it.
"""

import re
from enum import IntEnum
from typing import NamedTuple

from ..extractors.lasting import INSTRUCTION_FILE, LANGUAGES, any_of

LONGEST_RULE = 200  # characters


class Force(IntEnum):
    ASKED = 0  # "Use pnpm, not npm": it may be meant for one task
    LASTING = 1  # "Always use pnpm"
    EXPLICIT = 2  # "From now on, use pnpm"


class Rule(NamedTuple):
    text: str
    force: Force
    is_english: bool = True


def rule_in(sentence: str) -> Rule | None:
    """The rule that a sentence lays down, without its courtesies; it may not stand alone."""
    sentence = sentence.replace("’", "'").strip()
    if sentence.endswith(("?", "？")) and not _POLITE_RULE.match(sentence):
        return None
    if foreign := _in_another_language(sentence):
        return foreign
    if sentence.endswith((" .", "./.", "..")):
        return None  # The full stop may belong to a command, as in "git add ."
    text, force = _without_markers(sentence.rstrip(".!? "))
    is_dictated = force is Force.EXPLICIT
    for pattern, replacement in _AS_AN_ORDER:
        text, changes = pattern.subn(replacement, text, count=1)
        force = max(force, Force.LASTING) if changes and pattern is _WE_ALWAYS else force
    if order := _ORDER.match(text):
        if order["always"] or _EVERY_TIME.search(text):
            force = max(force, Force.LASTING)
        if order["verb"] or (is_dictated and order["always"]):
            return Rule(_tidied(text), force)
    return Rule(_tidied(text), force) if is_dictated and _STANDARD.match(text) else None


def stands_alone(rule: Rule) -> bool:
    """True if a reader who has not seen the conversation would know what to do, and when."""
    text, prose = rule.text, _CODE.sub("code", rule.text)
    is_cut = "…" in text or text.count("`") % 2 or prose.count("(") != prose.count(")")
    if is_cut or len(text) > LONGEST_RULE or _STRAY.search(prose):
        return False
    if not rule.is_english:
        return True
    is_shouted = sum(word.isupper() for word in prose.split()) * 2 > len(prose.split())
    if is_shouted or _FOR_ONE_TASK.search(prose) or _FEATURE.search(prose) or _points_away(prose):
        return False
    return rule.force > Force.ASKED or bool(_WHOLE_WITHOUT_MARKER.search(prose))


# Markers and courtesies.

_FROM_NOW_ON = LANGUAGES["en"].from_now_on
_COURTESY = (
    r"ok(?:ay)?|so|yes|yeah|no(?=[,.!])|nope|oh|hey|btw|by the way|actually|and|but|also|please|pls"
    r"|thanks|great|good|again|just|important|note(?=:)|one more thing|(?:can|could|would) you"
    r"|(?:make|be) sure (?:to|(?:that )?you)|i(?:'d| would)? (?:like|want|need) you to"
    r"|you (?:should|must|need to|have to)(?! have)|let'?s(?= always| never)"
)
_HERE = r"(?:in|for|on) (?:this|our) (?:repo|repository|project|code ?base|monorepo|team)"
_NOTE_DOWN = (
    rf"(?:add|put|write|save|note)(?: this| a rule| a note)? (?:to|in) (?:the |our |your )?"
    rf"(?:{INSTRUCTION_FILE}|memory)"
)
_OPENERS = {
    Force.ASKED: rf"{_COURTESY}|(?:remember|don'?t forget) to(?! always| never)",
    Force.EXPLICIT: rf"(?:{_FROM_NOW_ON}|{_NOTE_DOWN})(?: that)?|(?:remember|memori[sz]e)"
    r"(?: this| that)?(?: for (?:next time|the future))?(?= ?[:—-])"
    r"|remember(?: that| to)?(?=,? (?:we |you (?:should |must ))?(?:always|never))",
    Force.LASTING: rf"{_HERE}|in general|rule(?=:)|next time(?=,)|remember(?: that)?"
    r"|keep in mind(?: that)?|(?:our|the) (?:convention|rule|policy) is(?: to| that)?"
    r"|i(?:'ve)? (?:already )?told you(?: before)?(?: to)?",
}
_CLOSERS = {
    Force.ASKED: r"please|pls|thanks|thank you|ok(?:ay)?|i said",
    Force.EXPLICIT: rf"{_FROM_NOW_ON}|(?:and )?remember (?:this|that)",
    Force.LASTING: _HERE,
}
_MARKERS = [
    *((re.compile(rf"^(?:{p})\b[\s,:!—–-]*", re.I), force) for force, p in _OPENERS.items()),
    *((re.compile(rf"[,;]? (?:{p})$", re.I), force) for force, p in _CLOSERS.items()),
]
# "That broke the build, so from now on…"
_AFTER_A_COMPLAINT = re.compile(
    rf"^(?:that|this|it|you)\b[^,]*(?:, | [—–-] )(?=(?:so |please )?(?:{_FROM_NOW_ON}|never)\b)",
    re.I,
)
_REMARK = re.compile(
    r"(?:,| [—–-]) (?:it|this|that|i|you)\b(?!.*\b(?:if|unless|except|only|but|when)\b)[^`]*$", re.I
)
_POLITE_RULE = re.compile(
    rf"(?:(?:{_FROM_NOW_ON}),? (?:can|could) you"
    rf"|(?:can|could) you (?:please )?(?:always|never|.*(?:{_FROM_NOW_ON})\?))",
    re.I,
)


def _without_markers(text: str) -> tuple[str, Force]:
    text, force, before = _AFTER_A_COMPLAINT.sub("", text), Force.ASKED, None
    while text != before:
        before = text
        for pattern, meaning in _MARKERS:
            if found := pattern.search(text):
                text, force = text[: found.start()] + text[found.end() :], max(force, meaning)
        if text[:1] in '"“' and text[-1:] in '"”':
            text = text[1:-1].rstrip(".")
    return _REMARK.sub("", text), force


_FOREIGN = [
    (re.compile(rf"(?:{any_of(one.from_now_on)})\W*"), re.compile(any_of(one.not_a_rule)))
    for code, one in LANGUAGES.items()
    if code != "en"
]
_SHORTEST_FOREIGN = 12  # bytes, which suits scripts with and without spaces


def _in_another_language(sentence: str) -> Rule | None:
    """The sentence is kept whole: without its first words, it might not be grammatical."""
    lowered = sentence.lower()
    for opener, not_a_rule in _FOREIGN:
        if found := opener.match(lowered):
            rest = lowered[found.end() :]
            if len(rest.encode()) >= _SHORTEST_FOREIGN and not not_a_rule.search(rest):
                stop = "。" if sentence[0] >= "぀" and sentence[0] < "가" else "."
                text = sentence[0].upper() + sentence[1:].rstrip(".!。！ ") + stop
                return Rule(text, Force.EXPLICIT, is_english=False)
    return None


# The form of a rule.

# What an agent does when it works. "Show" and "send" are missing: they describe a feature.
VERBS = (
    "activate add amend annotate answer ask assume avoid base branch build bump call cast catch "
    "change check comment commit create declare define delete deploy document edit explain export "
    "follow force-push format generate give guess hard-code hardcode import include indent install "
    "keep label leave link lint log make mark mention merge mock modify name open pass pin place "
    "prefer prefix publish pull push put read rebase rebuild reference regenerate release remove "
    "rename reply respond restart reuse revert review rewrite run save set sign sort spell squash "
    "stage start stash stick store tag test touch type-check update upgrade use validate verify "
    "wait work wrap write"
)
_VERB = f"(?:{VERBS.replace(' ', '|')})"
_OCCASION = (
    r"(?:(?:when(?:ever)?|before|after|(?:every|each|any) ?time) (?:you|we|each|every|any|\w+ing)\b"
    r"|(?:in|under|inside|within) (?:the )?`?[\w.-]+/|for (?:all|any|every|each|new)\b)"
    r"[^,]{0,70}?(?:,|(?= always| never)) (?:please )?"
)
_ORDER = re.compile(
    rf"(?:{_OCCASION})?(?:(?P<always>always|never|do not ever) |do not |only )?"
    rf"(?:(?:\w+ly )?(?P<verb>{_VERB})"
    r"|(?!mind|been|seen|got|had|th|an?\b)[a-z-]+(?<!ed|ng)(?<![^s]s))"
    r" (?!(?:\w+ )?(?:is|are|was|were|has|fails?|failed|should|seems|looks)\b)\S",
    re.I,
)
_EVERY_TIME = re.compile(
    r"\b(?:whenever|(?:every|each) time) (?:you|we)\b(?! (?:want|like|need|feel))"
    r"|, never\b|^(?:do not|avoid) .* any ?more$"
    r"|\b(?:before|after) (?:every|each|any) (?:commit|push|pr|pull request|release)\b",
    re.I,
)
# "Commit messages must be in English", "tests live in `spec/`".
_STANDARD = re.compile(
    r"(?!(?:i|we|you|there|let'?s)\b|the .*\b(?:should|must)\b)(?:\S+ ){1,5}?"
    r"(?:should|must|needs?|lives?|go(?:es)?|belongs?|requires?|uses?|runs?"
    r"|(?:is|are)(?! \w+ing| still| now| down| broken)) \S",
    re.I,
)
_WE_ALWAYS = re.compile(
    r"^(?:we|you) (?:should |must )?(?=(?:always|never) (?<!you always )(?<!you never ))"
    r"|^we (?=(?:only )?use .*(?:, not|instead of|rather than) )",
    re.I,
)
# "We squash" is a custom. "We build a compiler" is not.
_CUSTOMS = "use|prefer|keep|put|write|name|run|follow|squash|rebase|sign|pin|format|indent"
_AS_AN_ORDER = [
    (re.compile(r"\b(?:don'?t|do not)\b", re.I), "do not"),
    (re.compile(r"^(?:we no longer|stop) us(?:e|ing) (.+)", re.I), r"do not use \1 any more"),
    (re.compile(r"^stop (?=\w+ing )", re.I), "avoid "),
    (_WE_ALWAYS, ""),
    (re.compile(rf"^we (?=do not {_VERB} |(?:only )?(?:{_CUSTOMS}) )", re.I), ""),
    (re.compile(r"^(always|never) (?:make sure|remember|be sure) to", re.I), r"\1"),
]
_CODE = re.compile(r"`[^`]*`")
_EMPHASIS = re.compile(r"\b(?:ALWAYS|NEVER|NOT|MUST|ONLY|BEFORE|AFTER|ALL|EVER)\b")
_MENTION = re.compile(r"(?<!\S)@(\S+(?:\.\w{1,4}|/))(?=[\s,]|$)")


def _tidied(text: str) -> str:
    parts = re.split(r"(`[^`]*`)", text)
    for place in range(0, len(parts), 2):
        prose = _EMPHASIS.sub(lambda word: word[0].lower(), parts[place].replace("**", ""))
        prose = re.sub(r"(?<=unless )i\b|(?<=until )i\b|\bi(?=')", "I", prose)
        prose = re.sub(r"(?<!gh )\bpr(?=s?\b)", "PR", prose)
        parts[place] = _MENTION.sub(r"`\1`", prose)
    text = "".join(parts).rstrip(" ,;")
    is_word = text.partition(" ")[0].rstrip(",").replace("-", "").isalpha()
    return f"{text[0].upper() if is_word else text[0]}{text[1:]}."


# What keeps a rule from standing alone.

_STRAY = re.compile(r"[\\|{}\[\]<>?]|[:,;(-][.。]$|\.\.|!!|https?://|[\U0001f300-\U0001faff]")
_FOR_ONE_TASK = re.compile(
    r"\b(?:for now|for the moment|now|yet|today|tonight|tomorrow|temporar\w+|later|at the moment"
    r"|for the rest of|(?:the|our) current|(?:phase|step|task|option|line) \d|maybe|perhaps"
    r"|probably|(?:i|we) will|some|i think|i guess|etc|stuff|lol|wtf|damn|fuck\w*|shit)\b|#\d"
    r"|\b(?:and|or|the|an?|to|of|with|for|instead of|before|after|not|use|run)\.$",
    re.I,
)
_FEATURE = re.compile(
    r"\b(?:buttons?|modals?|dialogs?|screens?|pages?|sidebar|menus?|dropdowns?|tooltips?|icons?"
    r"|banners?|spinners?|click\w*|scroll\w*|visible|hidden|display\w*|shows?|shown|render\w*"
    r"|(?<!ask the )users?(?! input)|players?|customers?|redirect\w*|support for|the app)\b",
    re.I,
)
_POINTING = re.compile(
    r"\b(?:this(?! (?:repo|project|code ?base))|these|those|here|there(?! is| are)|above|below"
    r"|you can|the (?:new|old) \w+(?=\.)|the (?:same|other|rest|latter|former)|such"
    r"|do so|like (?:that|before)|one(?=[.,]))\b"
    r"|\bthat(?=[.,]| (?:one|way|again|file|in|to|for|with|when|before|after)\b)"
    rf"|\b(?:{_VERB}(?<!check)(?<!verify)|do|in|on|to|for|with|from) that\b"
    r"|^(?!.*\b(?:not|never)\b).*\binstead\.$",
    re.I,
)
_PRONOUN = re.compile(r"\b(?:(it|its)|them|they|their)\b", re.I)
_SINGULAR = re.compile(r"\b(?:an?|each|every|any|because|since|code)\b", re.I)
_PLURAL = re.compile(r"\b(?!always)\w{3,}[^s\W]s\b", re.I)
# With no "always", an order is a rule only if it names an alternative or an occasion.
_WHOLE_WITHOUT_MARKER = re.compile(
    r"^(?:Use|Run|Prefer) .*(?:, not|instead of|rather than) "
    r"|\b(?:before|after|when) (?:you )?(?:commit|push|merg|open|finish)\w*"
    r"|^Do not (?:use \S+|.*\b(?:unless|without|by hand|manually|directly|to (?:main|master))\b)"
)


def _points_away(prose: str) -> bool:
    """True for "never commit it", and false for "when you add a table, index it"."""
    return bool(_POINTING.search(prose)) or any(
        not (_SINGULAR if pronoun[1] else _PLURAL).search(prose, 0, pronoun.start())
        for pronoun in _PRONOUN.finditer(prose)
    )
