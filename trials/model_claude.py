"""Run the `claude -p` back end against the real Claude Code, with a scripted model behind it.

    npm install --prefix DIR @anthropic-ai/claude-code
    python trials/model_claude.py DIR/node_modules/@anthropic-ai/claude-code-linux-x64/claude

It needs Linux and ../shared/tools/real_client.py, and no account or network.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import tomlkit
from scratch import HOME_VARIABLES

REAL_CLIENT = Path(__file__).resolve().parents[2] / "shared" / "tools" / "real_client.py"
QUOTE, RULE = "amounts are stored in cents", "Amounts are stored in cents."
PRIVATE = "the-words-of-a-private-file"

# Configured in place of `claude`. It passes its arguments, folder and prompt to the real client.
RELAY = """#!{python}
import os, subprocess, sys
from pathlib import Path

words = [word for word in sys.argv[2:] if word != os.environ.get("WITHOUT")]
ours = [f"--env={{k}}={{v}}" for k, v in os.environ.items() if k.endswith("DISABLE_ATTACHMENTS")]
ran = subprocess.run(
    [sys.executable, "{real_client}", "--claude", "{claude}", "--project", ".", "--out", "{out}",
     "--script", "{script}", "--prompt", sys.stdin.read(), *ours, "--", *words],
    stdout=sys.stderr,
)
print(Path("{out}", "stdout.txt").read_text())
sys.exit(ran.returncode)
"""


class Trial:
    def __init__(self, home: Path, claude: Path) -> None:
        self.home, self.out, self.script = home, home / "out", home / "turns.json"
        relay = home / "relay"
        paths = {"claude": claude, "out": self.out, "script": self.script}
        relay.write_text(RELAY.format(python=sys.executable, real_client=REAL_CLIENT, **paths))
        relay.chmod(0o700)
        (home / "config.toml").write_text(tomlkit.dumps({"model": {"command": str(relay)}}))
        (home / "private.txt").write_text(PRIVATE)
        text = f"Look at @{home}/private.txt for the totals. Oh and {QUOTE}"
        record = {"type": "user", "uuid": "u1", "sessionId": "s1", "cwd": "/home/dev/app"}
        record |= {"timestamp": "2026-03-02T09:00:00Z"}
        self.session = home / "session.jsonl"
        self.session.write_text(json.dumps(record | {"message": {"content": text}}) + "\n")

    def preview(self, path: Path, turns: list[Any], **variables: str) -> tuple[list[str], str]:
        """Run `preview --model`. Return the rules that it lists, and its stderr."""
        self.script.write_text(json.dumps(turns))
        ran = subprocess.run(
            [sys.executable, "-m", "signkeeper.bot.cli", "preview", path, "--model", "--json"],
            env=os.environ | dict.fromkeys(HOME_VARIABLES, str(self.home)) | variables,
            capture_output=True,
            text=True,
            check=True,
        )
        return [lesson["rule"] for lesson in json.loads(ran.stdout)["lessons"]], ran.stderr

    def saved(self) -> list[Path]:
        return list(self.out.glob("config/projects/*/*.jsonl"))


def expect(claim: str, holds: bool) -> None:
    print("ok    " if holds else "FAILED", claim, flush=True)
    if not holds:
        sys.exit(1)


def run(trial: Trial) -> None:
    lessons = [{"quote": QUOTE, "rule": RULE}, {"quote": "never typed", "rule": "Use tabs."}]
    answer = [{"tool": "StructuredOutput", "input": {"lessons": lessons}}]
    rules, stderr = trial.preview(trial.session, answer)
    sent = (trial.out / "requests.jsonl").read_text()
    tools = [tool["name"] for tool in json.loads(sent.splitlines()[0])["tools"]]
    expect("the quoted lesson is listed, and the invented one is not", rules == [RULE])
    expect("the client's own count of tokens is used", "20 tokens in 1 call" in stderr)
    expect("the model has no tool but the one that takes its answer", tools == ["StructuredOutput"])
    expect("a file named with @ is not sent", "private.txt" in sent and PRIVATE not in sent)
    expect("the client saves no session", not trial.saved())

    rules, stderr = trial.preview(trial.session, [{"text": "Hello."}])
    expect("an answer in prose is reported as an error", not rules and "not the JSON" in stderr)
    rules, stderr = trial.preview(trial.session, [{"status": 400}] * 20)
    expect("an API error is reported as an error", not rules and "command failed" in stderr)

    trial.preview(trial.session, answer, WITHOUT="--no-session-persistence")
    [saved] = trial.saved()
    rules, stderr = trial.preview(saved.parent, answer)
    expect("a call that the client did save is not read back", not rules and "0 calls" in stderr)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        run(Trial(Path(folder), Path(sys.argv[1]).resolve()))
