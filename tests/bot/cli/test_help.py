"""Help, and the exit status of a misused command."""

from signkeeper.bot.cli import COMMANDS
from tests.support.running import cli


def test_help_lists_every_command_and_misuse_exits_with_2():
    assert all(f"  {name} " in cli("help").stdout for name in COMMANDS)
    assert "Every day:\n  review " in cli("--help").stdout
    assert "--no-commit" in cli("help", "apply").stdout
    for words in (["nonesuch"], ["help", "nonesuch"], ["approve", "x"], ["preview"]):
        cli(*words, code=2)
