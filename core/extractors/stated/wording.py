"""Put a lesson into words: the person's own, tidied, with the occasion that they left unsaid."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, groupby

from .clauses import breaks, gist, is_order, without_occasion
from .fitness import objection
from .habits import Habit, Request, Sort
from .languages import Cue, Language, language
from .lasting import Force
from .remarks import Remark
from .terms import THINGS, code_names, terms

FILED = "The agent edited an instruction file when this was said, so the file may have it already."

_USUAL = 0.3  # the share of requests at which a word neither helps a wording nor harms it
_TITLE_WORDS = 9
_SUBJECT_WORDS = 3
_SHORTEST_SLIP = 5  # letters; shorter words turn into each other: "form", "from"
_TITLE_CHARACTERS = 30  # where words are not spaced
_WORD_OR_MARK = re.compile(r"\w+(?:[-'./]\w+)*|[^\w\s]")
_PLURAL = re.compile(r"[^sui]s$")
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
    order = _respelled(
        _with_its_reason(habit, request) if template == "{}" else request.gist, habit
    )
    if template.index("{}") and order[1:2].islower():
        order = order[0].lower() + order[1:]
    return sentence(template.replace("{}", order), tongue)


def habit_title(habit: Habit, request: Request) -> str:
    """The request as it was made, unless the rule says no more than that."""
    tongue = language(request.remark.language)
    order = _respelled(request.gist, habit)
    said = sentence(order, tongue)
    if said == habit_rule(habit, request) or len(order.split()) > _TITLE_WORDS:
        return title(order, tongue)
    return said.removesuffix(tongue.full_stop)


def title(text: str, tongue: Language) -> str:
    """A rule or its heart, if that is short and whole; otherwise what the rule is about."""
    order = without_occasion(text, tongue)
    heart = gist(order.partition("; ")[0], tongue)
    short = len(heart.split()) <= _TITLE_WORDS if tongue.spaced else len(heart) <= _TITLE_CHARACTERS
    limited = tongue.has(Cue.EXCEPTION, order[len(heart) :])
    is_all = heart == text.rstrip(tongue.full_stop)
    whole = is_all or (is_order(heart, tongue) and terms(heart, tongue).own and not limited)
    tidy = tongue.polish.applied(order)
    if not (short and whole) and (subject := _subject(tidy, tongue)):
        heart = tongue.occasions.get("title", "{}").replace("{}", subject)
    elif not (short or limited):
        heart = heart[: next((end for end, _ in breaks(heart, tongue)), None)]
    return sentence(heart, tongue).removesuffix(tongue.full_stop)


def _subject(text: str, tongue: Language) -> str:
    """The first name in `text`, or else the first few words in a row that carry meaning."""
    if "://" not in text and (names := code_names(text)):
        return names[0]
    if tongue.code != "en":
        # Only the English list is full enough to show the nouns by what it lacks.
        found = tongue.pattern(Cue.CRAFT).search(text)
        return text[found.start() : found.end()] if found else ""
    contrast = tongue.pattern(Cue.CONTRAST).search(text, len("Do not"))
    asked = text[: contrast.start()] if contrast else text
    words = _WORD_OR_MARK.findall(asked)
    if is_order(text, tongue):
        words = list(dropwhile(tongue.pattern(Cue.ADVERB, form="{}|do$|not$").match, words))[1:]
    runs = [
        _noun_phrase(list(run))
        for kept, run in groupby(words, lambda one: _is_noun(one, tongue))
        if kept
    ]
    # A lone "main" or "commit" does not say what a rule is about.
    runs = [run for run in runs if terms(" ".join(run), tongue).own or len(run) > 1]
    best = next((run for run in runs[:2] if len(run) > 1), runs[0] if runs else [])
    return " ".join(best[:_SUBJECT_WORDS])


def _noun_phrase(words: list[str]) -> list[str]:
    """Without a verb at either end: "[writing] summaries", "tests [live]"."""
    if len(words) > 1 and words[0].endswith("ing"):
        words = words[1:]
    plurals = (place for place, word in enumerate(words) if _PLURAL.search(word))
    return words[: next(plurals, len(words)) + 1]


def _is_noun(word: str, tongue: Language) -> bool:
    """As far as lists of the other words can tell."""
    lowered = word.lower()
    if lowered in tongue.function_words or tongue.concepts.get(lowered) == "attach":
        return False
    others = tongue.pattern(Cue.NEGATION, Cue.MANNER, Cue.PLACE, Cue.REASON, Cue.NORM, Cue.MODAL)
    return word[-1].isalnum() and len(word) > 1 and not others.match(word)


def is_clean(rule: str, tongue: Language) -> bool:
    """False if it has slips of the keyboard, which the reviewer should mend before it is sent."""
    return not tongue.has(Cue.SLIP, rule) and not any(
        _is_transposed(word, tongue) for word in rule.lower().split()
    )


def _is_transposed(word: str, tongue: Language) -> bool:
    if len(word) < _SHORTEST_SLIP or word in tongue.vocabulary or word in tongue.concepts:
        return False
    swaps = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))
    return not tongue.vocabulary.isdisjoint(swaps)


def problem(habit: Habit | None, statements: Sequence[Remark]) -> str:
    if any(remark.force is Force.EXPLICIT for remark in statements):
        return "This was given as a standing rule, but a new session does not know of it."
    if habit is None:
        if not statements:
            return "The agent was corrected on this in more than one session."
        if any(remark.correction for remark in statements):
            return "The agent did it another way and had to be corrected."
        return "This was stated in a conversation, which a new session does not see."
    if habit.sort == Sort.NOT:
        return "The agent was told not to do this in more than one session."
    return "Agents have to be asked for this again in each session."


def folder(rule: str) -> str:
    """The folder that a rule opens by confining itself to: "In web/src, ..."."""
    found = _FOLDER.match(rule)
    return found[1] if found else ""


def _with_its_reason(habit: Habit, best: Request) -> str:
    """The request with the reason that someone gave for it, if anyone did."""
    for request in habit.bare:
        text, tongue = request.remark.text, language(request.remark.language)
        reasoned = tongue.pattern(Cue.REASON).match(text, len(request.gist) + 1)
        if reasoned and request.words >= best.words and not objection(text, tongue):
            return text
    return best.gist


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
