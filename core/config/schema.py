"""The settings in config.toml: a class for each table, and a field for each key.

To add a key, add a field with a default here, then describe it in docs/reference/config.md and
config.example.toml. A validator's message follows the key's name: "`api` has a port and no token".
"""

import os
import re
from collections.abc import Sequence
from datetime import time
from fnmatch import fnmatchcase
from pathlib import Path
from string import Formatter
from typing import Annotated, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from ..domain.project import repository_name
from .locations import expand_home

TOKEN_VARIABLE = "SIGNKEEPER_TELEGRAM_TOKEN"
TELEGRAM_URL = "https://api.telegram.org"
BOT_TOKEN = re.compile(r"\d+:[\w-]+", re.ASCII)


def _check_web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("is not a web address. Start it with http:// or https://")
    return url.rstrip("/")


def _check_regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression ({error}). Correct it") from None
    return pattern


def _resolve_project_pattern(pattern: str) -> str:
    path = expand_home(pattern)
    return str(path.resolve()) if path.is_absolute() else pattern


def _check_local_folder(folder: str) -> str:
    if not (expand_home(folder).is_absolute() and folder.isprintable()):
        raise ValueError("is not a whole path on this machine. Start it with / or ~/")
    return str(expand_home(folder))


def _check_recorded_folder(folder: str) -> str:
    """In the form that sessions are read in: with forward slashes, and none at the end."""
    folder = folder.replace("\\", "/").rstrip("/")
    folder = str(expand_home(folder)) if folder.startswith("~") else folder
    if not re.match(r"/|[A-Za-z]:(?:/|$)", folder):
        raise ValueError('is not a folder as a session names it. Give all of it: "/workspaces/app"')
    return folder


WebAddress = Annotated[str, AfterValidator(_check_web_address)]
# A project's folder, a folder above it, a glob, or the project's bare name.
ProjectPattern = Annotated[str, AfterValidator(_resolve_project_pattern)]


def _names_of(root: Path) -> list[str]:
    return [root.name, repository_name(root), str(root)]


def _matches_project(pattern: str, root: Path) -> bool:
    names = [*_names_of(root), *map(str, root.parents)]
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


class Section(BaseModel):
    """A table of config.toml. Unknown keys are errors, so that a typo is never ignored."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, hide_input_in_errors=True)


class TelegramSettings(Section):
    token: str = Field(default="", repr=False, validate_default=True)
    chat_id: int
    reviewers: list[int] = Field(default=[], validate_default=True)
    cards_per_day: int = Field(default=5, ge=0)
    api_url: WebAddress = TELEGRAM_URL
    quiet_hours: str = ""
    weekly_digest: bool = True

    @field_validator("token")
    @classmethod
    def _check_token(cls, token: str) -> str:
        token = (os.environ.get(TOKEN_VARIABLE) or token).strip()
        if not token:
            raise ValueError(f"is missing. Add it, set {TOKEN_VARIABLE}, or run `signkeeper init`")
        if not BOT_TOKEN.fullmatch(token):
            raise ValueError("is not a bot token. Copy all of it from @BotFather: 123456:ABC…")
        return token

    @field_validator("reviewers")
    @classmethod
    def _check_reviewers(cls, reviewers: list[int]) -> list[int]:
        if not reviewers:
            raise ValueError(
                "names no reviewer, so nobody could approve a card. "
                "List your user id (reviewers = [1001]), or run `signkeeper init`"
            )
        return reviewers

    @field_validator("quiet_hours")
    @classmethod
    def _check_quiet_hours(cls, hours: str) -> str:
        try:
            return hours and "{:%H:%M}-{:%H:%M}".format(*_parse_hours(hours))
        except ValueError:
            raise ValueError('is not a span of hours. Write it like "22:00-08:00"') from None

    def is_quiet(self, local: time) -> bool:
        if not self.quiet_hours:
            return False
        start, end = _parse_hours(self.quiet_hours)
        return start <= local < end if start <= end else not end <= local < start


def _parse_hours(hours: str) -> tuple[time, time]:
    start, end = (time.fromisoformat(part.strip().zfill(5)) for part in re.split("[-–]", hours))
    return start, end


class ScheduleSettings(Section):
    scan_seconds: float = Field(default=60, ge=0.1, le=86_400)


class SignSettings(Section):
    layout: Literal["section", "bullet"] = "section"
    file: str = ""
    personal: Literal["project", "global"] = "project"
    deliver: Literal["commit", "branch", "pr"] = "commit"
    commit: bool = True
    branch: str = ""
    commit_message: str = "docs: {action} sign: {title}"
    max_tokens: int = Field(default=5000, gt=0)
    max_lines: int = Field(default=300, gt=0)
    sections: dict[str, str] = {}

    @property
    def delivers(self) -> bool:
        """Whether signs go to a branch of our own, and not into the checkout."""
        return self.commit and self.deliver != "commit"

    @property
    def pushes(self) -> bool:
        return self.commit and self.deliver == "pr"

    @field_validator("file")
    @classmethod
    def _check_file(cls, name: str) -> str:
        path = Path(name)
        is_inside = not (path.is_absolute() or name.startswith("~") or ".." in path.parts)
        if name and not (is_inside and name.isprintable() and path.suffix.lower() == ".md"):
            raise ValueError(
                "is not a Markdown file in the project. "
                'Give its path from the top folder, such as ".claude/rules/signs.md"'
            )
        return name

    @field_validator("commit_message")
    @classmethod
    def _check_commit_message(cls, template: str) -> str:
        cure = "Use some text, with any of {action}, {title}, {file} and {number}"
        try:
            names = {name for _, name, _, _ in Formatter().parse(template) if name is not None}
            if names <= {"action", "title", "file", "number"} and template.strip():
                template.format(action="", title="", file="", number="")
                return template
        except (ValueError, LookupError):
            pass
        raise ValueError(f"is not a template that can be filled. {cure}")


class TranscriptSettings(Section):
    folders: list[Annotated[str, AfterValidator(_check_local_folder)]] = []
    paths: dict[
        Annotated[str, AfterValidator(_check_recorded_folder)],
        Annotated[str, AfterValidator(_check_local_folder)],
    ] = {}

    @property
    def more_folders(self) -> list[Path]:
        return [Path(folder) for folder in self.folders]


class ProjectFilter(Section):
    include: list[ProjectPattern] = []
    exclude: list[ProjectPattern] = []

    def wants(self, root: Path, others: Sequence[Path] = ()) -> bool:
        """`others` are the repository's other folders. A glob or a folder above them is about a
        place, so excluding a folder of throwaway clones leaves their projects alone.
        """
        names = {name for other in others for name in _names_of(other)}

        def lists(patterns: list[str]) -> bool:
            return any(each in names or _matches_project(each, root) for each in patterns)

        return (not self.include or lists(self.include)) and not lists(self.exclude)


class PredefinedRule(Section):
    """The user's own fix for errors that match a regular expression."""

    name: str = Field(min_length=1)
    error: Annotated[str, Field(min_length=1), AfterValidator(_check_regex)]
    fix: str = Field(min_length=1)
    files: str = ""
    category: str = ""


