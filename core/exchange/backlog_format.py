"""Parsing and writing backlog.yaml. Anyone can commit one, so nothing in it is trusted."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from ..domain.errors import UserError
from ..review.wording import LONGEST
from ..text.files import copy_paste_hint
from ..text.validation import LenientModel, Text, any_case, at_most, describe_errors, normalize_key

MAX_ENTRIES = 1000
MAX_DEPTH = 12
CHECKSUM_PREFIX = "# Exported by signkeeper. Checksum: "

ConfidenceLevel = Literal["low", "medium", "high"]
BacklogStatus = Literal["pending", "approved", "rejected", "applied"]

NO_PROBLEM = "Not recorded."  # An entry needs a problem, and a sign does not.


class EntrySource(LenientModel):
    command: Text = ""
    error: Text = ""


def _text_as_error(source: object) -> object:
    return {"error": source} if isinstance(source, str) else source


def _forward_slashes(path: str) -> str:
    return path.replace("\\", "/")


class BacklogEntry(LenientModel):
    id: Annotated[Text, at_most(100)]
    status: Annotated[BacklogStatus, any_case] = "pending"
    title: Annotated[Text, at_most(LONGEST["title"])]
    problem: Annotated[Text, at_most(LONGEST["problem"])]
    solution: Annotated[Text, at_most(LONGEST["solution"])]
    target: Annotated[Text, at_most(500), AfterValidator(_forward_slashes)] = ""
    confidence: Annotated[ConfidenceLevel, any_case] = "low"
    source: Annotated[EntrySource, BeforeValidator(_text_as_error)] = EntrySource()


def _check_version(version: str) -> str:
    if version not in ("1", "1.0"):
        raise ValueError("must be 1, the only one that this signkeeper reads")
    return version


class _Document(LenientModel):
    version: Annotated[Text, AfterValidator(_check_version)]
    extracted_from: Annotated[Text, at_most(200)] = Field(default="", alias="extracted-from")
    learnings: Annotated[list[Any], Field(max_length=MAX_ENTRIES)] = Field(default=[])


@dataclass(frozen=True)
class Backlog:
    extracted_from: str
    entries: list[BacklogEntry]
    problems: list[str]  # one for each entry that is left out of `entries`


def parse(text: str, name: object) -> Backlog:
    """Skip and report each bad entry. Raise UserError only if the whole file is unusable."""
    data = _load_yaml(text, name)
    if data is None:
        return Backlog("", [], [])
    try:
        document = _Document.model_validate(data)
    except ValidationError as error:
        raise UserError(
            f"{name}: {describe_errors(error)} See `signkeeper backlog template`."
        ) from None
    if "learnings" not in map(normalize_key, data):
        raise UserError(f"{name}: `learnings` is missing. Put the entries in a list under it.")
    entries: dict[str, BacklogEntry] = {}
    problems = []
    for position, fields in enumerate(document.learnings, 1):
        try:
            entry = BacklogEntry.model_validate(fields) if fields else None
        except ValidationError as error:
            problems.append(f"Entry {_entry_label(fields, position)}: {describe_errors(error)}")
            continue
        if entry and entries.setdefault(entry.id, entry) != entry:
            problems.append(f"Entry {entry.id!r}: `id` is used twice. Give each entry its own.")
    return Backlog(document.extracted_from, list(entries.values()), problems)


def dump(entries: Sequence[BacklogEntry], now: datetime) -> str:
    document = {
        "version": 1,
        "extracted-from": "signkeeper",
        "extracted-at": f"{now:%Y-%m-%dT%H:%M:%SZ}",
        "learnings": [entry.model_dump(exclude={"source"}) for entry in entries],
    }
    return _with_checksum(
        yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    )


def is_unedited_export(text: str) -> bool:
    """Whether the checksum on the first line still matches the rest."""
    return text == _with_checksum(text.partition("\n")[2])


def _with_checksum(body: str) -> str:
    return f"{CHECKSUM_PREFIX}{hashlib.sha256(body.encode()).hexdigest()[:12]}\n{body}"


def _entry_label(fields: object, position: int) -> str:
    pairs = fields.items() if isinstance(fields, dict) else ()
    name = next((value for key, value in pairs if normalize_key(key) == "id"), None)
    return repr(name[:100]) if name and isinstance(name, str) else str(position)


def _load_yaml(text: str, name: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        # str(error) would quote the file, which may hold a secret.
        mark = error.problem_mark or error.context_mark
        where = f"{name}, line {mark.line + 1}" if mark else name
        cure = copy_paste_hint(text) or "Indent with spaces, and put text in quotes."
        advice = f"this is not valid YAML ({error.problem}). {cure}"
        raise UserError(f"{where}: {error.note or advice}") from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise UserError(f"{name} holds a character that YAML forbids. Remove it.") from None


class _Loader(yaml.BaseLoader):
    """Builds only text, lists and mappings: tags run no code, and `title: No` stays a string."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.AliasEvent):
            raise _yaml_error(
                event, "aliases (*name) are not read. Write the value out, or quote it."
            )
        if self.depth >= MAX_DEPTH:
            raise _yaml_error(event, "this nests too deeply. See `signkeeper backlog template`.")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_scalar(self, node: Any) -> Any:
        return None if not node.style and node.value.lower() in ("", "~", "null") else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise _yaml_error(
                    key, "this key is given twice. Remove one, or start an entry with -."
                )
            seen.add(key.value)
        return mapping


def _yaml_error(event_or_node: Any, advice: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem_mark=event_or_node.start_mark, note=advice)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
