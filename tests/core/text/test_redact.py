import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Struct

from signkeeper.core.text.redact import redact, redact_record

# Put together here, so that the repository holds nothing that looks like a real secret.
BODY = "a1B2c3D4" * 5
PREFIXES = "ghp_ github_pat_ glpat- sk- sk-ant-api03- sk_live_ whsec_ xoxb-1 npm_ hf_ AIza ya29."
TOKENS = [
    *(prefix + BODY for prefix in PREFIXES.split()),
    "AK" + "IA" + BODY[:16].upper(),
    f"ey{'J'}{BODY}.{BODY}.{BODY}",
    f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{BODY}\n{BODY}==\n-----END RSA {'PRIVATE'} KEY-----",
]
PLACES = [
    "psql postgres://app:§@db/main",
    "redis://:§@cache",
    "curl -H 'Authorization: Bearer §' host",
    '{"Authorization": "Basic §"}',
    "curl -s \\\n  -u admin:§ host",
    "DB_PASSWORD=§ make",
    "export API_KEY='§'",
    "PGPASSWORD=§; psql",
    "STRIPE_KEY=§",
    "DB_PASS=§",
    "host/x?access_token=§&page=2",
    "tool --password § --verbose",
    "tool --api-key=§",
    'tool --client-secret "§"',
    "mysql -u root -p§ shop",
    "sshpass -p § ssh host",
    "docker login -u me -p §",
    '{"password": "§", "user": "me"}',
    'curl -d "{\\"apiKey\\":\\"§\\"}"',
    "db:\n  password: §\n  port: 1",
    "secret_key = '§'",
    "curl -H 'X-Api-Key: §'",
    "my password is § so use it",
    "İİİ the API key is §",
    "aws configure set aws_secret_access_key §",
    "the staging password § works",
    "the token for the staging server is §.",
    "Das Passwort ist §.",
    "パスワードは§です",
    "login: admin / §",
    "Incorrect API key provided: §.",
    "token '§' was sent",
]


# Here even a plain word is a secret.
PLAIN_PLACES = [
    "always use password § for staging",
    "log in as admin with the password `§`.",
    "the password for staging is §",
    "log in with admin:§, remember that",
    "SSHPASS=§ sshpass -e ssh host",
    "DB_PW=§ make",
    "use api key § with the staging db",
    "username admin password §",
    "staging password: § for now",
    "user=admin pass=§",
    "http --auth admin:§ host",
    "invalid token: §",
    "DBPW=§ PGPASS=§ REDISCLI_AUTH=§ CARD_PIN=§ make",
    "tool --pw §",
    "mongosh -p §",
    "mongodump --host db -p '§'",
    "sqlcmd -S db -P §",
    "redis-cli -h cache -a § ping",
    "ldapsearch -x -w §",
    "tool -u admin -p §",
    "keytool -list -storepass §",
    "openssl rsa -passin pass:§",
    "echo § | sudo -S make install",
    "echo '§' | docker login --password-stdin",
    "CREATE USER app IDENTIFIED BY '§'",
    "error: invalid token '§'",
    'password "§" was rejected',
]


