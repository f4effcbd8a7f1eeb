"""Put a lesson into words: the person's own, tidied, with the occasion that they left unsaid."""

import re
from collections import Counter
from collections.abc import Sequence

from .clauses import gist, without_occasion
from .fitness import objection
from .habits import Habit, Request, Sort
from .languages import Cue, Language, language
from .lasting import Force
from .remarks import Remark
from .terms import THINGS, terms

FILED = "The agent edited an instruction file when this was said, so the file may have it already."

_USUAL = 0.3  # the share of requests at which a word neither helps a wording nor harms it
_TITLE_WORDS = 8
_TITLE_CHARACTERS = 30  # where words are not spaced
_MENTION = re.compile(r"(?<!\S)@(?=\S+(?:\.\w{1,4}|/)(?:[\s,]|$))")  # of a file; "@override" stays
_FOLDER = re.compile(
    r"(?:In|Under|Inside|Within) (?:the )?`?((?:\w[\w.-]*/)+[\w-]+|[\w-]+(?=/))/?`?(?=[\s,])"
)


def sentence(text: str, tongue: Language) -> str:
    """`text` with a capital and a full stop."""
    text = tongue.polish.applied(_MENTION.sub("", " ".join(text.split())))
    first = text.partition(" ")[0]
    if tongue.spaced and first.replace("'", "").isalpha() and first.islower():
        text = text[0].upper() + text[1:]
    return text + tongue.full_stop


def best_request(habit: Habit) -> Request | None:
    """The request that says the habit most fully, and with the least of its own task."""
    spoken = Counter(word for request in habit.requests for word in set(request.gist.split()))
    fit = [one for one in habit.bare if not objection(one.gist, language(one.remark.language))]

    def merit(request: Request) -> tuple[int, float, int]:
        shares = (spoken[word] / len(habit.requests) - _USUAL for word in set(request.gist.split()))
        return len(request.words & habit.core), round(sum(shares), 3), len(request.gist)

    return max(fit, key=merit, default=None)


def habit_rule(habit: Habit, request: Request) -> str:
    """A request with its occasion, since "update the docs" alone is an order to do it now."""
    tongue = language(request.remark.language)
    template = tongue.occasions.get(_occasion(habit, request, tongue), "{}")
    if _names_its_occasion(request.gist, tongue):
        template = "{}"
    order = _respelled(request.gist, habit)
    if template.index("{}") and order[1:2].islower():
        order = order[0].lower() + order[1:]
    return sentence(template.replace("{}", order), tongue)


def habit_title(habit: Habit, request: Request) -> str:
    return title(_respelled(request.gist, habit), language(request.remark.language))


def title(text: str, tongue: Language) -> str:
    text = without_occasion(text, tongue)
    if terms(shorter := gist(text, tongue), tongue).own:
        text = shorter
    short = sentence(text, tongue).removesuffix(tongue.full_stop)
    if not tongue.spaced:
        return short if len(short) <= _TITLE_CHARACTERS else f"{short[:_TITLE_CHARACTERS]}…"
    words = short.split()
    if len(words) <= _TITLE_WORDS:
        return short
    words = words[:_TITLE_WORDS]
    while len(words) > 2 and words[-1].lower() in tongue.function_words:
        words.pop()
    return " ".join(words).rstrip(",") + "…"


def problem(habit: Habit | None, statements: Sequence[Remark]) -> str:
    if any(remark.force is Force.EXPLICIT for remark in statements):
        return "Someone asked for this to be remembered in later sessions."
    if habit is None:
        if any(remark.correction for remark in statements):
            return "The agent did it another way and had to be corrected."
        return "This was stated as a rule in a conversation, which later sessions do not see."
    if habit.sort in (Sort.WRITE, Sort.RUN):
        return "The agent leaves this out until someone asks for it."
    if habit.sort == Sort.NOT:
        return "The agent has to be told not to, session after session."
    return "The agent has to be told how this is done, session after session."


def folder(rule: str) -> str:
    """The folder that a rule opens by confining itself to: "In web/src, ..."."""
    found = _FOLDER.match(rule)
    return found[1] if found else ""


def _respelled(order: str, habit: Habit) -> str:
    """With each name in the most careful spelling that anyone used: "changelog.md" has capitals."""
    words = (word.lstrip("@") for request in habit.requests for word in request.gist.split()[1:])
    careful = {word.lower(): word for word in words if not word[1:].islower()}
    return " ".join(careful.get(word, word) for word in order.split())


def _occasion(habit: Habit, request: Request, tongue: Language) -> str:
    if habit.sort == Sort.NOT:
        return "" if terms(request.gist, tongue).own else "unasked"
    if habit.sort in (Sort.WRITE, Sort.RUN):
        committing = sum("commit" in request.remark.topics for request in habit.requests)
        if committing * 2 >= len(habit.requests):
            return "commit"
        # What is updated or run, and a test or a document, go with a change. A note may not.
        asked = terms(request.gist, tongue)
        goes_with_a_change = asked.act != "make" or habit.core & set(tongue.synonyms.values())
        return "change" if goes_with_a_change else "unprompted"
    if habit.sort == Sort.USE:
        return next(iter(_usual_topics(habit)), "")
    return habit.sort if habit.sort in THINGS else ""


def _names_its_occasion(order: str, tongue: Language) -> bool:
    within = tongue.pattern(Cue.ALWAYS, Cue.EACH_TIME, Cue.BEFORE)
    return bool(tongue.pattern(Cue.OCCASION).match(order) or within.search(order))


def _usual_topics(habit: Habit) -> list[str]:
    """The work that was in hand for most of the requests, the commonest first."""
    counts = Counter(topic for request in habit.requests for topic in request.remark.topics)
    enough = max(2, len(habit.requests) // 2 + 1)
    return [topic for topic, count in counts.most_common() if count >= enough]
