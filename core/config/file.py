"""Reading and writing config.toml. An error names the file, the key and how to fix it."""

import tomllib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..domain.errors import UserError
from ..text.files import copy_paste_hint, read_text, write_atomically
from ..text.validation import TOML_TYPE_NAMES, describe_error, describe_errors
from .locations import config_file
from .schema import Config, ModelSettings, allowed_keys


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
            f"{path} is not valid TOML: {error}. {copy_paste_hint(text) or usual}"
        ) from None
    except RecursionError:
        raise UserError(f"{path} nests too deeply. No setting needs more than a list.") from None
    except ValidationError as error:
        lines = (f"{path}: {_describe(detail)}." for detail in error.errors())
        raise UserError("\n".join(lines)) from None


def model_settings_from(table: Mapping[str, object]) -> ModelSettings:
    """Check the values of a [model] table."""
    try:
        return ModelSettings.model_validate(table)
    except ValidationError as error:
        raise UserError(describe_errors(error)) from None


class ConfigEditor:
    """Changes some settings in config.toml, and keeps the other settings and the comments."""

    def __init__(self) -> None:
        import tomlkit  # imported here, since only the set-up needs it

        self.path = config_file()
        try:
            self.document = tomlkit.parse(read_text(self.path) if self.path.exists() else "")
        except tomlkit.exceptions.TOMLKitError as error:
            raise UserError(f"{self.path} is not valid TOML: {error}. Correct it.") from None

    def table(self, name: str) -> dict[str, Any]:
        self.document.setdefault(name, {})
        if not isinstance(table := self.document[name], dict):
            raise UserError(f"{self.path}: `{name}` must be {TOML_TYPE_NAMES['model_type']}.")
        return table

    def set_up_if_new(self) -> None:
        """Give a new config what suits most people. The defaults are for older configs."""
        if not self.path.exists():
            self.table("signs").update(layout="bullet", personal="global")

    def save(self) -> None:
        write_atomically(self.path, self.document.as_string(), private=True)


def _describe(detail: ErrorDetails) -> str:
    location = detail["loc"]
    text = describe_error(detail, TOML_TYPE_NAMES, allowed_keys(location[:-1]))
    if detail["type"] == "missing" and location[0] == "telegram":
        text += ", or run `signkeeper init`"
    return text
