"""Keeping the daemon running: a systemd user unit, or a launchd agent."""

import asyncio
import os
import plistlib
import re
import shlex
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

import click

from ...core.config.file import load_config
from ...core.config.locations import state_folder
from ...core.config.schema import Config
from ...core.context import open_context
from ...core.daemon_requests import Kind, ask
from ...core.domain.errors import UserError
from ...core.reports.doctor import Check
from ...core.text.files import write_atomically
from ..daemon import is_running
from ..environment import service_environment
from .terminal import show, warn

NAME = "signkeeper"
START_SECONDS = 60.0
STOP_SECONDS = 160.0  # a little more than the service managers allow the daemon
PAUSE_SECONDS = 0.5
LOG_LINES = 8
UNIT = """\
[Unit]
Description=signkeeper: signs for coding agents

[Service]
ExecStart={command}
{environment}
Restart=on-failure
RestartSec=30
# If a worker is killed for lack of memory, the daemon goes on.
OOMPolicy=continue
# A commit that is under way may finish.
KillMode=mixed
TimeoutStopSec=150

[Install]
WantedBy=default.target
"""


class Service(ABC):
    path: Path
    log: str  # where to find it

    @abstractmethod
    def definition(self, command: list[str], environment: dict[str, str]) -> str: ...

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> str:
        """Waits for the daemon to end. Returns why it could not be stopped, or ""."""

    @abstractmethod
    def has_died(self) -> bool: ...

    @abstractmethod
    def log_tail(self) -> str: ...

    def logout_warning(self) -> str:
        return ""

    def _must(self, command: list[str], *, seconds: float = 0) -> None:
        """Try a command until it succeeds, for that long."""
        deadline = time.monotonic() + seconds
        while failure := try_command(command):
            if time.monotonic() >= deadline:
                raise UserError(
                    f"Wrote {self.path}, but `{shlex.join(command)}` failed: {failure}. "
                    "Run that from a login session, or keep `signkeeper run` going in another way."
                )
            time.sleep(PAUSE_SECONDS)


class _Systemd(Service):
    def __init__(self) -> None:
        home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.path = home / "systemd" / "user" / f"{NAME}.service"
        self.log = f"journalctl --user -u {NAME}"

    def definition(self, command: list[str], environment: dict[str, str]) -> str:
        def quoted(text: str) -> str:
            escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"}
            return f'"{text.translate(str.maketrans(escapes))}"'

        lines = (f"Environment={quoted(f'{name}={value}')}" for name, value in environment.items())
        words = " ".join(quoted(word).replace("$", "$$") for word in command)
        return UNIT.format(command=words, environment="\n".join(lines))

    def start(self) -> None:
        self._must(["systemctl", "--user", "daemon-reload"])
        self._must(["systemctl", "--user", "enable", "--now", self.path.name])

    def stop(self) -> str:
        return try_command(["systemctl", "--user", "disable", "--now", self.path.name])

    def has_died(self) -> bool:
        return bool(try_command(["systemctl", "--user", "is-active", self.path.name]))

    def log_tail(self) -> str:
        return _output([*self.log.split(), f"--lines={LOG_LINES}", "--output=cat", "--quiet"])

    def logout_warning(self) -> str:
        answer = _output(["loginctl", "show-user", str(os.getuid()), "--property=Linger"])
        warning = "It stops when you log out. To keep it running: `loginctl enable-linger`."
        return "" if answer == "Linger=yes" else warning


