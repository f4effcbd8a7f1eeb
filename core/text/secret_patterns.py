"""What secrets look like.

A form is tried only where one of its hints begins, since finding a literal is far quicker than
searching with a pattern. Every repeat is bounded or possessive, so that time stays linear.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

Found = re.Match[str]

# Quoted, or up to whatever ends a word in a shell, a URL or a list. A backslash may precede a
# quote, as in JSON inside a command.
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
_NAMES = ("secret", "token", "pass", "credential", "key", "pwd", "pat=")
_SIGN = r"""(?:\\?["']\]?)?[ \t]{0,20}(?P<sign>:=|=>|=(?![=~])|:(?![:/=?+-]))"""
_GAP = r"(?P<gap>(?<!\w=)[ \t]{1,20})?+"  # after `NAME= ` comes a command, not a value
_START = r"(?<![A-Za-z0-9])"
_LATER = r"[^\n|;&]{0,200}?"  # in the same command
_PLACEHOLDER = (
    r"\$[{(]|\$[A-Za-z_][\w:]*(?:[/,}].*)?\Z|\$\d?\Z|%\w+%\Z|\{\{|<[\w -]+>\Z|[*.xX…]+\Z"
    r"|(?:~|\.\.?)/|/[a-z.]+/[\w./-]*\Z|[A-Z]:[/\\]|(?:process\.env|os\.environ|secrets)\b"
    r"|(?i:\[?redacted|(?:true|false|null|none|nil|undefined|yes|no)[,.}]?\Z)"
)
_WORD = r"[^\W\d]++(?:[.:'-][^\W\d]++)*+\W{0,3}|\W+|\d{1,3}\W?|[\w.]++\[.*"
_STATES = r"(?i)(?:\w+ed|not|in|a|the|too|still|now|wrong|(?:in)?(?:correct|valid)|empty)\W?"
_TYPES = ("str", "string", "bytes", "int", "required", "missing")


def _before(found: Found) -> str:
    return found.string[max(0, found.start() - 60) : found.start()].rpartition("\n")[2]


def _always(found: Found, value: str) -> bool:
    return True


def _is_value(found: Found, value: str) -> bool:
    """It is no call, variable, path or blank to fill in."""
    is_call = re.fullmatch(r"[\w.:]++\((?:.*[),])?", value)
    return not is_call and not re.match(_PLACEHOLDER, value)


def _is_random(found: Found, value: str) -> bool:
    return not (value.islower() and re.fullmatch(r"\D+", value))


def _is_no_word(found: Found, value: str) -> bool:
    if found["quote"]:
        return _is_value(found, value) and not value.startswith((" ", ", ", ")"))
    is_word = len(value) < 4 or (len(value) < 24 and re.fullmatch(_WORD, value))
    return _is_value(found, value) and not is_word


def _is_setting(found: Found, value: str) -> bool:
    """`token: expired` is prose and `token = self.token` code, but `TOKEN=abc` is a secret."""
    name, before = found["name"], _before(found)
    if found["sign"] == "=" and not found["gap"]:
        is_example = name == "KEY" and value.lower() in ("val", "value")
        return _is_value(found, value) and not is_example
    ends_line = found.string[found.end() : found.end() + 1] in ("", "\r", "\n")
    if ends_line and value.isalnum() and re.fullmatch(r"[\s-]*+[\w.-]*+", before):
        return value.lower() not in (*_TYPES, name.lower()) and _is_value(found, value)
    return _is_no_word(found, value)


def _follows_flag(found: Found, value: str) -> bool:
    flag = re.search(r"(?<![\w-])--(?!no-|with-|ask-)[a-z-]*+\Z", _before(found))
    return bool(flag) and _is_value(found, value)


def _is_told(found: Found, value: str) -> bool:
    is_own = found["name"].lower().startswith("pass") and re.search(
        r"(?i)\b(?:my|our) (?:\w+ )?\Z", _before(found)
    )
    if is_own:
        return _is_value(found, value) and not re.fullmatch(_STATES, value)
    return _is_no_word(found, value)


def _is_login(found: Found, value: str) -> bool:
    return _is_value(found, value) and not value.isdigit()


class Form(NamedTuple):
    hints: tuple[str, ...]  # in lower case
    pattern: str  # its group `secret`, or else `quoted`, is the secret
    confirm: Callable[[Found, str], bool] = _always


def _token(hints: str, pattern: str) -> Form:
    return Form(tuple(hints.split()), rf"{_START}(?P<secret>{pattern})")


FORMS = (
    Form(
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
    Form((":aa",), r"(?<=\d{5}):(?P<secret>AA[\w-]{20,}+)"),  # a Telegram bot's
    Form(
        ("://",),
        r"://(?:hooks\.(?:slack|zapier)\.com/\w{1,12}|discord(?:app)?\.com/api/webhooks"
        r"|[\w-]{1,60}\.webhook\.office\.com)/(?P<secret>[\w/@-]{10,}+)",
    ),
    Form(("://",), r"""://[^\s/:"']{0,200}+:(?P<secret>[^\s/"']{1,300})@(?=[\w\[$])""", _is_value),
    Form(("://",), r"://(?P<secret>[A-Za-z0-9]{24,200}+)@"),
    Form(
        ("authorization",),
        r"""(?i)authorization\\?["']?[ \t]{0,9}[:=][ \t]{0,9}\\?["']?"""
        r"""(?:(?:bearer|basic|token|bot|apikey|digest) {1,9}|(?=[\w+/=]{16}|[a-z]{1,15}\d))"""
        r"""(?P<secret>[^\s"'`\\]++)""",
        _is_value,
    ),
    Form(("bearer ",), r"(?i)bearer (?P<secret>[\w.~+/=-]{16,}+)", _is_random),
    Form(
        ("cookie",),
        r"""(?i)cookie(?:\\?["']?: {0,9}| )\\?["']?"""
        r"""(?P<secret>[\w.-]{1,80}+=(?!\$)[^\n"'`\\]++)""",
    ),
    Form(_NAMES, _NAME + _SIGN + _GAP + _VALUE, _is_setting),
    Form(_NAMES, rf"{_NAME} {{1,9}}(?![ -]){_VALUE}", _follows_flag),
    Form(_NAMES, rf"{_NAME}(?: for [\w.@-]{{1,40}})? (?:is|was):? `?{_VALUE}", _is_told),
    Form(("secret",), rf"(?i)secret_access_key {_VALUE}", _is_no_word),
    Form(("token",), rf"(?i)(?<=auth)token {_VALUE}", _is_no_word),
    Form(
        ("curl ",),
        r"""curl(?:(?!curl)[^\n|;]|(?<=\\)\n){0,400}?\s(?:-[a-zA-Z]{0,3}u ?|--user[ =])["']?"""
        r"""[\w.@+${}-]{0,80}+:(?P<secret>[^\s"']++)""",
        _is_value,
    ),
    Form(("mysql", "mariadb"), rf"(?:mysql|mariadb){_LATER} -p(?![\d:]+\s){_VALUE}", _is_login),
    Form(("pass",), rf"(?<=ssh)pass -p ?{_VALUE}", _is_value),
    Form((" login ",), rf" login(?= ){_LATER} -p {_VALUE}", _is_login),
    Form(("redis-cli",), rf"redis-cli{_LATER} -a {_VALUE}", _is_value),
)
