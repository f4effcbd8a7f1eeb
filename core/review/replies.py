"""What a reviewer means by a reply to a card, such as "yes", "not now" or "no, rtk is gone".

A reply gets a meaning only if all of it is understood. Otherwise the front end asks.
"""

import re
import unicodedata
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from ..text.durations import duration_or_none
from ..text.similarity import terms
from .wording import LABEL


class Meaning(Enum):
    APPROVE = auto()
    REJECT = auto()
    LATER = auto()
    UNDO = auto()
    REMOVE = auto()  # a yes on a card that proposes a removal, and a no on any other
    KEEP = auto()
    REWORD = auto()
    QUESTION = auto()
    NOTHING = auto()  # thanks, or "never mind"
    UNSURE = auto()  # it begins like a verdict, and goes on to something else
    UNKNOWN = auto()


class Reply(NamedTuple):
    meaning: Meaning
    text: str = ""  # the reason, the duration or the wording


_IT = r"(?: (?:it|this|that)(?: one)?)?"
_YES = (
    r"y|ye[sp]|yeah?|yup|ok(?:ay)?|k|sure|lgtm|sgtm|agreed?|fine|good|great|perfect|correct|\+1"
    rf"|(?:approve|accept)(?:e?d)?{_IT}|(?:apply|add|ship|commit|merge){_IT}|do it|absolutely"
    r"|go(?: ahead| for it)?|(?:looks|sounds) (?:good|right|fine|great)(?: to me)?|makes sense"
    r"|(?:that's|it's) (?:right|correct|good)|good catch|of course|definitely"
    r"|ja|oui|s[ií]|sim|да|はい|好的?|是|네|👍|✅|👌|✔"
)
_NO = (
    rf"n|no+|nope|nah|no way|-1|(?:reject(?:ed)?|decline|deny|dismiss|discard|ignore){_IT}"
    r"|nein|non|não|нет|いいえ|不要?|아니요|👎|❌|🚫"
)
# These are a rejection and its reason in one.
_REASON = (
    r"(?:(?:that's|this is|it's) )?(?:wrong|incorrect|outdated|out of date|obsolete|irrelevant"
    r"|(?:too )?obvious|(?:a )?duplicate|(?:a )?false positive|useless"
    r"|not (?:needed|useful|relevant|true|right|necessary|interested)(?: any ?more)?"
    rf"|no longer (?:needed|true|relevant))|no need|(?:i |we )?(?:don't|do not) (?:need|want){_IT}"
    r"|don't ask(?: me)? again|(?:i |we )?(?:already (?:have|know|fixed) (?:it|this|that)"
    r"|(?:have|know|fixed) (?:it|this|that) already)|already (?:there|covered|fixed)"
)
_NOT_NOW = r"not (?:right )?now|not yet|not today|(?:some )?(?:an)?other time"
_LATER = (
    rf"{_NOT_NOW}|(?:maybe |do it )?later|(?:skip|snooze|postpone|defer){_IT}|for now|⏰"
    r"|(?:remind|ask|ping)(?: me)?(?: again)?|maybe(?= next| tomorrow| in )"
)
_POLITE = r"please|pls|thanks?(?: you)?|thx|ty|cheers|sorry|oops|🙏"
_CALLS_OFF = (
    r"cancel|never ?mind|nvm|forget it|got it|(?:wh)?oo+ps|my (?:bad|mistake)|mis-?(?:click|tap)\w*"
    r"|(?:i (?:hit|tapped|pressed) the )?wrong (?:button|card|chat)|by (?:mistake|accident)"
    r"|(?:i )?didn't mean (?:to|that)|(?:i )?changed my mind|(?:go )?back|abort|no changes?"
)
_END = r"(?>(?<!\w)|(?![\w']))[\s,.;:!—–]*(?:- )?"


def _run_of(phrases: str, others: str = _POLITE) -> re.Pattern[str]:
    """One or more of the phrases, with `others` before, between and after them."""
    lead, rest = rf"(?:(?:{others}){_END})*", rf"(?:(?:{phrases}|{others}){_END})*"
    return re.compile(rf"{lead}(?:{phrases}){_END}{rest}", re.IGNORECASE)