class ApiSettings(Section):
    port: int | None = Field(default=None, ge=1, le=65535)
    token: str = Field(default="", repr=False)

    @model_validator(mode="after")
    def _check_token(self) -> Self:
        if self.port and not self.token.strip():
            raise ValueError('has a port and no token. Add token = "…", a long random text')
        return self


class ModelSettings(Section):
    url: WebAddress | None = None
    command: str = ""
    name: str = ""
    key: str = Field(default="", repr=False)
    # A table without `send` may be from the first release, whose users agreed only to "typed".
    send: Literal["nothing", "typed", "all"] = "typed"
    exclude: list[ProjectPattern] = []
    tokens_per_day: int = Field(default=100_000, ge=0)
    tokens_per_call: int = Field(default=40_000, ge=2000)
    history_tokens: int = Field(default=0, ge=0)  # the allowance: spent once, not each day
    timeout_seconds: float = Field(default=600, gt=0, le=3600)

    @field_validator("key")
    @classmethod
    def _check_key(cls, key: str) -> str:
        if not re.fullmatch(r"[!-~]*", key.strip()):  # it is sent in an HTTP header
            raise ValueError("holds a space or a character that no key has. Copy it again")
        return key.strip()

    @model_validator(mode="after")
    def _check_back_end(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError('needs one back end. Give either url = "…" or command = "claude"')
        return self

    def wants(self, root: Path) -> bool:
        """False for a project of which nothing may be sent to the model."""
        return not any(_matches_project(pattern, root) for pattern in self.exclude)

    def allowance_left(self, spent: int) -> int:
        return max(0, self.history_tokens - spent)


class Config(Section):
    telegram: TelegramSettings | None = None
    schedule: ScheduleSettings = ScheduleSettings()
    signs: SignSettings = SignSettings()
    transcripts: TranscriptSettings = TranscriptSettings()
    projects: ProjectFilter = ProjectFilter()
    project: dict[ProjectPattern, SignSettings] = {}
    rules: list[PredefinedRule] = []
    api: ApiSettings = ApiSettings()
    model: ModelSettings | None = None

    @field_validator("model")
    @classmethod
    def _drop_if_switched_off(cls, model: ModelSettings | None) -> ModelSettings | None:
        return None if model and model.send == "nothing" else model

    def signs_for(self, root: Path, others: Sequence[Path] = ()) -> SignSettings:
        """The [signs] table, overridden by each [project."…"] table that matches this project.

        `others` are the repository's other folders. A table that matches `root` itself wins.
        """
        signs = self.signs
        for folders in (others, [root]):
            for pattern, overrides in self.project.items():
                if any(_matches_project(pattern, folder) for folder in folders):
                    signs = signs.model_copy(update=overrides.model_dump(exclude_unset=True))
        return signs

    @property
    def patterns(self) -> list[str]:
        """Every pattern that stands for projects. List a new key of that kind here."""
        kept_back = self.model.exclude if self.model else []
        return [*self.project, *self.projects.include, *self.projects.exclude, *kept_back]

    def matches(self, root: Path) -> bool:
        return any(_matches_project(pattern, root) for pattern in self.patterns)

    def named_folders(self) -> list[Path]:
        """The patterns that are one folder's path."""
        paths = (Path(each) for each in dict.fromkeys(self.patterns) if not {*each} & {*"*?["})
        return [path for path in paths if path.is_absolute()]

    @property
    def secrets(self) -> list[str]:
        """Removed from everything that is stored, logged or sent. List a new secret key here."""
        configured = (
            self.telegram and self.telegram.token,
            self.api.token.strip(),
            self.model and self.model.key,
        )
        return [secret for secret in configured if secret]


def allowed_keys(table: tuple[int | str, ...]) -> list[str]:
    """The keys of a table, given its location as pydantic reports it, such as ("rules", 0)."""
    if not table:
        return list(Config.model_fields)
    annotation = Config.model_fields[str(table[0])].annotation
    for option in (*get_args(annotation), annotation):
        if isinstance(option, type) and issubclass(option, Section):
            return list(option.model_fields)
    return []
