"""What every request passes before a route sees it: the token, then the body's limits."""

import hmac
import re
from itertools import accumulate

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .errors import error_response

LARGEST_BODY = 2**20
DEEPEST_NESTING = 32
_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_DEPTH = {b"[": 1, b"{": 1, b"]": -1, b"}": -1}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.strip().encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            self._check_token(request.headers)
            # Treat no body as an empty object, so that the error names the missing field.
            body = (await _body(request)).strip() or b"{}"
        except HTTPException as error:
            await error_response(error)(scope, receive, send)
            return
        except ClientDisconnect:
            return
        # `curl -d` labels its body as a form, but the API takes only JSON.
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)

    def _check_token(self, headers: Headers) -> None:
        scheme, _, token = headers.get("authorization", "").encode("latin-1").partition(b" ")
        if not (hmac.compare_digest(token.strip(), self._token) and scheme.lower() == b"bearer"):
            raise HTTPException(
                401,
                "The token is missing or wrong. "
                "The request needs the token of [api] in the config, as a bearer token.",
                {"WWW-Authenticate": "Bearer"},
            )


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise HTTPException(413, "The body is larger than 1 MB. Shorten its longest text.")
    steps = (_DEPTH.get(found, 0) for found in _STRING_OR_BRACKET.findall(bytes(body)))
    if any(depth > DEEPEST_NESTING for depth in accumulate(steps)):
        raise HTTPException(400, f"The body is nested over {DEEPEST_NESTING} deep. Flatten it.")
    return bytes(body)
