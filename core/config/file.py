"""Reading and writing config.toml. A mistake names the file, the key and the cure."""

import tomllib
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from rapidfuzz import process, utils

from ..domain.errors import UserError
from ..text.files import field_name, pasting_slip, read_text, write_whole
from .locations import config_file
from .schema import Config, Section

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
    text = read_text(path)
    try:
        return Config.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        usual = "Correct that line: text needs straight quotes, and a Windows path single ones."
        raise UserError(
            f"{path} is not valid TOML: {error}. {pasting_slip(text) or usual}"
        ) from None
    except RecursionError:
        raise UserError(f"{path} nests too deeply. No setting needs more than a list.") from None
    except ValidationError as error:
        raise UserError("\n".join(f"{path}: {_say(fault)}." for fault in error.errors())) from None


class ConfigDraft:
    """config.toml, open for changes. Its other settings and its comments are kept."""

    def __init__(self) -> None:
        import tomlkit  # only `init` writes

        self.path = config_file()
        try:
            self.document = tomlkit.parse(read_text(self.path) if self.path.exists() else "")
        except tomlkit.exceptions.TOMLKitError as error:
            raise UserError(f"{self.path} is not valid TOML: {error}. Correct it.") from None

    def table(self, name: str) -> dict[str, Any]:
        self.document.setdefault(name, {})
        if not isinstance(table := self.document[name], dict):
            raise UserError(f"{self.path}: `{name}` must be {EXPECTED['model_type']}.")
        return table

    def save(self) -> None:
        write_whole(self.path, self.document.as_string(), private=True)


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
