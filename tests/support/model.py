"""A scripted model: behind an OpenAI-compatible endpoint on loopback, or behind a command."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS = 300


def completion(content, finish_reason="stop"):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return json.dumps({"choices": [choice], "usage": {"total_tokens": TOKENS}}).encode()


class FakeModel:
    def __init__(self):
        self.lessons = {}  # quote to rule; each is proposed whatever the model was shown
        self.reword = lambda rule: rule
        self.failure = None  # (status, body, headers), given to each prompt that holds `chokes_on`
        self.chokes_on = ""
        self.requests = []
        self.awake = threading.Event()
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
        return {"url": self.url, "name": "scripted"} | more

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]

    def times_shown(self, text):
        return sum(prompt.count(text) for prompt in self.prompts)

    def _respond(self, request):
        self.requests.append(request)
        self.awake.wait()
        prompt = request["messages"][0]["content"]
        if self.failure and self.chokes_on in prompt:
            return self.failure
        [field] = request["response_format"]["json_schema"]["schema"]["properties"]
        rule = prompt.rpartition("Rule: ")[2]
        answers = {
            "ready": True,
            "rule": self.reword(rule),
            "lessons": [{"quote": quote, "rule": rule} for quote, rule in self.lessons.items()],
        }
        return 200, completion(json.dumps({field: answers[field]})), {}

    def _handler(fake):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                seen = {"path": self.path, "key": self.headers["Authorization"]}
                status, body, headers = fake._respond(request | seen)
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        return Handler


def stand_in(folder, code):
    """A command that writes how it was called to `call.json` beside it, and then runs `code`."""
    path = folder / "stand in"
    path.write_text(
        f"#!{sys.executable} -S\n"
        "import json, os, sys, time\n"
        "call = dict(words=sys.argv[1:], folder=os.getcwd(), prompt=sys.stdin.read())\n"
        "call.update(environment=dict(os.environ), pid=os.getpid())\n"
        f"with open({str(folder / 'call.part')!r}, 'w') as file: json.dump(call, file)\n"
        f"os.rename(file.name, {str(folder / 'call.json')!r})\n"
        f"{code}\n"
    )
    path.chmod(0o700)
    return str(path)
