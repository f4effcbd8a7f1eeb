"""A scripted model behind an OpenAI-compatible endpoint on loopback."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from signkeeper.core.model.question import Question, object_of

TOKENS = 300
QUESTION = Question("Are you ready?", object_of(ready={"type": "boolean"}), reply_tokens=400)


@dataclass
class Response:
    """A whole HTTP response, for a test of errors."""

    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", tokens=TOKENS):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    body = {"choices": [choice], "usage": {"total_tokens": tokens}}
    return Response(200, json.dumps(body).encode())


class FakeModel:
    """Set `answer` to a function of the prompt. It returns JSON data, text, or a `Response`."""

    def __init__(self):
        self.answer = lambda prompt: {"ready": True}
        self.tokens = TOKENS  # what each answer is reported to cost
        self.requests = []
        self.awake = threading.Event()  # clear it, and answers wait
        self.awake.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self._server.handle_error = lambda *_: None  # a client that went away
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.awake.set()
        self._server.shutdown()
        self._server.server_close()

    def config(self, **more):
        """The [model] table that points at it."""
        return {"url": self.url, "name": "scripted"} | more

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]

    def times_shown(self, text):
        return sum(prompt.count(text) for prompt in self.prompts)

    def _respond(self, request):
        self.requests.append(request)
        self.awake.wait()
        answer = self.answer(request["messages"][0]["content"])
        if isinstance(answer, Response):
            return answer
        text = answer if isinstance(answer, str) else json.dumps(answer)
        return completion(text, tokens=self.tokens)

    def _handler(fake):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                seen = {"path": self.path, "key": self.headers["Authorization"]}
                response = fake._respond(request | seen)
                self.send_response(response.status)
                headers = {"Content-Length": len(response.body), **response.headers}
                for name, value in headers.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(response.body)

            def log_message(self, *_):
                pass

        return Handler
