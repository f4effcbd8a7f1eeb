"""The words by which people say that something is to last beyond the task in hand."""

import re
from typing import NamedTuple


class Markers(NamedTuple):
    """Regular expressions, in lower case."""

    from_now_on: str  # opens a sentence that asks for a rule to be kept
    always: str  # "always", "never", "every time", "remember"
    not_a_rule: str = ""  # "this", "that", "today": the sentence does not stand alone, or last


# Only the English and Japanese rows have met real transcripts.
LANGUAGES = {
    "en": Markers(
        r"from (?:now|here|this point) (?:on(?:wards?| out)?|forward)|(?:going|moving) forwards?"
        r"|in (?:the )?future|for (?:the )?future(?: reference)?|henceforth"
        r"|as a (?:general )?rule(?: of thumb)?|(?:new|general|house) rule",
        r"always|never(?! ?mind)|ever|whenever|wherever|(?:every|each|any|next) ?time|everywhere"
        r"|(?:before|after|for|on|with) (?:every|each|any)|(?:every|each|all|any) new"
        r"|remember|memori[sz]e|(?:keep|bear) in mind|no longer|any ?more|by default|in general"
        r"|(?:in|for|on) (?:this|our) (?:repo|repository|project|code ?base|monorepo|team)"
        r"|(?:our|the) (?:convention|policy|rule|standard)|we (?:only |don'?t |do not )?use"
        r"|(?:i|we) prefer|unless (?:i|asked|told)|(?:claude|agents|gemini)[. ]md|your memory",
    ),
    "de": Markers(
        "ab (?:jetzt|sofort)|von (?:jetzt|nun) an|in zukunft|(?:zu)?künftig|merke? dir",
        "immer|nie|niemals|stets|jedes mal",
        r"dies\w*|das|es|so|hier|heute|morgen",
    ),
    "es": Markers(
        "a partir de ahora|de ahora en (?:adelante|más)|en el futuro",
        "siempre|nunca|jamás|cada vez|recuerda",
        "est[aeo]s?|es[aeo]s?|así|aquí|hoy|mañana|hazlo",
    ),
    "fr": Markers(
        "désormais|dorénavant|à partir de maintenant|à l['’]avenir",
        "toujours|jamais|chaque fois|souviens-toi|retiens",
        "ce|cet|cette|ces|ça|cela|ceci|ici|aujourd['’]hui|demain",
    ),
    "it": Markers(
        "d['’]ora in (?:poi|avanti)|da (?:ora|adesso) in poi|in futuro",
        "sempre|mai|ogni volta|ricorda(?:ti)?",
        r"quest\w|quell\w|così|qui|oggi|domani|fallo",
    ),
    "pt": Markers(
        "a partir de agora|de agora em diante|daqui (?:pra|para a?) ?frente|no futuro",
        "sempre|nunca|jamais|toda vez|lembre-se",
        "[nd]?is[st]o|[nd]?es[st][ae]s?|assim|aqui|hoje|amanhã",
    ),
    "ru": Markers(
        "впредь|отныне|с этого момента|на будущее|в дальнейшем|запомни",
        "всегда|никогда|каждый раз",
        r"эт\w+|так|здесь|тут|сегодня|завтра",
    ),
    "ja": Markers(
        "今後[はも]|これからは|次回?からは",
        "(?<![非正異通日])常に|いつも|必ず|毎回|絶対に|決して|覚えて",
        "[こそあ][れの]|ここ|そう|今回|今日",
    ),
    "ko": Markers(
        "앞으로는?|이제부터는?|다음부터는?",
        "항상|언제나|절대|매번|기억해",
        "[이그](?:것|거|걸|렇게|런)|여기|이번|오늘",
    ),
    "zh": Markers(
        "以[后後]|今[后後]|[从從][现現]在(?:[开開]始|起)|[记記]住",
        "始[终終]|永[远遠]|一律|[总總]是|每次",
        "[这這那]|今天",
    ),
}


def any_of(*patterns: str) -> str:
    """A pattern for any of these as whole words. Scripts that have no spaces match anywhere."""
    return rf"(?<![a-zß-џ])(?:{'|'.join(patterns)})(?![a-zß-џ])"


LASTING = re.compile(any_of(*(f"{one.from_now_on}|{one.always}" for one in LANGUAGES.values())))
