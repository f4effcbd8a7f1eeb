"""Reading config.toml. A mistake names the file, the key and the cure, and never a value."""

import tomllib
from typing import get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from rapidfuzz import process, utils

from .borders import field_name, read_text
from .config import Config, Section
from .errors import UserError
from .places import config_file

EXPECTED = {
    "int_type": "a whole number, without quotes",
    "float_type": "a number, without quotes",
    "bool_type": "true or false, without quotes",
    "string_type": "text in quotes",
    "list_type": "a list in square brackets",
    "dict_type": "a table",
    "model_type": "a table, under a [heading] of that name",
}


def load_config() -> Config:
    path = config_file()
    if not path.exists():
        return Config()
    try:
        return Config.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. Correct that line: text needs straight quotes, "
            "and a Windows path single ones."
        ) from None
    except RecursionError:
        raise UserError(f"{path} nests too deeply. No setting needs more than a list.") from None
    except ValidationError as error:
        raise UserError("\n".join(f"{path}: {_say(fault)}." for fault in error.errors())) from None


def _say(fault: ErrorDetails) -> str:
    key, kind = field_name(fault["loc"]), fault["type"]
    if kind == "extra_forbidden":
        known = list(_section_at(fault["loc"][:-1]).model_fields)
        name = str(fault["loc"][-1])
        like = process.extractOne(name, known, processor=utils.default_process, score_cutoff=75)
        cure = f"Rename it to `{like[0]}`" if like else f"Use one of {', '.join(known)}"
        return f"`{key}` is an unknown key. {cure}, or remove it"
    if kind == "missing":
        cure = ", or run `signkeeper init`" if fault["loc"][0] == "telegram" else ""
        return f"`{key}` is missing. Add it{cure}"
    if kind in EXPECTED:
        return f"`{key}` has the wrong type. It must be {EXPECTED[kind]}"
    if kind == "value_error":
        return f"`{key}` {fault['ctx']['error']}"
    return f"`{key}` is not allowed: {fault['msg'].replace('Input', 'it')}"


def _section_at(location: tuple[int | str, ...]) -> type[Section]:
    if not location:
        return Config
    annotation = Config.model_fields[str(location[0])].annotation
    options = (*get_args(annotation), annotation)
    return next(one for one in options if isinstance(one, type) and issubclass(one, Section))
