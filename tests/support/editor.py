"""Scripting the editor's answers, which must cite the ids that a prompt happens to use."""

import re

_ENTRY = re.compile(r"^([fmL]\d+) (.*(?:\n  .*)*)", re.MULTILINE)


def ids(prompt, kinds, words):
    entries = _ENTRY.findall(prompt)
    return [name for name, text in entries if name[0] in kinds and words in text]


def finds(*lessons, vetoes=()):
    """An answer that gives each lesson whose `about` is in an item of the prompt.

    A lesson's `same_as` and each veto are words of a known lesson.
    """

    def answer(prompt):
        given = []
        for lesson in lessons:
            if items := ids(prompt, "fm", lesson["about"]):
                known = ids(prompt, "L", lesson["same_as"]) if lesson["same_as"] else []
                given.append(lesson | {"items": items, "same_as": "".join(known[:1])})
        vetoed = [name for words in vetoes for name in ids(prompt, "L", words)]
        return {"lessons": given, "vetoes": [{"lesson": n, "why": "trivial"} for n in vetoed]}

    return answer


def lesson(about, rule, **fields):
    defaults = {"title": "A title", "why": "A cause.", "scope": "project", "lasting": False}
    return defaults | {"about": about, "rule": rule, "same_as": ""} | fields
