"""An improvement loop's learnings, and the JSON formats that they arrive in."""

import datetime
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, ValidationError

from ..domain.errors import UserError
from ..review.wording import LONGEST
from ..text.files import copy_paste_hint
from ..text.validation import LenientModel, Text, any_case, at_most, describe_errors, normalize_key

LearningType = Literal["success", "failure", "insight"]
MAX_FILES_NAMED = 8
M = TypeVar("M", bound=LenientModel)


def _today() -> str:
    return datetime.datetime.now().astimezone().date().isoformat()


@dataclass(frozen=True, kw_only=True)
class Learning:
    """One result of an improvement loop. `date` is YYYY-MM-DD, and by default today."""

    type: LearningType
    hypothesis: str
    outcome: str = ""
    lesson: str
    date: str = field(default_factory=_today)
    iteration: str = ""
    tags: tuple[str, ...] = ()


def _parse_date(stamp: object) -> str:
    try:
        # Programs format the time of day differently, and only the date is needed.
        return datetime.date.fromisoformat(re.split("[Tt ]", str(stamp).strip())[0]).isoformat()
    except ValueError:
        raise ValueError("is not a date. Write it as YYYY-MM-DD") from None


def _as_list(value: object) -> object:
    """PowerShell writes a list with one item as just that item."""
    return [value] if isinstance(value, str) else value


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _drop_zero_fraction(number: object) -> object:
    """Iteration 5.0 is iteration 5."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


Label = Annotated[
    Text, AfterValidator(_one_line), at_most(60), BeforeValidator(_drop_zero_fraction)
]
Date = Annotated[str, BeforeValidator(_parse_date)]


class _LearningInput(LenientModel):
    type: Annotated[LearningType, any_case]
    hypothesis: Annotated[Text, AfterValidator(_one_line), at_most(300)]
    outcome: Annotated[Text, at_most(LONGEST["problem"])] = ""
    lesson: Annotated[Text, at_most(LONGEST["solution"])]
    # The JSON says `timestamp` and `iterationId` where `Learning` says `date` and `iteration`.
    timestamp: Date = ""
    date: Date = ""
    iteration_id: Label = Field(default="", alias="iterationId")
    iteration: Label = ""
    tags: Annotated[list[Label], BeforeValidator(_as_list)] = Field(default=[], max_length=12)


class _Modification(LenientModel):
    type: Text = "Unknown improvement"
    files: Annotated[list[Text], BeforeValidator(_as_list)] = Field(default=[])


class _Cost(LenientModel):
    experiment: FiniteFloat = 0


class _Evaluation(LenientModel):
    failed_at: Text = Field(default="", alias="failedAt")


class _Iteration(LenientModel):
    type: Annotated[Text, any_case]
    number: Label = Field(default="", alias="iterationNumber")
    modification: _Modification = _Modification()
    cost: _Cost = _Cost()
    evaluation: _Evaluation = Field(default=_Evaluation(), alias="evaluationDetails")


def validate_learning(fields: object, name: str) -> Learning:
    given = _validate(_LearningInput, fields, name)
    return Learning(
        type=given.type,
        hypothesis=given.hypothesis,
        outcome=given.outcome,
        lesson=given.lesson,
        date=given.timestamp or given.date or _today(),
        iteration=given.iteration_id or given.iteration,
        tags=tuple(filter(None, given.tags)),
    )


def from_iteration(result: Mapping[str, Any]) -> list[Learning]:
    """The learnings in one iteration's result. There may be none."""
    fields = dict(result) if isinstance(result, Mapping) else result
    iteration = _validate(_Iteration, fields, "The iteration result")
    found: list[tuple[LearningType, str, str, str]] = []
    if iteration.type == "improvement-found":
        change = iteration.modification
        lesson = f"Successfully improved {_list_files(change.files)}"
        found.append(("success", change.type, "Passed all evaluation tiers", lesson))
    if iteration.type == "no-improvements" and iteration.cost.experiment > 0:
        lesson = "Experimentation did not yield passing improvements this iteration"
        found.append(("failure", "Experimental improvements", "Failed evaluation", lesson))
    if tier := iteration.evaluation.failed_at:
        lesson = f"Need to improve {tier} tier performance"
        found.append(("insight", f"{tier} tier", "Capability gap identified", lesson))
    return [
        Learning(
            type=kind,
            hypothesis=hypothesis,
            outcome=outcome,
            lesson=lesson,
            iteration=iteration.number,
        )
        for kind, hypothesis, outcome, lesson in found
    ]


def from_json(text: str, name: str) -> list[Learning]:
    """Parse a learning, an iteration result, or a list of either. `name` appears in errors."""
    try:
        data = json.loads(text, object_pairs_hook=_reject_duplicate_keys)
    except json.JSONDecodeError as error:
        cure = copy_paste_hint(text) or (
            "Give one object or one list, with straight quotes, and no comment or trailing comma."
        )
        raise UserError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}). {cure}"
        ) from None
    except (RecursionError, ValueError):
        raise UserError(
            f"{name} nests too deeply, or has a number that is too long. Check it."
        ) from None
    learnings = []
    for position, item in enumerate(data if isinstance(data, list) else [data], 1):
        if _is_iteration(item):
            learnings += from_iteration(item)
        else:
            learnings.append(validate_learning(item, f"{name}, learning {position}"))
    return learnings


def to_json(learning: Learning) -> dict[str, object]:
    return {
        "type": learning.type,
        "hypothesis": learning.hypothesis,
        "outcome": learning.outcome,
        "lesson": learning.lesson,
        "timestamp": learning.date,
        "iterationId": learning.iteration or None,
        "tags": learning.tags,
    }


def _validate(model: type[M], fields: object, name: str) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise UserError(f"{name}: {describe_errors(error)}") from None


def _reject_duplicate_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if key in fields:
            raise UserError(f"The JSON gives {key[:40]!r} twice in one object. Remove one.")
        fields[key] = value
    return fields


def _is_iteration(item: object) -> bool:
    fields = (
        {normalize_key(key): value for key, value in item.items()} if isinstance(item, dict) else {}
    )
    if fields.keys() & {"hypothesis", "lesson"}:
        return False
    is_known = normalize_key(fields.get("type")) in ("improvementfound", "noimprovements")
    return is_known or bool(fields.keys() & {"iterationnumber", "evaluationdetails"})


def _list_files(files: list[str]) -> str:
    more = f" and {len(files) - MAX_FILES_NAMED} more" if len(files) > MAX_FILES_NAMED else ""
    return (", ".join(files[:MAX_FILES_NAMED]) or "target files") + more
