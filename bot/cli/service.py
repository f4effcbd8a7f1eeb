"""Keeping the daemon running: a systemd user unit, or a launchd agent."""

import os
import plistlib
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click

from ...core.agents.registry import agent_variables
from ...core.config.file import load_config
from ...core.config.locations import state_folder
from ...core.config.schema import TOKEN_VARIABLE
from ...core.domain.errors import UserError
from ...core.text.files import write_atomically
from .terminal import show

NAME = "signkeeper"
# A service starts with almost no environment. git hooks need the user's PATH.
PASSED_VARIABLES = (
    "PATH",
    "LANG",
    "SIGNKEEPER_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "HTTPS_PROXY",
    "NO_PROXY",
    TOKEN_VARIABLE,
)
UNIT = """\
[Unit]
Description=signkeeper: signs for coding agents

[Service]
ExecStart={command}
{environment}
Restart=on-failure
RestartSec=30
# A commit that is under way may finish.
KillMode=mixed
TimeoutStopSec=150

[Install]
WantedBy=default.target
"""


@dataclass(frozen=True)
class Service:
    path: Path
    text: str
    start: list[list[str]]
    stop: list[str]
    logs: str


@click.group("service")
def service_command() -> None:
    """Keep the daemon running in the background, from each login."""


@service_command.command()
def install() -> None:
    """Install and start it. Run this again after your PATH changes."""
    load_config()  # Report a bad config now, rather than in the service's log.
    service = _service()
    if service.path.exists():
        try_command(service.stop)
    state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(service.path, service.text, private=True)
    for command in service.start:
        if failure := try_command(command):
            raise UserError(
                f"Wrote {service.path}, but `{' '.join(command)}` failed: {failure}. "
                "Run that from a login session, or keep `signkeeper run` going in another way."
            )
    show(f"signkeeper is running, and starts at each login ({service.path}).", service.logs)


@service_command.command()
def uninstall() -> None:
    """Stop it and remove it. The config, the database and the signs stay."""
    if not (service := installed_service()):
        show("The service is not installed.")
        return
    failure = remove_service(service)
    show(f"Removed {service.path}." + (f" Stopping it failed: {failure}." if failure else ""))


def installed_service() -> Service | None:
    with suppress(UserError):  # This platform has none.
        return service if (service := _service()).path.exists() else None
    return None


def remove_service(service: Service) -> str:
    """Returns why it could not be stopped, or ""."""
    failure = try_command(service.stop)
    service.path.unlink()
    return failure


def _service() -> Service:
    command = [sys.executable, "-m", "signkeeper.bot.cli", "run"]
    names = (*PASSED_VARIABLES, *agent_variables())
    environment = {name: os.environ[name] for name in names if os.environ.get(name)}
    if "SIGNKEEPER_HOME" in environment:
        environment["SIGNKEEPER_HOME"] = str(state_folder())
    makers = {"linux": _systemd, "darwin": _launchd}
    if sys.platform not in makers:
        raise UserError("There is a service for Linux and macOS only. Use `signkeeper run`.")
    return makers[sys.platform](command, environment)


def _systemd(command: list[str], environment: dict[str, str]) -> Service:
    def quoted(text: str) -> str:
        escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"}
        return f'"{text.translate(str.maketrans(escapes))}"'

    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    lines = (f"Environment={quoted(f'{name}={value}')}" for name, value in environment.items())
    words = " ".join(quoted(word).replace("$", "$$") for word in command)
    systemctl = ["systemctl", "--user"]
    return Service(
        path=home / "systemd" / "user" / f"{NAME}.service",
        text=UNIT.format(command=words, environment="\n".join(lines)),
        start=[[*systemctl, "daemon-reload"], [*systemctl, "enable", "--now", f"{NAME}.service"]],
        stop=[*systemctl, "disable", "--now", f"{NAME}.service"],
        logs=f"Its log: journalctl --user -u {NAME}",
    )


def _launchd(command: list[str], environment: dict[str, str]) -> Service:
    path = Path.home() / "Library" / "LaunchAgents" / f"{NAME}.plist"
    log, domain = state_folder() / "daemon.log", f"gui/{os.getuid()}"
    agent = {
        "Label": NAME,
        "ProgramArguments": command,
        "EnvironmentVariables": environment,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
        "ExitTimeOut": 150,
        "StandardErrorPath": str(log),
    }
    return Service(
        path=path,
        text=plistlib.dumps(agent).decode(),
        start=[["launchctl", "bootstrap", domain, str(path)]],
        stop=["launchctl", "bootout", f"{domain}/{NAME}"],
        logs=f"Its log: {log}",
    )


def try_command(command: list[str], folder: str | None = None) -> str:
    """Run a command. Returns its error, or "" if it succeeded."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.returncode == 0:
        return ""
    return done.stderr.strip() or f"exit status {done.returncode}"
