"""Every error as one shape, with the status that fits it."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic.alias_generators import to_camel
from starlette.exceptions import HTTPException

from ...core.domain.errors import Conflict, NotFound, StoreError, UserError
from ...core.text.redact import redact
from ...core.text.validation import field_name
from ..views.json import Shape

MEANINGS = {
    400: "The body is not JSON, or is nested too deeply.",
    401: "The token is missing or wrong.",
    404: "Nothing has this id.",
    409: "It is settled the other way, or has changed.",
    413: "The body is too large.",
    422: "A field is missing or wrong; the error names it.",
    503: "The database or the disk cannot be used for now.",
}
STATUSES = {NotFound: 404, Conflict: 409, StoreError: 503, UserError: 422}


class Problem(Shape):
    error: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": MEANINGS[status]} for status in statuses}


def refusal(error: HTTPException) -> JSONResponse:
    return JSONResponse({"error": redact(error.detail)}, error.status_code, error.headers)


def explain_errors(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, UserError, OSError):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        if error.status_code == 405:
            _name_methods(request, error)
        return refusal(error)
    if isinstance(error, RequestValidationError):
        return refusal(_invalid(error))
    if isinstance(error, OSError):
        return refusal(HTTPException(503, f"{error}. Put that right, then try again."))
    status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
    return refusal(HTTPException(status, str(error)))


def _name_methods(request: Request, error: HTTPException) -> None:
    """Starlette names only the first of two routes that share a path."""
    if methods := request.app.openapi()["paths"].get(request.url.path):
        error.headers = {"Allow": ", ".join(methods).upper()}


def _invalid(error: RequestValidationError) -> HTTPException:
    faults = error.errors()
    if faults[0]["type"] == "json_invalid":
        where = f"{faults[0]['ctx']['error']}, at character {faults[0]['loc'][1]}"
        return HTTPException(400, f"The body is not JSON: {where}.")
    return HTTPException(422, " ".join(map(_sentence, faults[:10])))


def _sentence(fault: dict[str, Any]) -> str:
    name = field_name(fault["loc"][1:] or fault["loc"])
    # A field that was left to its default is reported under its name in Python.
    name = to_camel(name) if "_" in name else name
    return f"{name}: {fault['msg'].removeprefix('Value error, ')}."
