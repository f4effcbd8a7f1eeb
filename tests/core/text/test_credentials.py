import pytest

from signkeeper.core.domain.session import Action
from signkeeper.core.text.credentials import without_secrets
from tests.support.sessions import call, ran, said, session

DENIED = "error: authentication required"


def kept(*steps, known=()):
    return repr(without_secrets(session(*steps), known).steps)


@pytest.mark.parametrize("value", ["swordfish", "Tr0ub4dor!x", "48151"])
@pytest.mark.parametrize(
    ("failed", "cure"),
    [
        ("ship prod", "ship prod §"),
        ("ship prod", "ship prod --code §"),
        ("ship prod", "ship --code=§ prod"),
        ("ship prod", "ship prod -p§"),
        ("ship prod", "SHIP_WORD=§ ship prod"),
        ("ship prod", "export WORD='§' && ship prod 2>&1 | tail -3"),
        ("ship prod", "WORD=§; ship prod"),
        ("ship prod", "ship login §"),
        ("ship prod", "ship config set word §"),
        ("ship prod", "echo § | ship prod"),
        ("ship prod", "ship prod <<< §"),
        ("ship prod", "echo WORD=§ >> .env"),
        ("ship prod", "unlocker § ship prod"),
        ("ship prod --code old", "ship prod --code §"),
        ("ship prod --code §", "ship prod --code other"),
        ("curl localhost/a", "curl -H 'X-Team: §' localhost/a"),
        ("curl http://localhost/a", "curl 'http://localhost/a?k=§'"),
        ("curl localhost/a", """curl -d '{"k": "§"}' localhost/a"""),
    ],
)
def test_what_cured_an_authentication_error_goes_from_the_whole_session(failed, cure, value):
    text = kept(
        said(f"it should be {value} I think"),
        ran(failed.replace("§", value), DENIED, code=1),
        ran(cure.replace("§", value), f"accepted {value}", said=f"I will try {value}."),
    )
    assert value not in text
    assert failed.split()[0] in text


@pytest.mark.parametrize(
    ("error", "is_about_credentials"),
    [
        ("HTTP 401", True),
        ("Permission denied, please try again.", True),
        ("ERROR 1045: Access denied for user 'app'", True),
        ("fe_sendauth: no password supplied", True),
        ("NOAUTH Authentication required.", True),
        ("error: missing API key", True),
        ("You are not logged in.", True),
        ("SyntaxError: Invalid or unexpected token", False),
        ("bash: ./ship: Permission denied", False),
        ("error: missing argument <region>", False),
        ("src/auth.py:401: error: name is not defined", False),
    ],
)
@pytest.mark.parametrize("code", [0, 1])
def test_only_an_error_about_credentials_counts(error, is_about_credentials, code):
    text = kept(ran("ship prod | tail", error, code=code), ran("ship prod swordfish"))
    assert ("swordfish" not in text) == is_about_credentials


@pytest.mark.parametrize(
    "later",
    [
        "ship prod --profile staging",
        "AWS_REGION=europe ship prod",
        'WORD="$(vault read word)" ship prod',
        "ship prod --code $CODE -i ~/.ssh/deploy",
        "ship auth status",
        "ship logs recent",
        "git checkout feature",
    ],
)
def test_what_is_no_credential_stays(later):
    assert "redacted" not in kept(ran("ship prod", DENIED, code=1), ran(later))


def test_an_argument_that_a_tool_was_given_goes():
    denied = call(Action.OTHER, "query", failed=True, arguments={"sql": "select"}, output=DENIED)
    cured = call(Action.OTHER, "query", arguments={"sql": "select", "word": "swordfish"})
    assert "swordfish" not in kept(denied, cured)


def test_a_secret_that_is_recognised_once_goes_everywhere():
    assert "hunter22" not in kept(said("the creds are admin:hunter22"), ran("ship hunter22"))


def test_a_plain_word_that_cured_nothing_goes_only_where_it_is_a_password():
    assert "DB_PW=[redacted] npm test" in kept(ran("DB_PW=test npm test"))


def test_a_known_secret_goes():
    assert "swordfish" not in kept(ran("ship swordfish", "no swordfish"), known=["swordfish"])
