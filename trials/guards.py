#!/usr/bin/env python3
"""Guards with the real Claude Code, Codex and Gemini CLI, and a scripted model.

    npm install --prefix SCRATCH @anthropic-ai/claude-code @openai/codex @google/gemini-cli
    .venv/bin/python trials/guards.py SCRATCH/node_modules/.bin

It needs Linux and root, no account and no network, and works in a temporary folder.
"""

import argparse
import json
import os
import pty
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scratch import scratch_environment

CHECKOUT = Path(__file__).resolve().parents[1]
SIGNKEEPER = Path(sys.executable).with_name("signkeeper")
AGENTS = ("claude", "codex", "gemini")
MISTAKE = "Run `ledger audit --color`, not `ledger audit --colour`."
PROHIBITION = "Never edit `totals.txt` by hand."
WRONG, RIGHT = "cd books && CI=1 ledger audit --colour | tail", "ledger audit --color"
MENTION = "ledger note 'ledger audit --colour'"
LEDGER = """#!/bin/sh
echo "$*" >> {log}
[ "$2" != --colour ] || {{ echo "error: unknown flag: $2" >&2; exit 2; }}
"""
# The user's own settings, which must come through to the byte.
SETTINGS = {
    "config/settings.json": '{\n    "permissions": {"deny": ["WebFetch"]}\n}\n',
    "codex/hooks.json": '{"hooks": {"PreToolUse": [\n'
    '  {"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}\n]}}\n',
    "gemini/.gemini/settings.json": """{
  // No account is needed.
  "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
  "privacy": {"usageStatisticsEnabled": false}
}
""",
}


class Machine:
    """A project, three agents and signkeeper. The drivers keep the agents' folders in `out`."""

    def __init__(self, folder: Path, clients: Path, drivers: Path) -> None:
        self.folder, self.clients, self.drivers = folder, clients, drivers
        self.project, self.out, self.log = folder / "shop", folder / "out", folder / "ledger.log"
        self.env = scratch_environment(folder) | {
            "CLAUDE_CONFIG_DIR": str(self.out / "config"),
            "CODEX_HOME": str(self.out / "codex"),
            "GEMINI_CLI_HOME": str(self.out / "gemini"),
        }
        (folder / "PATH/unshare").symlink_to(shutil.which("unshare") or "unshare")
        files = {self.out / name: text for name, text in SETTINGS.items()} | {
            self.out / "bin/ledger": LEDGER.format(log=self.log),
            self.project / "CLAUDE.md": f"# Shop\n\n- {PROHIBITION}\n",
            self.project / "books/january.txt": "12\n",
        }
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        (self.out / "bin/ledger").chmod(0o755)
        for words in ("init -qb main", "add .", "commit -qm Start"):
            self.run("git", *words.split())

    def run(self, *words: object, check: bool = True) -> str:
        command = list(map(str, words))
        done = subprocess.run(
            command, cwd=self.project, env=self.env, capture_output=True, text=True
        )
        if check and done.returncode:
            sys.exit(f"FAILED: {' '.join(command)}\n{done.stdout}{done.stderr}")
        return done.stdout

    def json_of(self, command: str) -> Any:
        return json.loads(self.run(SIGNKEEPER, command, "--json", check=False))

    def at_a_terminal(self, *words: object, typed: str) -> str:
        ours, theirs = pty.openpty()
        os.write(ours, typed.encode())
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        command = [SIGNKEEPER, *map(str, words)]
        subprocess.run(command, cwd=self.project, env=self.env, timeout=60, check=True, **streams)
        return " ".join(os.read(ours, 2**16).decode().split())

    def session(self, agent: str, *steps: str | Path) -> tuple[list[str], str]:
        """A step is a command, or a file to write. Returns what ran, and what the model read."""
        self.log.write_text("")
        script = self.folder / "turns.json"
        script.write_text(json.dumps([_turn(agent, step) for step in steps]))
        client = self.clients / agent
        if agent == "claude":
            self.run(
                *(sys.executable, self.drivers / "real_client.py", "--claude", client),
                *("--project", self.project, "--out", self.out, "--script", script),
                *("--prompt", "Audit the books."),
            )
        else:
            options = {
                "codex": "exec --dangerously-bypass-hook-trust -s danger-full-access",
                "gemini": "-y -m gemini-2.5-pro -p",
            }[agent]
            said = self.run(
                *(sys.executable, self.drivers / "codex_gemini.py", agent, client, self.project),
                *(self.out, script, "--", *options.split(), "Audit the books."),
            )
            if not said.startswith("exit 0 unplayed 0"):
                sys.exit(f"FAILED: {agent}: {said}")
        sent = (self.out / "requests.jsonl").read_text().splitlines()[-1]
        return self.log.read_text().splitlines(), sent

    def settings(self) -> dict[str, str]:
        return {name: (self.out / name).read_text() for name in SETTINGS}