@pytest.mark.parametrize("secret", ["swordfish", "Tr0ub4dor!x"])
@pytest.mark.parametrize("place", PLAIN_PLACES)
def test_a_plain_word_is_a_secret_where_only_a_secret_goes(place, secret):
    hidden = place.replace("§", "[redacted]")
    assert redact(place.replace("§", secret)) == hidden == redact(hidden)


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:7])
def test_a_token_is_known_by_its_shape(token):
    assert redact(f"failed with ({token}) again") == "failed with ([redacted]) again"


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_is_known_by_its_context(place):
    hidden = place.replace("§", "[redacted]")
    assert redact(place.replace("§", "hunter2")) == hidden == redact(hidden)


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("api.telegram.org/bot123456789:§/getMe", "AA" + BODY),
        ("https://hooks.slack.com/services/§", f"T0/B0/{BODY}"),
        ("https://§@host/repo.git", BODY),
        ("-H 'Cookie: §' host", f"sid={BODY}; theme=dark"),
        ("postgres://app:§@db", "p@ss"),
        ("https://me@example.org:§@host", "hunter2"),
        ('PASSWORD="§" make', 'two \\" words'),
        ("PASSWORD=§", "swordfish"),
        ("PASSWORD=§ make", "ab(cd9"),
        ("my password is §", "swordfish"),
        ("clipped: §", f"-----BEGIN {'PRIVATE'} KEY-----\n{BODY}"),
    ],
    ids=range(11),
)
def test_the_whole_secret_goes(place, secret):
    assert redact(place.replace("§", secret)) == place.replace("§", "[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "git clone git@host:team/app.git && mkdir -p a/b && ssh -p 22 host",
        "curl http://localhost:3000/@scope/pkg",
        "docker run -u 1000:1000 -p 3306:3306 mysql",
        'TOKEN=$TOKEN API_KEY="${API_KEY:-}" GH_TOKEN=$(gh auth token) make',
        "GITHUB_TOKEN= gh pr list",
        "-H 'Authorization: Bearer $TOKEN' https://me:$PASSWORD@host",
        "login --password-stdin --token-file a.txt --no-password db --api-key <key>",
        "SSH_KEY=~/.ssh/id GOOGLE_CREDENTIALS=./key.json USE_TOKEN=true",
        "max_tokens=4096 sorted(rows, key=len) token = get_token() MONKEY=1 PWD=/app",
        "Unexpected token: expected a name; the password is required",
        "password: str",
        "Pass `--token TOKEN`, and set SKIP_AUTH=1; use API key auth for tests",
        "login(user: string, password: string); invalid token: expired",
        "unexpected token '}', Unexpected token 'export', near unexpected token `done'",
        "the token count is 4096; the token budget is small",
        "use password authentication for staging, or use a password manager.",
        "the password is hashed. The password is in the vault. Set the password to null.",
        "use the password from 1Password, with password reset on",
        "docker run -u app -p 80:80 web; psql -U app -p 5432; cargo test -p core",
        "mkdir -p dir && unzip -p a.zip && ls -a src && grep -w word",
        "PWD=$OLDPWD OLDPWD=src PASS=0 BYPASS=cache COMPASS=north",
        "Bad credentials (https://api.github.com/graphql)",
        "login: failed; see login at localhost:3000; fix login src/a.ts:12",
        "--- PASS: TestTokens (0.01s)",
        "src/auth/token:12: token.go:12:3: undefined",
        "toolu_01A1b2C3d4E5f6G7h8J9k0L1 call_a1B2c3D4e5F6g7H8i9J0k1L2",
        "task-runner-with-a-very-long-name sk-learn-is-a-library-for-python",
        "commit 0123456789abcdef0123456789abcdef01234567",
        "tabs\tand\r\nlines, café 日本語 😀",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_what_cannot_be_stored_is_replaced():
    assert redact("a\udcb2 b\0 \x1b[31mc\x07") == "a\ufffd b\ufffd c\ufffd"


PIECES = [*"=: \n\"'@/\\$(-", "token", "KEY", "--password", "://", "my password is ", "Bearer "]


@given(st.lists(st.sampled_from([*PIECES, "hunter2", "\udcb2", "[redacted]", *TOKENS[:2]])))
def test_redacting_twice_changes_nothing(pieces):
    once = redact("".join(pieces))
    assert redact(once) == once


class Inner(Struct, frozen=True):
    text: str


class Outer(Struct, frozen=True):
    ref: str
    words: tuple[str, ...] = ()
    table: dict[str, object] = {}
    inner: tuple[Inner, ...] = ()


def test_a_record_is_redacted_at_every_depth_but_keeps_its_ids():
    def record(secret, token):
        table = {"password": secret, "list": [token], "count": 3, "user": "me"}
        return Outer(TOKENS[0], ("db", "--password", secret, "--name", "x"), table, (Inner(token),))

    assert redact_record(record("hunter2", TOKENS[0])) == record("[redacted]", "[redacted]")


def test_a_secret_that_touches_another_goes_too():
    assert redact(f"{TOKENS[0]}--password hunter2") == "[redacted]--password [redacted]"


def test_a_clean_record_is_not_copied():
    record = Outer("r", ("make", "--token", "$TOKEN"), {"a": "b"}, (Inner("c"),))
    assert redact_record(record) is record