_WHOLE = {
    Meaning.APPROVE: _run_of(_YES),
    Meaning.REJECT: _run_of(_NO),
    Meaning.UNDO: _run_of(rf"(?:undo|revert|reopen|↩){_IT}|take it back", rf"{_POLITE}|no|wait"),
    Meaning.REMOVE: _run_of(rf"(?:remove|delete|drop){_IT}|take it out", rf"{_POLITE}|yes|no"),
    Meaning.KEEP: _run_of(
        rf"(?:keep|leave){_IT}(?: as(?: it)? (?:is|was)| alone| unchanged)?",
        rf"{_POLITE}|{_CALLS_OFF}|yes|no|actually|just",
    ),
    Meaning.NOTHING: _run_of(rf"{_POLITE}|{_CALLS_OFF}", "oh|no|actually|wait"),
}
_ONLY_A_REASON = _run_of(_REASON)
_PUTS_OFF = _run_of(_LATER, rf"{_POLITE}|no|nah|ok")
_NOT_NOW_BECAUSE = re.compile(rf"(?:{_NOT_NOW})\s*[,.;:—–-]", re.IGNORECASE)
# Without the punctuation, "no" may begin a rule: "No mocks in tests".
_PAUSE = r"\s*(?:[,.;:!—–\n]|\s-\s|(?<=[👎❌🚫👍✅])|(?=because\b|since\b|as\b|but\b))[\s,.;:!—–]*"
_REJECTS = re.compile(
    rf"(?:(?:{_NO})(?:,? thanks?(?: you)?)?{_PAUSE}|(?:nope|nah|reject(?:ed)?)\s+"
    r"|no\s+(?=(?:we|i|it|that|this)\b))(.+)",
    re.IGNORECASE | re.DOTALL,
)
_GIVES_A_REASON = re.compile(rf"(?:{_REASON}){_PAUSE}(.+)", re.I | re.S)
_BEGINS_AS_A_VERDICT = re.compile(rf"(?:{_YES}|{_LATER}){_PAUSE}", re.IGNORECASE)
_SECOND_THOUGHTS = re.compile(
    r"\b(?:wait|hold on|actually|instead|rather|but|unless|maybe|not sure|approve|yes"
    r"|it's (?:fine|ok)|later|tomorrow|next (?:week|month)|not now|say|should (?:be|read)"
    r"|reword|rephrase|(?:change|make|keep|leave|put|move) it)\b"
    r"|^(?:don't (?:use|run|call)|just)\b|\?$",
    re.IGNORECASE,
)
_ANNOUNCES_WORDING = re.compile(
    r"(?:(?:edit|reword|rephrase|(?:new )?wording|rule|(?:change|make) it|say)\s*:"
    r"|(?:change|reword|rephrase|edit)(?: it| this)? to\b:?|(?:it )?should (?:say|read)\b:?"
    r"|make it (?:say|read)\b:?)\s*(.+)",
    re.IGNORECASE | re.DOTALL,
)
_PLAINLY_A_RULE = re.compile(r"(?:always|never|use|prefer|avoid|run)\s", re.IGNORECASE)
_MAY_BE_A_RULE = re.compile(
    r"(?:don't|do not|call|pass|put|quote|set|write|install|build|when|before|after|in|for"
    r"|add|update|keep|make sure|ensure|check|open|create|read|ask|give|start|test|document)\s|`",
    re.IGNORECASE,
)
# Someone who talks about the card uses these words, and a rule seldom does.
_TALK = re.compile(
    r"\b(?:i|me|my|we|our|your?|ever|not to|this|that one|card|rule|sign|wording|again"
    r"|any ?more|later|seen|was"
    r"|now|is gone|happe\w+|(?:other|global|personal|local|another) file)\b|^\w+ (?:it|that)\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"\b(?:if|only|except|with|without|as|to|in|for|after|not|use|global\w*|personal)\b|[`\d]",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"why$|(?:(?:ok|so|hmm+|and|but),? )*"
    r"(?:what's|(?:what|why|how|where) (?:is|are|does|do|did|was|would|should|come)\b)",
    re.IGNORECASE,
)
_HESITATES = re.compile(r"(?:hmm+|oh|oops|sorry|wait|actually|ok|well|lol|let)\b", re.IGNORECASE)
_CODE = re.compile(r"`[^`]+`")
LONGEST_VERDICT = 80  # characters


def read_reply(text: str, *, rule: str, now: datetime) -> Reply:
    """`rule` is the card's, which new wording usually resembles."""
    text = text.strip()
    plain = _plain(text)
    if LABEL.match(text):
        return Reply(Meaning.REWORD, text)
    if announced := _ANNOUNCES_WORDING.fullmatch(text):
        return Reply(Meaning.REWORD, _unquoted(announced[1]))
    if len(plain) <= LONGEST_VERDICT and (verdict := _short_verdict(plain, now)):
        return verdict
    if rejection := _REJECTS.fullmatch(plain) or _GIVES_A_REASON.fullmatch(plain):
        reason = rejection[1] if rejection.re is _REJECTS else text
        # "No, use `make test`" may be a reason, or the rule that was wanted.
        is_sure = not (_SECOND_THOUGHTS.search(rejection[1]) or _PLAINLY_A_RULE.match(rejection[1]))
        return Reply(Meaning.REJECT if is_sure else Meaning.UNSURE, reason)
    if plain.endswith(("?", "？")) or _ASKS.match(plain):
        return Reply(Meaning.QUESTION)
    if _BEGINS_AS_A_VERDICT.match(plain):
        return Reply(Meaning.UNSURE, text)
    return Reply(Meaning.REWORD if _reads_as_a_rule(plain, rule) else Meaning.UNKNOWN, text)


def read_wording(text: str, *, rule: str, now: datetime) -> Reply:
    """The answer to Edit: new wording, a retreat, or else something to ask about."""
    reply, plain = read_reply(text, rule=rule, now=now), _plain(text.strip())
    if reply.meaning in (Meaning.NOTHING, Meaning.KEEP):
        return Reply(Meaning.NOTHING)
    if reply.meaning == Meaning.REWORD:
        return reply
    is_talk = _HESITATES.match(plain) or _TALK.search(_CODE.sub("code", plain))
    if reply.meaning == Meaning.UNKNOWN and not is_talk and _is_on_the_subject(plain, rule):
        return Reply(Meaning.REWORD, reply.text)
    return Reply(Meaning.UNSURE, reply.text or text)  # "No" may only call the edit off.


def is_only_a_remark(text: str, now: datetime) -> bool:
    """Whether the words after an approval ask for nothing, as "good catch" does."""
    meaning = read_reply(text, rule="", now=now).meaning
    if meaning in (Meaning.APPROVE, Meaning.NOTHING):
        return True
    return meaning == Meaning.UNKNOWN and not (
        _SECOND_THOUGHTS.search(text) or _CONDITION.search(text)
    )


def _short_verdict(text: str, now: datetime) -> Reply | None:
    for meaning, pattern in _WHOLE.items():
        if pattern.fullmatch(text):
            return Reply(meaning)
    if _ONLY_A_REASON.fullmatch(text):
        return Reply(Meaning.REJECT, text)
    put_off = _PUTS_OFF.match(text)
    rest = text[put_off.end() :] if put_off else text
    when = re.sub(rf"[\s,]+(?:{_POLITE})\W*$", "", rest, flags=re.IGNORECASE)
    if duration_or_none(when, now) is not None:
        return Reply(Meaning.LATER, when)
    if not put_off:
        return None
    # "Not now, I'm busy" is clear. With a time that we could not read, it is not.
    has_time = re.search(r"\d|day|week|month|year|hour|after|until|when", rest, re.IGNORECASE)
    is_clear = _NOT_NOW_BECAUSE.match(text) and not (has_time or _SECOND_THOUGHTS.search(rest))
    return Reply(Meaning.LATER) if is_clear or not rest else None


def _reads_as_a_rule(text: str, rule: str) -> bool:
    if _TALK.search(_CODE.sub("code", text)):
        return False
    if _PLAINLY_A_RULE.match(text):
        return True
    return bool(_MAY_BE_A_RULE.match(text)) and _is_on_the_subject(text, rule)


def _is_on_the_subject(text: str, rule: str) -> bool:
    ours, theirs = ({term.removesuffix("s") for term in terms(each)} for each in (text, rule))
    shared = ours & theirs
    return bool(_CODE.search(text)) or any(len(term) > 3 or not term.isascii() for term in shared)


def _plain(text: str) -> str:
    """With straight apostrophes, and emoji without their skin tones and variants."""
    return re.sub("[\ufe0f\U0001f3fb-\U0001f3ff]", "", unicodedata.normalize("NFC", text)).replace(
        "’", "'"
    )


def _unquoted(text: str) -> str:
    return found[1] if (found := re.fullmatch(r'["“]([^"“”]+)["”]', text.strip())) else text
