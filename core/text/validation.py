"""Validating input with pydantic, and putting pydantic's errors into plain words."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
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

from .terminal import ESCAPE_SEQUENCE

MAX_ERRORS_SHOWN = 5
# What a value should have been, by pydantic's error type. A TOML user needs other advice than a
# JSON or YAML user, since the config is strict about quotes.
TYPE_NAMES = {
    "string_type": "text",
    "list_type": "a list",
    "float_type": "a number",
    "finite_number": "a number",
    "float_parsing": "a number, such as 1.5",
    "model_type": "a set of named fields",
}
TOML_TYPE_NAMES = {
    "int_type": "a whole number, without quotes",
    "float_type": "a number, without quotes",
    "bool_type": "true or false, without quotes",
    "string_type": "text in quotes",
    "list_type": "a list in square brackets",
    "dict_type": "a table",
    "model_type": "a table, under a [heading] of that name",
}
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SURROGATES = re.compile("[\ud800-\udfff]")


def _clean_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = _CONTROL_CHARACTERS.sub("", ESCAPE_SEQUENCE.sub("", value))
    # A no-break space looks right on a card, but breaks the command that contains it.
    text = _SURROGATES.sub("\ufffd", text).replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).strip()


Text = Annotated[str, BeforeValidator(_clean_text)]
any_case = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


def at_most(characters: int) -> AfterValidator:
    def check(text: str) -> str:
        if len(text) > characters:
            raise ValueError(f"has {len(text):,} characters. Shorten it to {characters:,}")
        return text

    return AfterValidator(check)


class LenientModel(BaseModel):
    """A model for data that people and other programs write.

    `iterationId` and `Iteration_ID` are the same key, and a blank value counts as missing. Other
    tools add keys of their own, so an unknown key is an error only if it looks like a typo.
    """

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        names = [field.alias or name for name, field in cls.model_fields.items()]
        known = {normalize_key(name): name for name in names}
        given = {normalize_key(key): key for key in data}
        missing = [name for normal, name in known.items() if normal not in given]
        for key in data:
            normal = normalize_key(key)
            if normal in known:
                if given[normal] != key:
                    raise ValueError(f"has `{known[normal]}` twice. Remove one")
            elif intended := _closest_key(key, missing, similarity=0.85):
                raise ValueError(f"has the unknown key {key!r}. Rename it to `{intended}`")
        values = {name: data[given[normal]] for normal, name in known.items() if normal in given}
        return {key: value for key, value in values.items() if _clean_text(value) not in (None, "")}


def normalize_key(key: object) -> str:
    return re.sub(r"[-_\s]", "", str(key)).lower()


def _closest_key(key: object, names: Iterable[str], *, similarity: float) -> str:
    known = {normalize_key(name): name for name in names}
    matches = difflib.get_close_matches(normalize_key(key), known, 1, cutoff=similarity)
    return known[matches[0]] if matches else ""


def describe_errors(error: ValidationError) -> str:
    """A sentence or two for each wrong field."""
    return " ".join(f"{describe_error(detail)}." for detail in error.errors()[:MAX_ERRORS_SHOWN])


def describe_error(
    detail: ErrorDetails,
    type_names: Mapping[str, str] = TYPE_NAMES,
    allowed_keys: Sequence[str] = (),
) -> str:
    """Name the field, what is wrong and how to fix it, with no final full stop.

    The value is never quoted, since it may be a secret.
    """
    subject = f"`{field_name(detail['loc'])}`" if detail["loc"] else "it"
    match detail["type"]:
        case "missing":
            return f"{subject} is missing or empty. Add it"
        case "extra_forbidden":
            intended = _closest_key(detail["loc"][-1], allowed_keys, similarity=0.7)
            choices = ", ".join(allowed_keys)
            fix = f"Rename it to `{intended}`" if intended else f"Use one of {choices}"
            return f"{subject} is an unknown key. {fix}, or remove it"
        case "value_error":  # from one of our validators, whose message continues the sentence
            return f"{subject} {detail['ctx']['error']}"
        case "literal_error":
            return f"{subject} must be {detail['ctx']['expected']}"
        case kind if kind in type_names:
            return f"{subject} must be {type_names[kind]}"
    return f"{subject} is not allowed: {detail['msg'].replace('Input', 'it')}"


def field_name(location: Iterable[int | str]) -> str:
    """Turn pydantic's ("rules", 0, "fix") into "rules[1].fix"."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location)
    return "".join(parts).removeprefix(".")
