"""Turning each error into `{"error": …}` with the right HTTP status."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic.alias_generators import to_camel
from starlette.exceptions import HTTPException

from ...core.domain.errors import Conflict, NotFound, StoreError, UserError
from ...core.text.redact import redact
from ...core.text.validation import field_name
from ..views.json_model import JsonModel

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


class Problem(JsonModel):
    error: str


def documented_errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": MEANINGS[status]} for status in statuses}


def error_response(error: HTTPException) -> JSONResponse:
    return JSONResponse({"error": redact(error.detail)}, error.status_code, error.headers)


def add_error_handlers(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, UserError, OSError):
        app.add_exception_handler(kind, _handle)


async def _handle(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        if error.status_code == 405:
            _set_allow_header(request, error)
        return error_response(error)
    if isinstance(error, RequestValidationError):
        return error_response(_invalid(error))
    if isinstance(error, OSError):
        return error_response(HTTPException(503, f"{error}. Put that right, then try again."))
    status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
    return error_response(HTTPException(status, str(error)))


def _set_allow_header(request: Request, error: HTTPException) -> None:
    """Starlette lists the methods of only the first route on a path."""
    if methods := request.app.openapi()["paths"].get(request.url.path):
        error.headers = {"Allow": ", ".join(methods).upper()}


def _invalid(error: RequestValidationError) -> HTTPException:
    details = error.errors()
    if details[0]["type"] == "json_invalid":
        where = f"{details[0]['ctx']['error']}, at character {details[0]['loc'][1]}"
        return HTTPException(400, f"The body is not JSON: {where}.")
    return HTTPException(422, " ".join(map(_describe, details[:10])))


def _describe(detail: dict[str, Any]) -> str:
    name = field_name(detail["loc"][1:] or detail["loc"])
    # A field that was left to its default is reported under its name in Python.
    name = to_camel(name) if "_" in name else name
    return f"{name}: {detail['msg'].removeprefix('Value error, ')}."
