"""A rough guess at the language of a text."""

import re
from collections import Counter

# Japanese comes before Chinese, whose characters it shares.
_SCRIPTS = {
    "Japanese": r"[\u3040-\u30ff]",
    "Korean": r"[\uac00-\ud7af]",
    "Chinese": r"[\u4e00-\u9fff]",
    "Ukrainian": r"[іїєґ]",
    "Russian": r"[\u0400-\u04ff]",
    "Greek": r"[\u0370-\u03ff]",
    "Arabic": r"[\u0600-\u06ff]",
    "Hebrew": r"[\u0590-\u05ff]",
}
_COMMON_WORDS = {
    "English": "the and is with for of to not are this use",
    "German": "der die das und ist nicht mit für wir immer werden",
    "French": "le les et est pas pour des une dans avec toujours",
    "Spanish": "el los las y con para del una siempre es usa",
    "Portuguese": "os não com para uma são sempre em dos ao é",
    "Italian": "il gli che non per della sono sempre di è nel",
    "Dutch": "het een niet voor van altijd zijn met wordt ook geen",
    "Polish": "nie się jest zawsze oraz dla przez są należy tylko że",
}


def language_of(text: str) -> str:
    """Its English name. "English" when in doubt."""
    prose = re.sub(r"```.*?```|`[^`\n]*`", " ", text[:20_000], flags=re.DOTALL).lower()
    for language, script in _SCRIPTS.items():
        if 30 * len(re.findall(script, prose)) > len(prose):
            return language
    words = Counter(re.findall(r"\w+", prose))
    return max(_COMMON_WORDS, key=lambda name: sum(words[w] for w in _COMMON_WORDS[name].split()))
