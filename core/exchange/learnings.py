"""What an improvement loop learns, and the JSON in which it says so."""

import datetime
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, ValidationError

from ..domain.errors import UserError
from ..review.verdicts import LONGEST
from ..text.files import pasting_slip
from ..text.validation import Form, Text, any_case, at_most, faults, folded

LearningType = Literal["success", "failure", "insight"]
FILES_NAMED = 8
F = TypeVar("F", bound=Form)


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


def _day(stamp: object) -> str:
    try:
        # PowerShell and JavaScript differ after the day, and only the day is kept.
        return datetime.date.fromisoformat(re.split("[Tt ]", str(stamp).strip())[0]).isoformat()
    except ValueError:
        raise ValueError("is not a date. Write it as YYYY-MM-DD") from None


def _listed(value: object) -> object:
    """PowerShell writes a list of one as its item."""
    return [value] if isinstance(value, str) else value


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _whole(number: object) -> object:
    return int(number) if isinstance(number, float) and number.is_integer() else number


Label = Annotated[Text, AfterValidator(_one_line), at_most(60), BeforeValidator(_whole)]
Day = Annotated[str, BeforeValidator(_day)]


class _Given(Form):
    type: Annotated[LearningType, any_case]
    hypothesis: Annotated[Text, AfterValidator(_one_line), at_most(300)]
    outcome: Annotated[Text, at_most(LONGEST["problem"])] = ""
    lesson: Annotated[Text, at_most(LONGEST["solution"])]
    # These four are two pairs: the JSON's name for a field, and `Learning`'s.
    timestamp: Day = ""
    date: Day = ""
    iteration_id: Label = Field(default="", alias="iterationId")
    iteration: Label = ""
    tags: Annotated[list[Label], BeforeValidator(_listed)] = Field(default=[], max_length=12)


class _Modification(Form):
    type: Text = "Unknown improvement"
    files: Annotated[list[Text], BeforeValidator(_listed)] = Field(default=[])


class _Cost(Form):
    experiment: FiniteFloat = 0


class _Evaluation(Form):
    failed_at: Text = Field(default="", alias="failedAt")


class _Iteration(Form):
    type: Annotated[Text, any_case]
    number: Label = Field(default="", alias="iterationNumber")
    modification: _Modification = _Modification()
    cost: _Cost = _Cost()
    evaluation: _Evaluation = Field(default=_Evaluation(), alias="evaluationDetails")


def checked(fields: object, name: str) -> Learning:
    given = _filled(_Given, fields, name)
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
    """What one iteration's result teaches, which may be nothing."""
    fields = dict(result) if isinstance(result, Mapping) else result
    iteration = _filled(_Iteration, fields, "The iteration result")
    found: list[tuple[LearningType, str, str, str]] = []
    if iteration.type == "improvement-found":
        change = iteration.modification
        lesson = f"Successfully improved {_named(change.files)}"
        found.append(("success", change.type, "Passed all evaluation tiers", lesson))
    if iteration.type == "no-improvements" and iteration.cost.experiment > 0:
        lesson = "Experimentation did not yield passing improvements this iteration"
        found.append(("failure", "Experimental improvements", "Failed evaluation", lesson))
    if tier := iteration.evaluation.failed_at:
        lesson = f"Need to improve {tier} tier performance"
        found.append(("insight", f"{tier} tier", "Capability gap identified", lesson))
    return [
        Learning(type=kind, hypothesis=idea, outcome=end, lesson=lesson, iteration=iteration.number)
        for kind, idea, end, lesson in found
    ]


def from_json(text: str, name: str) -> list[Learning]:
    """One learning, one iteration result, or a list of either."""
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        cure = pasting_slip(text) or (
            "Give one object or one list, with straight quotes, and no comment or trailing comma."
        )
        raise UserError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}). {cure}"
        ) from None
    except (RecursionError, ValueError):
        raise UserError(f"{name} nests too deeply, or has an endless number. Check it.") from None
    learnings = []
    for place, item in enumerate(data if isinstance(data, list) else [data], 1):
        if _is_iteration(item):
            learnings += from_iteration(item)
        else:
            learnings.append(checked(item, f"{name}, learning {place}"))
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


def _filled(form: type[F], fields: object, name: str) -> F:
    try:
        return form.model_validate(fields)
    except ValidationError as error:
        raise UserError(f"{name}: {faults(error)}") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if key in fields:
            raise UserError(f"The JSON gives {key[:40]!r} twice in one object. Remove one.")
        fields[key] = value
    return fields


def _is_iteration(item: object) -> bool:
    fields = {folded(key): value for key, value in item.items()} if isinstance(item, dict) else {}
    if fields.keys() & {"hypothesis", "lesson"}:
        return False
    is_known = folded(fields.get("type")) in ("improvementfound", "noimprovements")
    return is_known or bool(fields.keys() & {"iterationnumber", "evaluationdetails"})


def _named(files: list[str]) -> str:
    more = f" and {len(files) - FILES_NAMED} more" if len(files) > FILES_NAMED else ""
    return (", ".join(files[:FILES_NAMED]) or "target files") + more
