"""Run the real Claude Code as the editor, with a scripted model behind it.

    npm install --prefix DIR @anthropic-ai/claude-code
    python trials/model_claude.py DIR/node_modules/@anthropic-ai/claude-code-linux-x64/claude

It needs Linux and ../shared/tools/real_client.py, and no account or network. It checks the
protocol, from the consent to the commit, and says nothing of a model's judgement.
"""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from scratch import scratch_environment

CHECKOUT = Path(__file__).resolve().parents[1]
REAL_CLIENT = CHECKOUT.parent / "shared" / "tools" / "real_client.py"
SIGNKEEPER = [sys.executable, "-m", "signkeeper.bot.cli"]
RULE, PLAIN_RULE = "Store amounts in cents.", "Always run `make lint` before committing."
PRIVATE, PASSWORD = "the-words-of-a-private-file", "swordfish"

# Configured in place of `claude`. It passes its arguments, variables, folder and prompt on.
RELAY = """#!{python}
import os, subprocess, sys
from pathlib import Path

words = [word for word in sys.argv[2:] if word != os.environ.get("WITHOUT")]
ours = [f"--env={{k}}={{v}}" for k, v in os.environ.items() if "DISABLE_" in k or "_MAX_" in k]
ran = subprocess.run(
    [sys.executable, "{real_client}", "--claude", "{claude}", "--project", ".", "--out", "{out}",
     "--script", "{script}", "--prompt", sys.stdin.read(), *ours, "--", *words],
    stdout=sys.stderr,
)
print(Path("{out}", "stdout.txt").read_text())
sys.exit(ran.returncode)
"""


