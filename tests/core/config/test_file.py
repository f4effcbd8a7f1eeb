import pytest

from signkeeper.core.config.file import load_config
from signkeeper.core.config.locations import config_file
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
