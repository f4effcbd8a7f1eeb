"""The words by which people say that something is to last beyond the task in hand."""

import re
from typing import NamedTuple

from ..agents.registry import all_agents, default_file_names

# What people call the agents and their files.
AGENT_NAME = f"(?:{'|'.join(agent.name.split()[0] for agent in all_agents())})"
_FILE_STEMS = "|".join(name.lower().removesuffix(".md") for name in default_file_names())
INSTRUCTION_FILE = (
    rf"(?:{_FILE_STEMS}|{AGENT_NAME.lower()}-instructions)(?:\.local|\.override)?[. ]md"
)


class Markers(NamedTuple):
    remember: str  # one way to ask for a rule to be kept
    # Regular expressions, in lower case:
    from_now_on: str  # the ways to open a sentence that asks for that
    always: str  # weaker signs: "always", "never", "every time"
    not_a_rule: str = ""  # "this", "that", "today": the sentence does not stand alone, or last


# Only the English row has met real transcripts.
LANGUAGES = {
    "en": Markers(
        "Remember: ",
        r"from (?:now|here|this point) (?:on(?:wards?| out)?|forward)|(?:going|moving) forwards?"
        r"|in (?:the )?future|for (?:the )?future(?: reference)?|henceforth"
        r"|as a (?:general )?rule(?: of thumb)?|(?:new|general|house) rule",
        r"always|never(?! ?mind)|ever|whenever|wherever|(?:every|each|any|next) ?time|everywhere"
        r"|(?:before|after|for|on|with) (?:every|each|any)|(?:every|each|all|any) new"
        r"|remember|memori[sz]e|(?:keep|bear) in mind|no longer|any ?more|by default|in general"
        r"|(?:in|for|on) (?:this|our) (?:repo|repository|project|code ?base|monorepo|team)"
        r"|(?:our|the) (?:convention|policy|rule|standard)|we (?:only |don'?t |do not )?use"
        rf"|(?:i|we) prefer|unless (?:i|asked|told)|{INSTRUCTION_FILE}|(?:your|to|for) memory",
    ),
    "de": Markers(
        "Ab jetzt: ",
        "ab (?:jetzt|sofort)|von (?:jetzt|nun) an|merke? dir",
        "immer|nie|niemals|stets|jedes mal|in zukunft|(?:zu)?künftig",
        r"dies\w*|das(?=\W*$| (?:immer|nicht|nie|so))|es|so|hier|heute|morgen",
    ),
    "es": Markers(
        "A partir de ahora, ",
        "a partir de ahora|de ahora en (?:adelante|más)",
        "siempre|nunca|jamás|cada vez|recuerda|en el futuro",
        "est[aeo]s?|es[aeo]s?|así|aquí|hoy|mañana|hazlo",
    ),
    "fr": Markers(
        "Désormais, ",
        "désormais|dorénavant|à partir de maintenant",
        "toujours|jamais|chaque fois|souviens-toi|retiens|à l'avenir",
        "ce|cet|cette|ces|ça|cela|ceci|ici|aujourd'hui|demain",
    ),
    "it": Markers(
        "D'ora in poi, ",
        "d'ora in (?:poi|avanti)|da (?:ora|adesso) in poi",
        "sempre|mai|ogni volta|ricorda(?:ti)?|in futuro",
        r"quest\w|quell\w|così|qui|oggi|domani|fallo",
    ),
    "pt": Markers(
        "A partir de agora, ",
        "a partir de agora|de agora em diante|daqui (?:pra|para a?) ?frente",
        "sempre|nunca|jamais|toda vez|lembre-se|no futuro",
        "[nd]?is[st]o|[nd]?es[st][ae]s?|assim|aqui|hoje|amanhã",
    ),
    "ru": Markers(
        "Запомни: ",
        "впредь|отныне|с этого момента|на будущее|запомни",
        "всегда|никогда|каждый раз|в дальнейшем",
        r"эт\w+|так|здесь|тут|сегодня|завтра",
    ),
    # In these three, "from now on" also opens a forecast, so the sentence must be a request.
    "ja": Markers(
        "今後は",
        "(?:今後[はも]|これからは|次回?からは)(?=.*(?:ください|下さい|こと|[てで])。?$)",
        "(?<![非正異通日])常に|いつも|必ず|毎回|絶対に|決して|覚えて|今後[はも]|これからは",
        "[こそあ][れの]|ここ|そう|今回|今日",
    ),
    "ko": Markers(
        "앞으로는 ",
        r"(?:앞으로|이제부터|다음부터)는?(?=.*(?:줘|세요|해|마|것)\.?$)",
        "항상|언제나|절대|매번|기억해|앞으로|이제부터",
        "[이그](?:것|거|걸|렇게|런)|여기|이번|오늘",
    ),
    "zh": Markers(
        "记住：",
        "[以今][后後](?=.*(?:都|一律|不要|[请請]|必[须須]))|[从從][现現]在(?:[开開]始|起)|[记記]住",
        "始[终終]|永[远遠]|一律|[总總]是|每次",
        "[这這那]|今天",
    ),
}


def any_of(*patterns: str) -> str:
    """A pattern for any of these as whole words. Scripts that have no spaces match anywhere."""
    return rf"(?:(?<![a-zß-џ])|(?![a-zß-џ]))(?:{'|'.join(patterns)})(?:(?![a-zß-џ])|(?<![a-zß-џ]))"


LASTING = re.compile(any_of(*(f"{one.from_now_on}|{one.always}" for one in LANGUAGES.values())))