class Trial:
    def __init__(self, folder: Path, claude: Path) -> None:
        self.out, self.script = folder / "out", folder / "turns.json"
        self.relay, self.project = folder / "relay", folder / "shop"
        self.environment = scratch_environment(folder)
        self.environment["PYTHONPATH"] = str(CHECKOUT / ".typecheck")
        Path(self.environment["PATH"], "unshare").symlink_to(shutil.which("unshare") or "unshare")
        paths = {"claude": claude, "out": self.out, "script": self.script}
        self.relay.write_text(RELAY.format(python=sys.executable, real_client=REAL_CLIENT, **paths))
        self.relay.chmod(0o700)
        self.project.mkdir()
        (self.project / "CLAUDE.md").write_text("# Shop\n")
        for words in ("init -q", "add .", "commit -qm Start"):
            self.run("git", *words.split())
        (folder / "private.txt").write_text(PRIVATE)
        self.transcripts = Path(self.environment["CLAUDE_CONFIG_DIR"], "projects", "shop")
        self.transcripts.mkdir(parents=True)
        for number, text in enumerate(
            [
                f"Look at @{folder}/private.txt for the totals. Oh and amounts are kept in cents",
                f"that sum is off, amounts are cents here. The creds are admin:{PASSWORD}",
                "cents, not euros, for the amounts in the export please",
                "From now on, always run `make lint` before committing.",
            ]
        ):
            record = {"type": "user", "uuid": f"u{number}", "sessionId": f"s{number}"}
            record |= {"cwd": str(self.project), "timestamp": datetime.now(UTC).isoformat()}
            line = json.dumps(record | {"message": {"content": text}})
            (self.transcripts / f"s{number}.jsonl").write_text(line + "\n")

    def run(self, *words: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        environment = self.environment | variables
        return subprocess.run(
            words, cwd=self.project, env=environment, capture_output=True, text=True, check=True
        )

    def signkeeper(self, *words: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        return self.run(*SIGNKEEPER, *words, **variables)

    def json(self, *words: str) -> Any:
        return json.loads(self.signkeeper(*words, "--json").stdout)

    def consent(self) -> None:
        ours, theirs = pty.openpty()
        os.write(ours, b"y\n")
        subprocess.run(
            [*SIGNKEEPER, "editor", "setup", "--client", self.relay],
            env=self.environment,
            stdin=theirs,
            stdout=theirs,
            stderr=subprocess.DEVNULL,
            check=True,
            timeout=60,
        )

    def will_answer(self, *turns: dict[str, Any]) -> None:
        self.script.write_text(json.dumps(turns))

    def requests(self) -> list[Any]:
        """Those of the client's latest run."""
        return list(map(json.loads, (self.out / "requests.jsonl").read_text().splitlines()))

    def saved(self) -> list[Path]:
        return list(self.out.glob("config/projects/*/*.jsonl"))


def expect(claim: str, holds: object) -> None:
    print("ok    " if holds else "FAILED", claim, flush=True)
    if not holds:
        sys.exit(1)


def answer_to(question: str) -> dict[str, Any]:
    """A lesson that cites the messages about cents, and one that cites nothing real."""
    items = re.findall(r"^(m\d+) .*cents", question, re.MULTILINE)
    lesson = {"items": items, "rule": RULE, "title": "Cents", "why": "", "scope": "project"}
    invented = lesson | {"items": ["m99"], "rule": "Use tabs."}
    lessons = [
        each | {"lasting": False, "sure": True, "same_as": ""} for each in (lesson, invented)
    ]
    return {"tool": "StructuredOutput", "input": {"lessons": lessons, "vetoes": []}}


def check_failures(trial: Trial) -> None:
    for what, turns, words in (
        ("an answer in prose", [{"text": "Hello."}] * 5, "not the JSON"),
        ("an answer against the schema", [{"tool": "StructuredOutput"}] * 5, "not the JSON"),
        ("an outage", [{"status": 529}] * 20, "overloaded or down"),
        ("a rate limit", [{"status": 429}] * 20, "asked again"),
        ("a refused login", [{"status": 401}] * 20, "claude auth login"),
    ):
        trial.will_answer(*turns)
        pending = trial.json("extract", "--model")["pending"]
        problems = str(trial.json("status")["problems"])
        expect(
            f"{what} is reported, and the plain lesson waits", words in problems and pending == 1
        )


def check_an_answer(trial: Trial) -> None:
    shown = trial.signkeeper("editor", "show").stdout
    spent = trial.json("status")["model"]["tokens_total"]
    trial.will_answer(answer_to(shown))
    trial.signkeeper("extract", "--model")
    [request] = trial.requests()
    sent, status = json.dumps(request), trial.json("status")
    tools = [tool["name"] for tool in request["tools"]]
    expect("the text that was shown is sent", json.dumps(shown.strip())[1:-1] in sent)
    expect("the default model is asked", "sonnet" in request["model"])
    expect("the model has no tool but the one that takes its answer", tools == ["StructuredOutput"])
    expect("a file named with @ is not sent", "private.txt" in sent and PRIVATE not in sent)
    expect("a typed password is not sent", PASSWORD not in sent)
    expect("the client saves no session", not trial.saved())
    expect("its own count of tokens is used", status["model"]["tokens_total"] == spent + 20)
    expect(
        "nothing is left to read", not (status["model"]["unread_sessions"] or status["problems"])
    )
    numbers = {each["solution"]: each["number"] for each in trial.json("review")["proposals"]}
    expect("the cited lesson is proposed, not the invented one", {*numbers} == {RULE, PLAIN_RULE})
    trial.signkeeper("approve", str(numbers[RULE]))
    expect("its sign is committed", RULE in trial.run("git", "show", "HEAD:CLAUDE.md").stdout)
    trial.signkeeper("extract", "--model")
    expect("nothing is asked twice", trial.json("status")["model"] == status["model"])


def check_a_saved_call(trial: Trial) -> None:
    trial.signkeeper("preview", trial.transcripts, "--model", WITHOUT="--no-session-persistence")
    [saved] = trial.saved()
    said = trial.signkeeper("preview", saved.parent, "--model").stderr
    expect("a call that the client did save is not read back", "our own call" in said)


def run(trial: Trial) -> None:
    trial.consent()
    expect("a yes sets an allowance", trial.json("status")["model"]["history_tokens"])
    expect("the set-up itself sends nothing", not trial.out.exists())
    check_failures(trial)
    check_an_answer(trial)
    check_a_saved_call(trial)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        run(Trial(Path(folder), Path(sys.argv[1]).resolve()))
