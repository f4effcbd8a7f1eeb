import json
import os
from pathlib import Path

import pytest

from signkeeper.bot import hook
from signkeeper.bot.cli import enforce
from signkeeper.core.domain.errors import UserError
from signkeeper.core.guards.settings import agents_here
from tests.support.running import cli

THEIRS = {"type": "command", "command": "echo 'signkeeper guards me'"}


@pytest.fixture
def claude():
    return agents_here()[0]


def test_installing_twice_adds_one_entry_and_keeps_the_link_and_the_mode(claude, tmp_path):
    text = json.dumps({"hooks": {"PreToolUse": [{"hooks": [THEIRS]}]}, "env": {"K": "é"}})
    (real := tmp_path / "dotfile.json").write_text(text)
    real.chmod(0o600)
    claude.path.symlink_to(real)
    assert not claude.has_our_hook()
    claude.install()
    claude.install()
    _, ours = json.loads(real.read_text())["hooks"]["PreToolUse"]
    assert ours["hooks"][0]["command"].endswith(" guard 2>/dev/null || true")
    assert (claude.problem(), real.stat().st_mode & 0o777) == ("", 0o600)
    claude.remove()
    assert (claude.path.is_symlink(), real.read_text()) == (True, text)


@pytest.mark.parametrize(
    "text", ['{"a": 1}', '{"hooks": {}}', '{\n  "hooks": {\n    "PreToolUse": [ ]\n  }\n}\n']
)
def test_only_what_was_added_is_removed_even_after_a_new_version(claude, text):
    claude.path.write_text(text)
    claude.install()
    claude.path.write_text(claude.path.read_text().replace(" || true", " || :"))
    claude.install()
    claude.remove()
    assert claude.path.read_text() == text


def test_an_outdated_hook_is_replaced_and_the_users_own_beside_it_stays(claude):
    old = {"type": "command", "command": "'/old place/signkeeper' guard || true"}
    claude.path.write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [old, THEIRS]}]}}))
    assert "is not the one for this signkeeper" in claude.problem()
    claude.install()
    entries = json.loads(claude.path.read_text())["hooks"]["PreToolUse"]
    assert entries == [{"hooks": [THEIRS]}, claude.entry]


@pytest.mark.parametrize(
    "content", [b'{"a": 1,}', b"[]", b'{"hooks": []}', b'{"hooks": {"PreToolUse": {}}}', b"\xff"]
)
def test_settings_that_cannot_be_understood_are_left_alone(claude, content):
    claude.path.write_bytes(content)
    with pytest.raises(UserError, match="nothing was changed"):
        claude.install()
    assert claude.path.read_bytes() == content


def test_the_hook_is_asked_for_once_checked_by_doctor_and_uninstalled(repo, monkeypatch):
    def doctor():
        checks = json.loads(cli("doctor", "--json", code=1).stdout)["checks"]
        return [check["level"] for check in checks if check["topic"] == "guards"]

    monkeypatch.chdir(repo)
    (repo / "CLAUDE.md").write_text("Never run `npm`.\n")
    assert "only at a terminal" in cli("enforce", "--hook", code=1).stderr
    monkeypatch.setattr(enforce, "interactive", lambda: True)
    for answer in ("\n", "n\n", "yep\n", ""):
        assert "not switched on" in cli("enforce", "CLAUDE.md:1", typed=answer, code=1).stderr
    assert "No guard is on" in cli("enforce").stdout
    assert "Install it?" in cli("enforce", "CLAUDE.md:1", typed="y\nn\n").stderr
    assert "Install it?" not in cli("enforce", "CLAUDE.md:1", typed="y\n").stderr
    assert doctor() == ["note", "note", "note"]
    assert "No agent runs the guards' hook" in cli("status").output

    assert "/hooks" in cli("enforce", "--hook", typed="y\n").stderr
    assert doctor() == ["ok", "ok", "fault"]
    home = Path(os.environ["CODEX_HOME"])
    trust = f'[hooks.state."{home}/hooks.json:pre_tool_use:0:0"]\ntrusted_hash = "sha256:0"\n'
    (home / "config.toml").write_text(trust)
    assert doctor() == ["ok", "ok", "ok"]
    hook.count_a_miss()
    hook.count_a_miss()
    assert "too slow or failed: 2." in cli("doctor", code=1).stdout

    cli("uninstall", "--yes")
    assert [each.path.read_text() for each in agents_here()] == ["{}\n", "{}\n"]
    assert not Path(os.environ["SIGNKEEPER_HOME"]).exists()
