"""The kinds of event that a build agent reports.

Separate from `build_events.py` so that a build log can be recognised without loading pydantic.
"""

from enum import StrEnum
from typing import Any


class EventType(StrEnum):
    TASK_FAILED = "task.failed"
    TASK_RETRIED = "task.retried"
    TASK_COMPLETED = "task.completed"
    EXECUTION_COMPLETED = "execution.completed"


EVENT_TYPES = tuple(EventType)


def flattened(record: dict[str, Any]) -> dict[str, Any]:
    """An event's fields, including those under `data` or `payload`, without the null ones."""
    fields = dict(record)
    for envelope in ("data", "payload"):
        if isinstance(inner := record.get(envelope), dict):
            fields |= inner
    # A payload may have a `type` of its own, such as the task's.
    names = [record.get("type"), record.get("event"), fields.get("type"), fields.get("event")]
    known = [name for name in names if name in EVENT_TYPES]
    fields["type"] = next(filter(None, known + names), None)
    return {name: value for name, value in fields.items() if value is not None}
