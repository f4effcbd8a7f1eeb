#!/usr/bin/env python3
"""The whole loop with the real Claude Code and a scripted model: fail, learn, approve, hold.

    npm install --prefix SCRATCH @anthropic-ai/claude-code
    .venv/bin/python trials/real_client_loop.py SCRATCH/node_modules/.bin/claude

It needs Linux, no account and no network, and works in a temporary folder.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[1]
PROGRAMS = Path(sys.executable).parent
WRONG, RIGHT = "ledger audit --colour", "ledger audit --color"
LEDGER = """#!/bin/sh
[ "$2" = --color ] || { echo "error: unknown flag: $2" >&2; exit 2; }
echo "The books balance."
"""
UNMERGED = "Keep every amount in whole cents."
TIMEOUT_SECONDS = 60


class Machine:
    """A developer's machine: a project, Claude Code with the plugin, and signkeeper."""

    def __init__(self, folder: Path, claude: Path, driver: Path) -> None:
        self.folder, self.claude, self.driver = folder, claude, driver
        self.project, self.out, tools = folder / "shop", folder / "client", folder / "tools"
        for path in (self.project, self.out / "home", self.out / "config", tools):
            path.mkdir(parents=True)
        (tools / "ledger").write_text(LEDGER)
        (tools / "ledger").chmod(0o755)
        self.env = {
            "PATH": f"{tools}:{PROGRAMS}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.out / "home"),
            "CLAUDE_CONFIG_DIR": str(self.out / "config"),
            "SIGNKEEPER_HOME": str(folder / "state"),
            "CODEX_HOME": str(folder / "codex"),
            "GEMINI_CLI_HOME": str(folder / "gemini"),
        }
        (self.project / "CLAUDE.md").write_text("# Shop\n\nKeep changes small.\n")
        self.run("git", "init", "-qb", "main")
        self.run("git", "config", "user.name", "Dev")
        self.run("git", "config", "user.email", "dev@example.org")
        self.run("git", "add", ".")
        self.run("git", "commit", "-qm", "Start")

    def run(self, *words: object) -> str:
        command = list(map(str, words))
        done = subprocess.run(
            command, cwd=self.project, env=self.env, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"FAILED: {' '.join(command)}\n{done.stdout}{done.stderr}")
        return done.stdout

    def json_of(self, command: str) -> Any:
        return json.loads(self.run("signkeeper", command, "--json"))

    def client(self, *words: object, prompt: str = "", commands: tuple[str, ...] = ()) -> str:
        """Run Claude Code once. Return all that it sent to the model."""
        script = self.folder / "turns.json"
        script.write_text(json.dumps([{"bash": command} for command in commands]))
        settings = [f"--env={name}={value}" for name, value in self.env.items()]
        self.run(
            *(sys.executable, self.driver, "--claude", self.claude, "--project", self.project),
            *("--out", self.out, "--script", script, "--prompt", prompt, *settings, "--", *words),
        )
        return (self.out / "requests.jsonl").read_text()

    def session(self, prompt: str, *commands: str) -> str:
        return self.client(prompt=prompt, commands=commands)

    def plugin(self, *words: object) -> None:
        """`claude plugin …`, cut off from the network as the sessions are."""
        self.run("unshare", "-rn", self.claude, "plugin", *words)


def check(claim: str, holds: Callable[[], object]) -> None:
    """The hook's scan is detached, so its effects take a moment."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            sys.exit(f"FAILED: {claim}")
        time.sleep(0.5)
    print(f"ok: {claim}", flush=True)


def play(machine: Machine) -> None:
    for folder in (CHECKOUT, CHECKOUT / "plugin"):
        machine.plugin("validate", "--strict", folder)
    machine.plugin("marketplace", "add", CHECKOUT)
    machine.plugin("install", "signkeeper@signkeeper")
    print("ok: the plugin is valid, and installs from this repository", flush=True)

    for month in ("January", "February", "March"):
        machine.session(f"Audit the books for {month}.", WRONG, RIGHT)

    # Nothing here runs a scan: only the hook does.
    def strong() -> list[Any]:
        return [
            proposal
            for proposal in machine.json_of("review")["proposals"]
            if proposal["confidence"] >= 0.8
        ]

    check("the hook had three sessions read", lambda: machine.json_of("status")["sessions"] == 3)
    check("their lesson is strong enough for a card", strong)
    [lesson] = strong()
    rule = lesson["solution"]
    check(f"it names the fix: {rule}", lambda: "--color" in rule)

    machine.run("signkeeper", "approve", lesson["number"], "--revision", lesson["revision"])
    commits = machine.run("git", "log", "--format=%s").splitlines()
    check(f"approving made one commit: {commits[0]}", lambda: len(commits) == 2)

    sent = machine.session("Audit the books for April.", RIGHT)
    in_json = json.dumps(rule, ensure_ascii=False)[1:-1]
    check("the next session sent the sign to the model", lambda: in_json in sent.splitlines()[0])
    record = {"failed_before": 3, "tried_before": 3, "recurred": 0, "held": 1, "blocked": 0}
    check(
        "that session counts as held",
        lambda: machine.json_of("list")["signs"][0]["record"] == record,
    )

    sent = machine.session("/signkeeper:extract a'b; $(touch PWNED) !`touch PWNED`")
    check(
        "a command reaches the model with its argument as text",
        lambda: "<typed>a'b; $(touch PWNED)" in sent and not (machine.project / "PWNED").exists(),
    )
    check("the hook's last scan is over", lambda: machine.json_of("status")["sessions"] == 5)

    (machine.folder / "state/config.toml").write_text('[signs]\ndeliver = "branch"\n')
    texts = ("--title", "Cents", "--problem", "Floats round.", "--solution", UNMERGED)
    machine.run("signkeeper", "add", *texts, "--apply")
    sent = machine.session("Add up the invoices.")
    check(
        "a sign that is not merged reaches the model, though the checkout lacks it",
        lambda: UNMERGED in sent and UNMERGED not in (machine.project / "CLAUDE.md").read_text(),
    )
    check("that session is read too", lambda: machine.json_of("status")["sessions"] == 6)
    time.sleep(3)

    (machine.folder / "tools" / "claude").symlink_to(machine.claude)
    machine.run("unshare", "-rn", "signkeeper", "uninstall", "--yes", "--remove-marks")
    text = (machine.project / "CLAUDE.md").read_text()
    check(
        "uninstalling leaves the rule, without marks", lambda: rule in text and "<!--" not in text
    )
    machine.session("Audit the books for May.", RIGHT)
    time.sleep(3)
    check("no hook starts a scan after that", lambda: not (machine.folder / "state").exists())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("claude", type=Path, help="a scratch install of Claude Code")
    driver = CHECKOUT.parent / "shared/tools/real_client.py"
    parser.add_argument("real_client", type=Path, nargs="?", default=driver)
    given = parser.parse_args()
    for path in (given.claude, given.real_client):
        if not path.is_file():
            parser.error(f"there is no {path}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        play(Machine(Path(folder).resolve(), given.claude.absolute(), given.real_client.absolute()))


if __name__ == "__main__":
    main()
