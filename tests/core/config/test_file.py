import tomllib
from datetime import time
from pathlib import Path

import pytest

from signkeeper.core.config.file import load_config
from signkeeper.core.config.locations import config_file
from signkeeper.core.config.schema import Config, Telegram
from signkeeper.core.domain.errors import UserError
from tests.support.telegram import TOKEN

GOOD = f'[telegram]\ntoken = "{TOKEN}"\nchat_id = 1\nreviewers = [1]\n'


@pytest.mark.parametrize(
    ("text", "key", "cure"),
    [
        (GOOD + "cards_per_dya = 3", "telegram.cards_per_dya", "Rename it to `cards_per_day`"),
        (GOOD.replace("[telegram]", "[Telegram]"), "Telegram", "Rename it to `telegram`"),
        (GOOD.replace("token", "tokne"), "telegram.tokne", "Rename it to `token`"),
        ("[signs]\ncolour = 1", "signs.colour", "Use one of layout"),
        ("[project.app]\nbrnach = 'a'", "project.app.brnach", "Rename it to `branch`"),
        (GOOD.replace("= 1\n", '= "1"\n'), "telegram.chat_id", "a whole number"),
        (GOOD.replace("[1]", "1"), "telegram.reviewers", "a list"),
        (GOOD.replace("[1]", "[]"), "telegram.reviewers", "List your user id"),
        (GOOD.replace("reviewers = [1]", ""), "telegram.reviewers", "signkeeper init"),
        (GOOD.replace(f'token = "{TOKEN}"', ""), "telegram.token", "SIGNKEEPER_TELEGRAM_TOKEN"),
        (GOOD.replace(TOKEN, TOKEN + " x"), "telegram.token", "@BotFather"),
        (GOOD.replace(f'"{TOKEN}"', TOKEN), "line 2", "quotes"),
        (GOOD + 'quiet_hours = "night"', "telegram.quiet_hours", "22:00-08:00"),
        (GOOD + 'api_url = "localhost"', "telegram.api_url", "http://"),
        ("[schedule]\nscan_seconds = 0", "schedule.scan_seconds", "greater than"),
        ("[api]\nport = 8377", "api", "Add token"),
        ("[model]\nname = 'x'", "model", "either url"),
        ("[signs]\ncommit_message = '{nope}'", "signs.commit_message", "{title}"),
        ("[[rules]]\nname = 'a'\nerror = '('\nfix = 'b'", "rules[1].error", "Correct it"),
        ("a = " + "[" * 5000, "nest", "list"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_cure_and_never_the_token(text, key, cure):
    config_file().write_text(text)
    with pytest.raises(UserError) as raised:
        load_config()
    message = str(raised.value)
    assert all(part in message for part in (str(config_file()), key, cure)), message
    assert TOKEN[10:] not in message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_reads_the_same_as_windows_saves_it(encoding):
    config_file().write_bytes(f"\n# é\n{GOOD}\n".replace("\n", "\r\n").encode(encoding))
    config = load_config()
    assert config.telegram.token == TOKEN
    assert TOKEN not in repr(config)


def test_the_variable_gives_the_token(monkeypatch):
    monkeypatch.setenv("SIGNKEEPER_TELEGRAM_TOKEN", "1:other")
    config_file().write_text("[telegram]\nchat_id = 1\nreviewers = [1]\n")
    assert load_config().telegram.token == "1:other"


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
    settings = Telegram(token=TOKEN, chat_id=1, reviewers=[1], quiet_hours=hours)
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