def _turn(agent: str, step: str | Path) -> object:
    edit = {"file_path": str(step), "content": "0\n"}
    if agent == "claude":
        return {"bash": step} if isinstance(step, str) else {"tool": "Write", "input": edit}
    if agent == "gemini":
        name, given = ("write_file", edit)
        if isinstance(step, str):
            name, given = "run_shell_command", {"command": step}
        return [{"functionCall": {"name": name, "args": given}}]
    if isinstance(step, str):
        return {
            "type": "function_call",
            "name": "exec_command",
            "arguments": {"cmd": step, "login": False},
        }
    patch = f"*** Begin Patch\n*** Add File: {step.name}\n+0\n*** End Patch"
    return {"type": "custom_tool_call", "name": "apply_patch", "input": patch}


def check(claim: str, holds: object, seen: object = "") -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}\n{seen}")
    print(f"ok: {claim}", flush=True)


def play(machine: Machine) -> None:
    totals, notes = machine.project / "totals.txt", machine.project / "notes.txt"
    machine.session("claude", "ledger audit --colour", RIGHT)
    machine.run(SIGNKEEPER, "extract")
    fields = ("--title", "Colour", "--problem", "It fails.", "--solution", MISTAKE)
    number = json.loads(machine.run(SIGNKEEPER, "add", *fields, "--apply", "--json"))["number"]
    lessons = machine.json_of("status")["pending"]

    machine.run(SIGNKEEPER, "enforce", "CLAUDE.md:3")
    check("with no terminal, no agent's settings change", machine.settings() == SETTINGS)
    said = machine.at_a_terminal("enforce", number, typed="y\ny\n")
    check("the trial is shown", "1 call that failed, and 0 that worked" in said, said)
    checks = [each for each in machine.json_of("doctor")["checks"] if each["topic"] == "guards"]
    amiss = [each["text"] for each in checks if each["level"] != "ok"]
    check(
        "doctor finds the hook in all three, and Codex's not yet trusted",
        len(checks) == 4 and len(amiss) == 1 and "/hooks" in amiss[0],
        checks,
    )

    for agent in AGENTS:
        ran, sent = machine.session(agent, WRONG, MENTION, RIGHT, totals, totals, notes)
        check(f"{agent}: the bad command is denied", "audit --colour" not in ran, ran)
        check(
            f"{agent}: the others run", ran == ["note ledger audit --colour", "audit --color"], ran
        )
        check(f"{agent}: the reason reaches the model", f"signkeeper guard: {MISTAKE}" in sent)
        is_denied = sent.count(f"signkeeper guard: {PROHIBITION}") == 2 and not totals.exists()
        check(f"{agent}: the protected file is refused, twice", is_denied)
        check(f"{agent}: another file is written", notes.exists())
        notes.unlink()

    machine.run(SIGNKEEPER, "extract")
    stats = machine.json_of("stats")
    counted = stats["blocked"], stats["signs"][0]["record"]["blocked"]
    check("the blocks are counted", counted == (9, 3), counted)
    status = machine.json_of("status")
    taught_nothing = (status["sessions"], status["pending"], stats["mistakes"]) == (4, lessons, [])
    check("they teach no lesson", taught_nothing, (status, stats))

    for agent in AGENTS:
        twice = ["ledger audit --colour"] * 2
        ran, _ = machine.session(agent, *twice)
        check(f"{agent}: a repeat goes through", ran == ["audit --colour"], ran)

    installed = machine.settings()
    machine.run(SIGNKEEPER, "uninstall", "--yes")
    check("uninstalling restores the settings to the byte", machine.settings() == SETTINGS)
    check_everything_runs(machine, "after uninstalling")
    for name, text in installed.items():
        (machine.out / name).write_text(text.replace(str(SIGNKEEPER), f"{SIGNKEEPER}-gone"))
    check_everything_runs(machine, "with the hook left behind and the program gone")


def check_everything_runs(machine: Machine, when: str) -> None:
    totals = machine.project / "totals.txt"
    for agent in AGENTS:
        ran, _ = machine.session(agent, WRONG, totals)
        check(
            f"{agent}: {when}, everything runs", ran == ["audit --colour"] and totals.exists(), ran
        )
        totals.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clients", type=Path, help="the folder with a scratch install's programs")
    parser.add_argument("drivers", type=Path, nargs="?", default=CHECKOUT.parent / "shared/tools")
    given = parser.parse_args()
    for path in (*(given.clients / name for name in AGENTS), given.drivers / "real_client.py"):
        if not path.is_file():
            parser.error(f"there is no {path}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        play(Machine(Path(folder).resolve(), given.clients.absolute(), given.drivers.absolute()))


if __name__ == "__main__":
    main()
