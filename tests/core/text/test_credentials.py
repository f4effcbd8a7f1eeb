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


@pytest.mark.parametrize(
    ("steps", "secret"),
    [
        ([said("From now on use marmalade as the password for the test db.")], "marmalade"),
        ([said("Always log in to staging as qa with Tulip88x.")], "Tulip88x"),
        ([said("Heron3moss is the root password")], "Heron3moss"),
        ([said("password for the staging database on the old box is Finch8nest")], "Finch8nest"),
        ([said("crabapple", answers="What is the password?"), ran("db crabapple")], "crabapple"),
        ([ran("safe open", "vault is locked", code=1), ran("safe open --with sloth")], "sloth"),
        ([ran("make seed", "W is not set", code=1), ran("W=Raven19z make seed")], "Raven19z"),
    ],
)
def test_a_password_is_known_by_what_is_said_of_it_or_by_its_form(steps, secret):
    assert secret not in kept(*steps)


@pytest.mark.parametrize(
    ("steps", "word"),
    [
        ([said("Log in with OAuth2 or Web3Auth."), *[ran("ls", "Web3Auth")] * 4], "Web3Auth"),
        ([said("continue", answers="What is the password?")], "continue"),
        ([said("Use bcrypt for the password hash.")], "bcrypt"),
        ([ran("make", "no compiler", code=1), ran("CC=gcc12 make")], "gcc12"),
    ],
)
def test_a_name_is_no_password(steps, word):
    assert word in kept(*steps)
