"""Checking data that people and other programs wrote, however they spelt its keys."""

import difflib
import re
import unicodedata
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from .files import field_name

# A terminal's colour codes, then any other control.
_CONTROLS = re.compile("\x1b\\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SURROGATES = re.compile("[\ud800-\udfff]")
_EXPECTED = {
    "string_type": "text",
    "list_type": "a list",
    "float_type": "a number",
    "finite_number": "a number",
    "float_parsing": "a number, such as 1.5",
    "model_type": "a set of named fields",
}


def _plain(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A no-break space looks right on a card, and breaks the command that it is in.
    text = _SURROGATES.sub("\ufffd", _CONTROLS.sub("", value)).replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).strip()


Text = Annotated[str, BeforeValidator(_plain)]
any_case = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


def at_most(characters: int) -> AfterValidator:
    def check(text: str) -> str:
        if len(text) > characters:
            raise ValueError(f"has {len(text):,} characters. Shorten it to {characters:,}")
        return text

    return AfterValidator(check)


class Form(BaseModel):
    """`iterationId` and `Iteration_ID` are one key, and a blank value is an absent one.

    Other tools add keys of their own, so an unknown key is refused only if it looks like a slip.
    """

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        names = [field.alias or name for name, field in cls.model_fields.items()]
        known = {folded(name): name for name in names}
        given = {folded(key): key for key in data}
        absent = known.keys() - given.keys()
        for key in data:
            if folded(key) in known:
                if given[folded(key)] != key:
                    raise ValueError(f"has `{known[folded(key)]}` twice. Remove one")
            elif like := difflib.get_close_matches(folded(key), absent, 1, cutoff=0.85):
                raise ValueError(f"has the unknown key {key!r}. Rename it to `{known[like[0]]}`")
        values = {name: data[given[key]] for key, name in known.items() if key in given}
        return {name: value for name, value in values.items() if _plain(value) not in (None, "")}


def folded(key: object) -> str:
    return re.sub(r"[-_\s]", "", str(key)).lower()


def faults(error: ValidationError) -> str:
    """Each field at fault, with the cure. It quotes no value, since one may be a secret."""
    return " ".join(f"{_subject(fault)} {_complaint(fault)}." for fault in error.errors()[:5])


def _subject(fault: ErrorDetails) -> str:
    return f"`{field_name(fault['loc'])}`" if fault["loc"] else "it"


def _complaint(fault: ErrorDetails) -> str:
    kind = fault["type"]
    if kind == "missing":
        return "is missing or empty. Add it"
    if kind == "value_error":
        return str(fault["ctx"]["error"])
    if kind == "literal_error":
        return f"must be {fault['ctx']['expected']}"
    if kind in _EXPECTED:
        return f"must be {_EXPECTED[kind]}"
    return f"is not allowed: {fault['msg'].replace('Input', 'it')}"
