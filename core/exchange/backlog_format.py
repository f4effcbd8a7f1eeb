"""The text of a backlog.yaml. Anyone can commit one, so nothing in it is trusted."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from ..domain.errors import UserError
from ..review.verdicts import LONGEST
from ..text.files import pasting_slip
from ..text.validation import Form, Text, any_case, at_most, faults, folded

MOST_ENTRIES = 1000
DEEPEST = 12
SEAL = "# Exported by signkeeper. Checksum: "

Level = Literal["low", "medium", "high"]
Claim = Literal["pending", "approved", "rejected", "applied"]


class Origin(Form):
    command: Text = ""
    error: Text = ""


def _as_origin(source: object) -> object:
    return {"error": source} if isinstance(source, str) else source


def _forward_slashes(path: str) -> str:
    return path.replace("\\", "/")


class Item(Form):
    id: Annotated[Text, at_most(100)]
    status: Annotated[Claim, any_case] = "pending"
    title: Annotated[Text, at_most(LONGEST["title"])]
    problem: Annotated[Text, at_most(LONGEST["problem"])]
    solution: Annotated[Text, at_most(LONGEST["solution"])]
    target: Annotated[Text, at_most(500), AfterValidator(_forward_slashes)] = ""
    confidence: Annotated[Level, any_case] = "low"
    source: Annotated[Origin, BeforeValidator(_as_origin)] = Origin()


def _is_supported(version: str) -> str:
    if version not in ("1", "1.0"):
        raise ValueError("must be 1, the only one that this signkeeper reads")
    return version


class _Head(Form):
    version: Annotated[Text, AfterValidator(_is_supported)]
    extracted_from: Annotated[Text, at_most(200)] = Field(default="", alias="extracted-from")
    learnings: Annotated[list[Any], Field(max_length=MOST_ENTRIES)] = Field(default=[])


@dataclass(frozen=True)
class Backlog:
    extracted_from: str
    items: list[Item]
    faults: list[str]  # one for each entry that is left out of `items`


def parse(text: str, name: object) -> Backlog:
    """A bad entry is a fault. Only what spoils the whole file is an error."""
    data = _load(text, name)
    if data is None:
        return Backlog("", [], [])
    try:
        head = _Head.model_validate(data)
    except ValidationError as error:
        raise UserError(f"{name}: {faults(error)} See `signkeeper backlog template`.") from None
    if "learnings" not in map(folded, data):
        raise UserError(f"{name}: `learnings` is missing. Put the entries in a list under it.")
    items: dict[str, Item] = {}
    found = []
    for place, fields in enumerate(head.learnings, 1):
        try:
            item = Item.model_validate(fields) if fields else None
        except ValidationError as error:
            found.append(f"Entry {_called(fields, place)}: {faults(error)}")
            continue
        if item and items.setdefault(item.id, item) != item:
            found.append(f"Entry {item.id!r}: `id` is used twice. Give each entry its own.")
    return Backlog(head.extracted_from, list(items.values()), found)


def dump(items: Sequence[Item], now: datetime) -> str:
    document = {
        "version": 1,
        "extracted-from": "signkeeper",
        "extracted-at": f"{now:%Y-%m-%dT%H:%M:%SZ}",
        "learnings": [item.model_dump(exclude={"source"}) for item in items],
    }
    return _sealed(
        yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    )


def is_untouched_export(text: str) -> bool:
    return text == _sealed(text.partition("\n")[2])


def _sealed(body: str) -> str:
    return f"{SEAL}{hashlib.sha256(body.encode()).hexdigest()[:12]}\n{body}"


def _called(fields: object, place: int) -> str:
    pairs = fields.items() if isinstance(fields, dict) else ()
    name = next((value for key, value in pairs if folded(key) == "id"), None)
    return repr(name[:100]) if name and isinstance(name, str) else str(place)


def _load(text: str, name: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        # Not str(error), which quotes the file.
        mark = error.problem_mark or error.context_mark
        where = f"{name}, line {mark.line + 1}" if mark else name
        cure = pasting_slip(text) or "Indent with spaces, and put text in quotes."
        advice = f"this is not valid YAML ({error.problem}). {cure}"
        raise UserError(f"{where}: {error.note or advice}") from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise UserError(f"{name} holds a character that YAML forbids. Remove it.") from None


class _Loader(yaml.BaseLoader):
    """Builds only text, lists and mappings: no tag runs, and `title: No` stays a word."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.AliasEvent):
            raise _refusal(event, "aliases (*name) are not read. Write the value out, or quote it.")
        if self.depth >= DEEPEST:
            raise _refusal(event, "this nests too deeply. See `signkeeper backlog template`.")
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
                raise _refusal(
                    key, "this key is given twice. Remove one, or start an entry with -."
                )
            seen.add(key.value)
        return mapping


def _refusal(place: Any, advice: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem_mark=place.start_mark, note=advice)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
