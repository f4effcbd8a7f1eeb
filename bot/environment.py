"""The variables that make signkeeper work in a terminal, and that a service would start without."""

import hashlib
import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from ..core.agents.registry import agent_variables
from ..core.config.locations import state_folder
from ..core.config.schema import TOKEN_VARIABLE, Config
from ..core.model.asking import back_end
from ..core.reports.doctor import Check

SSH_AGENT = "SSH_AUTH_SOCK"
# These differ from one terminal to the next, and mostly to no effect.
VARYING = ("PATH", "LANG", "LC_*", "TZ")
NEEDED = (
    f"SIGNKEEPER_HOME XDG_CONFIG_HOME XDG_DATA_HOME {TOKEN_VARIABLE}",
    "HTTPS_PROXY HTTP_PROXY ALL_PROXY NO_PROXY https_proxy http_proxy all_proxy no_proxy",
    "SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CA*",
    "GIT_SSH GIT_SSH_COMMAND GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GNUPGHOME",
    "GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GH_HOST GH_CONFIG_DIR",
)
# Logins are written to the service's file only if the config has a use for them.
FORGE_LOGIN = "GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN"


def service_environment(config: Config) -> dict[str, str]:
    patterns = [*VARYING, SSH_AGENT, *" ".join(NEEDED).split(), *agent_variables()]
    if any(signs.pushes for signs in (config.signs, *config.project.values())):
        patterns += FORGE_LOGIN.split()
    if config.model and config.model.command:
        patterns += back_end(config.model).LOGIN_VARIABLES.split()
    found = {name: value for name, value in os.environ.items() if value and _is_in(name, patterns)}
    if "SIGNKEEPER_HOME" in found:
        found["SIGNKEEPER_HOME"] = str(state_folder())
    # The service runs in another folder.
    for name, value in found.items():
        if name.endswith(("_FILE", "_DIR", "_HOME", "_BUNDLE")) and Path(value).exists():
            found[name] = str(Path(value).absolute())
    # launchd makes a new one at each login, and gives it to the service itself.
    if "/com.apple.launchd." in found.get(SSH_AGENT, ""):
        del found[SSH_AGENT]
    return found


def fingerprints(config: Config) -> dict[str, str]:
    """For comparing two processes' variables without storing their values."""
    return {
        name: "" if name == SSH_AGENT else hashlib.sha256(os.fsencode(value)).hexdigest()[:4]
        for name, value in service_environment(config).items()
        if not _is_in(name, VARYING)
    }


def check_environment(config: Config, terminal: dict[str, str]) -> list[Check]:
    """For the daemon to run, given the `fingerprints` of a terminal."""
    own, checks = fingerprints(config), []
    cure = "Run `signkeeper service install` in a terminal where things work."
    if names := [name for name, value in terminal.items() if own.get(name) != value]:
        text = f"It lacks this terminal's {', '.join(sorted(names))}. {cure}"
        checks.append(Check("daemon", "note", text))
    if (socket := os.environ.get(SSH_AGENT)) and not Path(socket).exists():
        text = f"Its SSH agent is gone ({socket}), so git may fail to push or sign. {cure}"
        checks.append(Check("daemon", "note", text))
    return checks


def _is_in(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
