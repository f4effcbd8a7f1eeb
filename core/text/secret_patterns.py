"""What secrets look like.

To recognize another kind, add a row to PATTERNS. A pattern is tried only where one of its hints
begins, because finding a fixed string is far quicker than searching with a regular expression.
Every repeat must be bounded or possessive, so that no input can make matching slow.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

Match = re.Match[str]

# A value is quoted, or runs to the end of a word in a shell, a URL or a list. Its quotes may be
# escaped, as in JSON inside a command.
_VALUE = (
    r"""(?:(?P<quote>\\?["'])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,4000}+)"""
    r"""|(?P<secret>\[redacted\]|[^\s"'`&;|<>()\\]++(?:\([^\s"'`&;|()]*+\)?)?))"""
)
_KEY_KINDS = "api access secret private auth signing encryption master license account client app"
_KEY_KIND = "|".join(f"(?<={kind})|(?<={kind}[ _-])" for kind in _KEY_KINDS.split())
_NAME = (
    r"(?i)(?P<name>secret(?:_?key_?base)?|token|passw(?:or)?d|passphrase|credentials?"
    rf"|(?<=[_-])(?:pass|pwd|pat)|(?:{_KEY_KIND})key|(?-i:(?<![A-Za-z])KEY))"
)
_NAME_HINTS = ("secret", "token", "pass", "credential", "key", "pwd", "pat=")
_ASSIGNMENT = r"""(?:\\?["']\]?)?[ \t]{0,20}(?P<operator>:=|=>|=(?![=~])|:(?![:/=?+-]))"""
_GAP = r"(?P<gap>(?<!\w=)[ \t]{1,20})?+"  # after `NAME= ` comes a command, not a value
_WORD_START = r"(?<![A-Za-z0-9])"
_SAME_COMMAND = r"[^\n|;&]{0,200}?"
_PLACEHOLDER = (
    r"\$[{(]|\$[A-Za-z_][\w:]*(?:[/,}].*)?\Z|\$\d?\Z|%\w+%\Z|\{\{|<[\w -]+>\Z|[*.xX…]+\Z"
    r"|(?:~|\.\.?)/|/[a-z.]+/[\w./-]*\Z|[A-Z]:[/\\]|(?:process\.env|os\.environ|secrets)\b"
    r"|(?i:\[?redacted|(?:true|false|null|none|nil|undefined|yes|no)[,.}]?\Z)"
)
_WORD = r"[^\W\d]++(?:[.:'-][^\W\d]++)*+\W{0,3}|\W+|\d{1,3}\W?|[\w.]++\[.*"
_STATUS_WORD = r"(?i)(?:\w+ed|not|in|a|the|too|still|now|wrong|(?:in)?(?:correct|valid)|empty)\W?"
_TYPE_WORDS = ("str", "string", "bytes", "int", "required", "missing")


def _text_before(match: Match) -> str:
    return match.string[max(0, match.start() - 60) : match.start()].rpartition("\n")[2]


def _always(match: Match, value: str) -> bool:
    return True


def _is_literal(match: Match, value: str) -> bool:
    """False for a function call, a variable, a path or a placeholder such as <token>."""
    is_call = re.fullmatch(r"[\w.:]++\((?:.*[),])?", value)
    return not is_call and not re.match(_PLACEHOLDER, value)


def _looks_random(match: Match, value: str) -> bool:
    return not (value.islower() and re.fullmatch(r"\D+", value))


def _is_not_prose(match: Match, value: str) -> bool:
    if match["quote"]:
        return _is_literal(match, value) and not value.startswith((" ", ", ", ")"))
    is_word = len(value) < 4 or (len(value) < 24 and re.fullmatch(_WORD, value))
    return _is_literal(match, value) and not is_word


def _is_assigned_secret(match: Match, value: str) -> bool:
    """`token: expired` is prose and `token = self.token` code, but `TOKEN=abc` is a secret."""
    name, before = match["name"], _text_before(match)
    if match["operator"] == "=" and not match["gap"]:
        is_example = name == "KEY" and value.lower() in ("val", "value")
        return _is_literal(match, value) and not is_example
    ends_line = match.string[match.end() : match.end() + 1] in ("", "\r", "\n")
    if ends_line and value.isalnum() and re.fullmatch(r"[\s-]*+[\w.-]*+", before):
        return value.lower() not in (*_TYPE_WORDS, name.lower()) and _is_literal(match, value)
    return _is_not_prose(match, value)


def _follows_flag(match: Match, value: str) -> bool:
    flag = re.search(r"(?<![\w-])--(?!no-|with-|ask-)[a-z-]*+\Z", _text_before(match))
    return bool(flag) and _is_literal(match, value)


def _is_stated_secret(match: Match, value: str) -> bool:
    """True for "my password is hunter", but not for "my password is wrong"."""
    is_own_password = match["name"].lower().startswith("pass") and re.search(
        r"(?i)\b(?:my|our) (?:\w+ )?\Z", _text_before(match)
    )
    if is_own_password:
        return _is_literal(match, value) and not re.fullmatch(_STATUS_WORD, value)
    return _is_not_prose(match, value)


def _is_password_not_port(match: Match, value: str) -> bool:
    return _is_literal(match, value) and not value.isdigit()


class SecretPattern(NamedTuple):
    hints: tuple[str, ...]  # in lower case
    pattern: str  # captures the secret in a group named `secret` or `quoted`
    confirm: Callable[[Match, str], bool] = _always  # rules out harmless matches


def _token(hints: str, pattern: str) -> SecretPattern:
    return SecretPattern(tuple(hints.split()), rf"{_WORD_START}(?P<secret>{pattern})")


PATTERNS = (
    SecretPattern(
        ("-----begin",),
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
        r"(?:(?!-----)[\w\s+/=\\:,.-])*+(?:-----END [A-Z0-9 ]{0,50}-----)?)",
    ),
    _token("eyj", r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]++)?"),
    _token("gh npm_ hf_ gsk_", r"(?:gh[pousr]|npm|hf|gsk)_[A-Za-z0-9]{20,}+"),
    _token("github_pat_ glpat- pypi-ag", r"(?:github_pat_|glpat-|pypi-Ag)[\w-]{20,}+"),
    _token("akia asia aiza", r"A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}+"),
    _token("sk-", r"sk-(?:ant|proj)-[\w-]{16,}+|sk-(?:[a-z0-9]{1,10}-){0,3}\w{20}[\w-]*+"),
    _token("sk_ rk_live whsec_ xai-", r"(?:[sr]k_(?:live|test)_|whsec_|xai-)[A-Za-z0-9]{16,}+"),
    _token("xox xapp-", r"(?:xox[a-z]|xapp)-\d[\w-]{9,}+"),
    _token("ya29. sg.", r"ya29\.[\w.-]{20,}+|SG\.[\w-]{16,32}\.[\w-]{16,}+"),
    SecretPattern((":aa",), r"(?<=\d{5}):(?P<secret>AA[\w-]{20,}+)"),  # a Telegram bot token
    SecretPattern(
        ("://",),
        r"://(?:hooks\.(?:slack|zapier)\.com/\w{1,12}|discord(?:app)?\.com/api/webhooks"
        r"|[\w-]{1,60}\.webhook\.office\.com)/(?P<secret>[\w/@-]{10,}+)",
    ),
    SecretPattern(
        ("://",), r"""://[^\s/:"']{0,200}+:(?P<secret>[^\s/"']{1,300})@(?=[\w\[$])""", _is_literal
    ),
    SecretPattern(("://",), r"://(?P<secret>[A-Za-z0-9]{24,200}+)@"),
    SecretPattern(
        ("authorization",),
        r"""(?i)authorization\\?["']?[ \t]{0,9}[:=][ \t]{0,9}\\?["']?"""
        r"""(?:(?:bearer|basic|token|bot|apikey|digest) {1,9}|(?=[\w+/=]{16}|[a-z]{1,15}\d))"""
        r"""(?P<secret>[^\s"'`\\]++)""",
        _is_literal,
    ),
    SecretPattern(("bearer ",), r"(?i)bearer (?P<secret>[\w.~+/=-]{16,}+)", _looks_random),
    SecretPattern(
        ("cookie",),
        r"""(?i)cookie(?:\\?["']?: {0,9}| )\\?["']?"""
        r"""(?P<secret>[\w.-]{1,80}+=(?!\$)[^\n"'`\\]++)""",
    ),
    SecretPattern(_NAME_HINTS, _NAME + _ASSIGNMENT + _GAP + _VALUE, _is_assigned_secret),
    SecretPattern(_NAME_HINTS, rf"{_NAME} {{1,9}}(?![ -]){_VALUE}", _follows_flag),
    SecretPattern(
        _NAME_HINTS, rf"{_NAME}(?: for [\w.@-]{{1,40}})? (?:is|was):? `?{_VALUE}", _is_stated_secret
    ),
    SecretPattern(("secret",), rf"(?i)secret_access_key {_VALUE}", _is_not_prose),
    SecretPattern(("token",), rf"(?i)(?<=auth)token {_VALUE}", _is_not_prose),
    SecretPattern(
        ("curl ",),
        r"""curl(?:(?!curl)[^\n|;]|(?<=\\)\n){0,400}?\s(?:-[a-zA-Z]{0,3}u ?|--user[ =])["']?"""
        r"""[\w.@+${}-]{0,80}+:(?P<secret>[^\s"']++)""",
        _is_literal,
    ),
    SecretPattern(
        ("mysql", "mariadb"),
        rf"(?:mysql|mariadb){_SAME_COMMAND} -p(?![\d:]+\s){_VALUE}",
        _is_password_not_port,
    ),
    SecretPattern(("pass",), rf"(?<=ssh)pass -p ?{_VALUE}", _is_literal),
    SecretPattern((" login ",), rf" login(?= ){_SAME_COMMAND} -p {_VALUE}", _is_password_not_port),
    SecretPattern(("redis-cli",), rf"redis-cli{_SAME_COMMAND} -a {_VALUE}", _is_literal),
)
