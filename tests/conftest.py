import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.telegram import FakeTelegram

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
PLACES = ("HOME", "SIGNKEEPER_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME")


@pytest.fixture(autouse=True)
def scratch_machine(tmp_path, monkeypatch):
    """No test sees this machine's agents, git settings or bot."""
    for name in PLACES:
        folder = tmp_path / "machine" / name.lower()
        folder.mkdir(parents=True)
        monkeypatch.setenv(name, str(folder))
    for name in ("SIGNKEEPER_TELEGRAM_TOKEN", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_DIR"):
        monkeypatch.delenv(name, raising=False)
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