class _Launchd(Service):
    def __init__(self) -> None:
        self.path = Path.home() / "Library" / "LaunchAgents" / f"{NAME}.plist"
        self.log = str(state_folder() / "daemon.log")
        self._domain = f"gui/{os.getuid()}"

    def definition(self, command: list[str], environment: dict[str, str]) -> str:
        agent = {
            "Label": NAME,
            "ProgramArguments": command,
            "EnvironmentVariables": environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 30,
            "ExitTimeOut": 150,
            "StandardErrorPath": self.log,
        }
        return plistlib.dumps(agent).decode()

    def start(self) -> None:
        # After a `bootout`, this fails for some seconds.
        self._must(["launchctl", "bootstrap", self._domain, str(self.path)], seconds=START_SECONDS)

    def stop(self) -> str:
        failure = try_command(["launchctl", "bootout", f"{self._domain}/{NAME}"])
        # It may return, even with "Operation now in progress", while the daemon is still ending.
        deadline = time.monotonic() + STOP_SECONDS
        while self._state():
            if time.monotonic() >= deadline or (failure and "in progress" not in failure):
                return failure or "it is still running"
            time.sleep(PAUSE_SECONDS)
        return ""

    def has_died(self) -> bool:
        ended = r"last exit code = [1-9]|last terminating signal"
        return not (state := self._state()) or re.search(ended, state) is not None

    def log_tail(self) -> str:
        return _output(["tail", "-n", str(LOG_LINES), self.log])

    def _state(self) -> str:
        """Empty if it is not loaded."""
        return _output(["launchctl", "print", f"{self._domain}/{NAME}"])


@click.group("service")
def service_command() -> None:
    """Keep the daemon running in the background, from each login."""


@service_command.command()
def install() -> None:
    """Install and start it. Run this again after your PATH, proxy or config changes."""
    config = load_config()  # Report a bad config now, rather than in the service's log.
    service, environment = _service(), service_environment(config)
    if service.path.exists() and (failure := service.stop()):
        warn([f"Stopping the service that was there failed: {failure}."])
    state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    has_rival = is_running(state_folder())
    command = [sys.executable, "-m", "signkeeper.bot.cli", "run"]
    write_atomically(service.path, service.definition(command, environment), private=True)
    service.start()
    if has_rival:
        show(
            f"Installed {service.path}, but another signkeeper is running, as in a terminal.",
            "Stop that one, and the service takes over within 30 seconds.",
        )
    else:
        problem = asyncio.run(_wait_for_start(service, config))
        show(f"signkeeper is running, and starts at each login ({service.path}).")
        warn(filter(None, [problem]))
    show(f"It has this terminal's {', '.join(sorted(environment))}.", f"Its log: {service.log}")
    warn(filter(None, [service.logout_warning()]))


async def _wait_for_start(service: Service, config: Config) -> str:
    """Wait for the daemon's own answer. Returns its problem with Telegram, or ""."""
    async with open_context(config) as ctx:
        ping = asyncio.create_task(ask(ctx, Kind.PING, seconds=START_SECONDS))
        while (await asyncio.wait([ping], timeout=PAUSE_SECONDS))[1]:
            if not ping.cancelling() and service.has_died():
                ping.cancel()
        if ping.cancelled() or ping.result() is None:
            raise UserError(
                f"Installed {service.path}, but signkeeper did not start. It will be tried "
                f"every 30 seconds. From its log ({service.log}):\n"
                + (ctx.scrub(service.log_tail()) or "(nothing)")
            )
        return await ask(ctx, Kind.TELEGRAM, seconds=START_SECONDS) or ""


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
    failure = service.stop()
    service.path.unlink()
    return failure


def check_service(*, running: bool) -> list[Check]:
    if not (service := installed_service()):
        return []
    if not running:
        cure = f"`signkeeper service install` starts it. Its log: {service.log}"
        return [Check("daemon", "fault", f"The service is installed, but not running. {cure}")]
    return [Check("daemon", "note", warning)] if (warning := service.logout_warning()) else []


def _service() -> Service:
    makers: dict[str, type[Service]] = {"linux": _Systemd, "darwin": _Launchd}
    if sys.platform not in makers:
        raise UserError("There is a service for Linux and macOS only. Use `signkeeper run`.")
    return makers[sys.platform]()


def try_command(command: list[str], folder: str | None = None) -> str:
    """Run a command. Returns its error, or "" if it succeeded."""
    return _run(command, folder)[1]


def _output(command: list[str]) -> str:
    """What a command prints, or "" if it fails."""
    return _run(command)[0]


def _run(command: list[str], folder: str | None = None) -> tuple[str, str]:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=180,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return "", str(error)
    if done.returncode == 0:
        return done.stdout.strip(), ""
    return "", done.stderr.strip() or f"exit status {done.returncode}"
