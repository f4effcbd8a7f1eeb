"""Scripted `claude` and `codex` programs, which print what the real ones were seen to print."""

import json
import os
import sys

PROGRAM = """#!{python} -S
import json, os, sys, time
words, environ = sys.argv[1:], os.environ
is_status = words[1:] == ["status"]
call = dict(words=words, folder=os.getcwd(), prompt=sys.stdin.read(), pid=os.getpid())
call.update(environment=dict(environ), files={{name: open(name).read() for name in os.listdir()}})
with open({log!r}, "a") as log:
    print(json.dumps(call | dict(is_status=is_status)), file=log)
exec({status!r} if is_status else {answer!r})
"""
CLAUDE_USAGE = {"input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": 7}


def prints(*values, status=0):
    """Code that prints each value as a line of JSON, and exits."""
    return f"print({chr(10).join(map(json.dumps, values))!r}); sys.exit({status})"


def claude_result(**fields):
    return {"type": "result", "subtype": "success", "is_error": False} | fields


def claude_answers(data):
    return prints(claude_result(structured_output=data, usage=CLAUDE_USAGE))


def claude_fails(result=None, **fields):
    return prints(claude_result(is_error=True, result=result, **fields), status=1)


def codex_answers(text):
    usage = {"input_tokens": 25, "cached_input_tokens": 20, "output_tokens": 7}
    return prints(
        {"type": "thread.started", "thread_id": "t"},
        {"type": "item.completed", "item": {"type": "error", "message": "A warning."}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        {"type": "turn.completed", "usage": usage},
    )


def codex_fails(message):
    failure = {"type": "turn.failed", "error": {"message": message}}
    return prints({"type": "turn.started"}, failure, status=1)


SUBSCRIBED = prints({"loggedIn": True, "authMethod": "claude.ai", "subscriptionType": "max"})
LOGGED_OUT = prints({"loggedIn": False, "authMethod": "none"}, status=1)
CHATGPT = "print('Logged in using ChatGPT', file=sys.stderr)"


class FakeClient:
    """A program on PATH. It runs the code `status` for a login check, and `answer` otherwise."""

    def __init__(self, folder, monkeypatch, name, answer="", status=SUBSCRIBED):
        folder = folder / f"{name} bin"
        folder.mkdir(exist_ok=True)
        self.path, self._log = folder / name, folder / "calls.jsonl"
        self._log.touch()
        fields = {"log": str(self._log), "answer": answer, "status": status}
        self.path.write_text(PROGRAM.format(python=sys.executable, **fields))
        self.path.chmod(0o700)
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    @property
    def calls(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    @property
    def questions(self):
        return [call for call in self.calls if not call["is_status"]]
