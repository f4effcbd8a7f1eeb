import tomllib
from datetime import time
from pathlib import Path

import pytest

from signkeeper.core.config.schema import Config, TelegramSettings
from tests.support.telegram import TOKEN


@pytest.mark.parametrize(
    ("hours", "hour", "quiet"),
    [
        ("22:00-8:00", 22, True),
        ("22:00-8:00", 7, True),
        ("22:00-8:00", 8, False),
        ("12:00-14:00", 13, True),
        ("12:00-14:00", 11, False),
        ("", 3, False),
    ],
)
def test_quiet_hours_may_span_midnight(hours, hour, quiet):
    settings = TelegramSettings(token=TOKEN, chat_id=1, reviewers=[1], quiet_hours=hours)
    assert settings.is_quiet(time(hour)) == quiet


def test_a_project_overrides_only_what_it_sets():
    own = {"~/code/app": {"branch": "docs"}}
    config = Config.model_validate({"signs": {"layout": "bullet"}, "project": own})
    signs = config.signs_for(Path.home() / "code" / "app")
    assert (signs.layout, signs.branch) == ("bullet", "docs")
    assert config.signs_for(Path.home() / "code" / "app2").branch == ""


def test_the_example_is_valid_as_it_is_and_with_every_line_switched_on(monkeypatch):
    monkeypatch.setenv("SIGNKEEPER_TELEGRAM_TOKEN", TOKEN)
    text = (Path(__file__).parents[3] / "config.example.toml").read_text()
    assert Config.model_validate(tomllib.loads(text)).telegram.cards_per_day == 5
    switched_on = "\n".join(line.removeprefix("#: ") for line in text.splitlines())
    assert Config.model_validate(tomllib.loads(switched_on)).api.port
