import os
import subprocess
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.clients import FakeClient
from tests.support.model import FakeModel
from tests.support.telegram import FakeTelegram

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
PLACES = ("HOME", "SIGNKEEPER_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME")
HIDDEN_PROGRAMS = ("claude", "codex", "gemini", "gh")
HIDDEN_VARIABLES = (
    *("XDG_", "GIT_", "SIGNKEEPER_"),
    *("ANTHROPIC_", "CLAUDE", "CODEX_", "OPENAI_", "GEMINI_"),
    *("OPENCODE_", "COPILOT_", "PI_CODING_", "QWEN_", "FACTORY_", "CLINE_"),
)


@pytest.fixture(scope="session")
def path_without_agents(tmp_path_factory):
    """PATH, with each folder that holds an agent replaced by links to its other programs."""
    folders = []
    for folder in map(Path, os.get_exec_path()):
        if any(os.path.lexists(folder / name) for name in HIDDEN_PROGRAMS):
            links = tmp_path_factory.mktemp("bin")
            for program in folder.iterdir():
                if program.name not in HIDDEN_PROGRAMS:
                    (links / program.name).symlink_to(program.absolute())
            folders.append(links)
        else:
            folders.append(folder)
    return os.pathsep.join(map(str, folders))


@pytest.fixture(autouse=True)
def scratch_machine(tmp_path, monkeypatch, path_without_agents):
    """No test sees this machine's agents, git settings or bot."""
    monkeypatch.setenv("PATH", path_without_agents)
    for name in [name for name in os.environ if name.startswith(HIDDEN_VARIABLES)]:
        monkeypatch.delenv(name)
    for name in PLACES:
        folder = tmp_path / "machine" / name.lower()
        folder.mkdir(parents=True)
        monkeypatch.setenv(name, str(folder))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # Loopback needs no certificates, and loading them costs each HTTP client 0.1 s.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "corpus").is_dir():
        pytest.skip("needs the corpus in ../shared")
    return SHARED


@pytest.fixture
def repo(tmp_path):
    """A git repository on `main`, with a committed CLAUDE.md."""
    root = tmp_path / "my.code" / "app_one"
    root.mkdir(parents=True)
    (root / "CLAUDE.md").write_text("# App\n\nKeep changes small.\n")
    for words in (
        "init -qb main",
        "config user.name Dev",
        "config user.email dev@example.org",
        "add .",
        "commit -qm Start",
    ):
        subprocess.run(["git", "-C", root, *words.split()], check=True)
    return root


@pytest.fixture
def telegram():
    fake = FakeTelegram()
    yield fake
    fake.close()


@pytest.fixture
def model():
    fake = FakeModel()
    yield fake
    fake.close()


@pytest.fixture
def install_client(tmp_path, monkeypatch):
    """Call it with a name, such as "claude", to put a scripted program on PATH."""
    return partial(FakeClient, tmp_path, monkeypatch)
