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
    r"""(?:(?P<quote>\\?["'])(?P<quoted>(?>(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,4000}))"""
    r"""|(?P<secret>\[redacted\]|[^\s"'`&;|<>()\\]++(?:\([^\s"'`&;|()]*+\)?)?))"""
)
_KEY_KINDS = "api access secret private auth signing encryption master license account client app"
_KEY_KIND = "|".join(f"(?<={kind})|(?<={kind}[ _-])" for kind in _KEY_KINDS.split())
_NAME = (
    r"(?i)(?P<name>secret(?:_?key_?base)?|token|passw(?:or)?d|pass(?:phrase|code)|credentials?|creds"
    r"|(?<=[_-])(?:pass|pwd?|pat)|(?<![a-z])(?:pass|pw)(?==\D)"
    r"|(?-i:(?<=_)(?:PIN|AUTH)(?!=(?:[01]|on|off|disabled|enabled)\b)"
    r"|(?<!BY)(?<!COM)PASS(?==\D)|(?<=[A-Z])PWD?(?<!OLDPWD))"
    rf"|(?:{_KEY_KIND})key|(?-i:(?<![A-Za-z])KEY))"
)
_NAME_HINTS = ("secret", "token", "pass", "cred", "key", "pw", "pat=", "pin=", "auth=")
_PASSWORD = r"(?P<name>pass(?:word|phrase|code)|passwd|(?<![a-z])pwd?|(?<=api[ -])key)"
_FOREIGN_PASSWORD = "contraseña|senha|пароль|パスワード|密码|密碼|비밀번호"
# In a sentence, a value may be in backticks, and the punctuation after it is not part of it.
_SPOKEN = (
    r"""(?:(?P<quote>["'`])(?P<quoted>(?>(?:(?!(?P=quote)).){1,200}))(?P=quote)"""
    r"""|(?P<secret>[!#-&(-_a-~]{0,200}[!#-&*+/-9=@-_a-~-]))"""
)
_FOR_WHAT = r"(?: (?:for|of|to|on) (?:the |our |my )?[\w.@-]{1,40}(?: [\w.@-]{1,40})??)?"
_ASSIGNMENT = r"""(?:\\?["']\]?)?[ \t]{0,20}(?P<operator>:=|=>|=(?![=~])|:(?![:/=?+-]))"""
_GAP = r"(?>(?P<gap>(?<!\w=)[ \t]{1,20})?)"  # after `NAME= ` comes a command, not a value
_WORD_START = r"(?<![A-Za-z0-9])"
_SAME_COMMAND = r"[^\n|;&]{0,200}?"
_PLACEHOLDER = (
    r"\$[{(]|\$[A-Za-z_][\w:]*(?:[/,}].*)?\Z|\$\d?\Z|%\w+%\Z|\{\{|<[\w -]+>\Z|[*.xX…]+\Z"
    r"|(?:~|\.\.?)/|/[a-z.]+/[\w./-]*\Z|[A-Z]:[/\\]|(?:process\.env|os\.environ|secrets)\b"
    r"|(?:[A-Z]+_)*(?:TOKEN|PASSWORD|SECRET|KEY)\Z"
    r"|(?i:\[?redacted|(?:true|false|null|none|nil|undefined|yes|no)[,.}]?\Z)"
)
_WORD = r"[^\W\d]++(?>(?:[.:'-][^\W\d]++)*)\W{0,3}|\W+|\d{1,3}\W?|[\w.]++\[.*"
# The words that follow "password" or "password is" in a sentence that gives none.
_ORDINARY_WORD = re.compile(
    r"(?i)(?:[a-z-]+(?:ed|ing|ly|able|tions?|ments?|less|ity|ive)|[a-z]{1,3}|(?:in)?(?:correct|valid)"
    r"|still|wrong|empty|blank|optional|weak|strong|short|long|right|fine|good|safe|secure|secret"
    r"|same|different|unknown|unset|null|present|absent|sent|kept|given|shown|hidden|lost|here|there"
    r"|from|with|without|when|that|this|which|what|only|also|just|never|always|instead|before|after"
    r"|then|into|over|unless|must|should|will|would|does|have|were|again|below|above|rather|auth"
    r"|(?:manager|field|input|hash|reset|prompt|login|file|store|form|rule|check|change|grant|flow"
    r"|length|strength|policy|policie|recovery|mode|type|value|variable|flag|parameter|argument|page"
    r"|screen|dialog|entry|string|number|boolean|error|match|helper|vault|storage|support|method|access)e?s?)\W?"
)
_TYPE_WORDS = ("str", "string", "bytes", "int", "required", "missing")


def _text_before(match: Match) -> str:
    return match.string[max(0, match.start() - 60) : match.start()].rpartition("\n")[2]


def _command_before(match: Match) -> str:
    line = match.string[max(0, match.start() - 300) : match.start()].replace("\\\n", " ")
    return re.split(r"[\n|;]|&&", line)[-1]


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


def _is_no_ordinary_word(match: Match, value: str) -> bool:
    is_name = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|[\W_]+|\d{1,3}|[-(\[{<].*|\w+\.[a-z.]+", value)
    return _is_literal(match, value) and not is_name and not _ORDINARY_WORD.fullmatch(value)


def _is_unlike_a_word(match: Match, value: str) -> bool:
    """True for "hunter2", and false for "count", "v2" or "auth.ts:12"."""
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|\w[!@#$%^*]\w", value)
    is_place = re.search(
        r"\.[a-z]{1,4}\b|[/=(]|^(?:sha|base|utf|ed|erc|bcrypt|argon|\d+-)", value.lower()
    )
    return len(value) >= 6 and bool(is_mixed) and not is_place and _is_literal(match, value)


def _is_stated_secret(match: Match, value: str) -> bool:
    """True for "the password is hunter", but not for "the password is wrong"."""
    is_password = match["name"].lower().startswith(("pass", "pw"))
    is_own = re.search(r"(?i)\b(?:my|our) (?:\w+ )?\Z", _text_before(match))
    if is_password and (is_own or _ends_clause(match)):
        return _is_no_ordinary_word(match, value)
    return _is_not_prose(match, value) and (
        match["quote"] != "`" or _is_unlike_a_word(match, value)
    )


def _is_given_password(match: Match, value: str) -> bool:
    """True for "use password hunter for staging", but not for "use a password manager"."""
    verb = r"(?i)\b(?:use|using|with|try|enter|type|and|set)(?: (?:the|this|my|our)(?: \w+)?)?"
    verb += r"(?: api)?[ -]\Z"
    before = _text_before(match)
    is_labelled = match.string[match.end("name")] == ":" or re.search(
        r"user(?:name)? \S+ \Z", before
    )
    is_given = (re.search(verb, before) or is_labelled) and _ends_clause(match)
    return _is_no_ordinary_word(match, value) if is_given else _is_unlike_a_word(match, value)


def _ends_clause(match: Match) -> bool:
    after = match.string[match.end() : match.end() + 12]
    return bool(
        re.match(r"[.,;!)]*(?:\n|\Z)|[.,;!)]+ | (?:for|on|when|to|and|in|if|at|from|with) ", after)
    )


def _is_quoted_secret(match: Match, value: str) -> bool:
    """True for "invalid token 'abc123'", but not for a parser's "unexpected token 'else'"."""
    before, after = _text_before(match).lower(), match.string[match.end() : match.end() + 30]
    if re.search(r"(?:expected|near|unknown|unrecognized|illegal|parse|syntax|[_-]$)", before):
        return False
    is_refused = re.search(
        r"(?:invalid|bad|wrong|incorrect|expired|revoked|rejected) (?:\w+ )?$", before
    )
    is_refused = is_refused or re.match(
        r" (?:is |was |has )?(?:invalid|expired|rejected|revoked|not valid)", after
    )
    if is_refused and match["quote"]:
        return len(value) >= 4 and bool(re.search(r"\w", value)) and _is_literal(match, value)
    if is_refused and ":" in match[0] and not after.partition("\n")[0].strip():
        return _is_no_ordinary_word(match, value)
    return _is_unlike_a_word(match, value)


def _is_password_after_user(match: Match, value: str) -> bool:
    """`-p` is more often a port, a path or a project. After a user's name it is a password."""
    command = _command_before(match)
    has_user = re.search(r"(?:^| )(?:-u|-U|--user(?:name)?)[ =][A-Za-z][\w.@-]*(?: |$)", command)
    takes_none = re.search(
        r"\b(?:docker|podman|mysql\w*|journalctl|systemd-run|ps|sudo)\b", command
    )
    is_port_or_flag = re.fullmatch(r"[\d:.]+(?:/\w+)?|-.*", value)
    return bool(has_user) and not (takes_none or is_port_or_flag) and _is_literal(match, value)


def _is_password_not_port(match: Match, value: str) -> bool:
    return _is_literal(match, value) and not value.isdigit()


class SecretPattern(NamedTuple):
    hints: tuple[str, ...]  # in lower case
    pattern: str  # captures the secret in a group named `secret` or `quoted`
    confirm: Callable[[Match, str], bool] = _always  # rules out harmless matches


def _option(programs: str, flag: str) -> SecretPattern:
    """The short flag with which these programs take a password."""

    def confirm(match: Match, value: str) -> bool:
        is_theirs = re.search(rf"{_WORD_START}(?:{programs})\b", _command_before(match))
        return bool(is_theirs) and _is_literal(match, value) and not value.startswith("-")

    return SecretPattern((f" {flag.lower()}",), rf" {flag} ?{_VALUE}", confirm)


def _token(hints: str, pattern: str) -> SecretPattern:
    return SecretPattern(tuple(hints.split()), rf"{_WORD_START}(?P<secret>{pattern})")


PATTERNS = (
    SecretPattern(
        ("-----begin",),
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
        r"(?>(?:[\w\s+/=\\:,.]++|(?!-----)-)*)(?:-----END [A-Z0-9 ]{0,50}-----)?)",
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
        _NAME_HINTS, rf"{_NAME}{_FOR_WHAT} (?:is|was|are):? {_SPOKEN}", _is_stated_secret
    ),
    SecretPattern(
        ("pass", "pw", "key"), rf"(?i){_PASSWORD}:? (?:to )?{_SPOKEN}", _is_given_password
    ),
    SecretPattern(
        ("use ", "using "),
        rf"(?i)us(?:e|ing) {_SPOKEN} (?:as|for) (?:the |my |our |your )?(?:\w+ ){{0,2}}"
        r"pass(?:word|phrase|code)\b(?! (?:hash|manager|field|reset|stor))",
        _is_no_ordinary_word,
    ),
    SecretPattern(_NAME_HINTS, rf"{_NAME}(?: provided:| given:|:)? {_SPOKEN}", _is_quoted_secret),
    SecretPattern(
        ("cred", "login", "log in"),
        rf"(?i)(?:creds|credentials|log ?in){_FOR_WHAT}(?: (?:are|is|with|as|using)|:)? "
        r"[`\"']?[a-z][\w.@+-]{0,60}+(?::(?!//)| / )(?P<secret>[^\s\"'`]{2,200}[^\s\"'`.,;)])",
        _is_no_ordinary_word,
    ),
    SecretPattern(
        ("pass", *_FOREIGN_PASSWORD.split("|")),
        rf"(?i)(?:passwort|passe|{_FOREIGN_PASSWORD})(?: (?:ist|lautet|es|est|é))?"
        rf"[ :：=はが是为는은—-]{{1,3}}{_SPOKEN}",
        _is_unlike_a_word,
    ),
    SecretPattern(
        ("identified by", "pass"),
        r"(?:(?i:identified by)|PASSWORD) '(?P<secret>[^'\n]{1,200}+)'",
        _is_literal,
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
    SecretPattern((" -p",), rf" -[pP] {_VALUE}", _is_password_after_user),
    SecretPattern(
        ("--auth",), r"""--auth[ =]["']?[\w.@-]{1,80}+:(?P<secret>[^\s"'`]++)""", _is_literal
    ),
    _option("redis-cli", "-a"),
    _option("mongo(?:sh|dump|restore|import|export|stat)?|cqlsh|7za?", "-p"),
    _option("sqlcmd|bcp|mosquitto_[ps]ub|zip|unzip", "-P"),
    _option("ldap(?:search|add|modify|delete|whoami)", "-w"),
    SecretPattern(
        ("pass",),
        r"(?:(?:(?<=-store)|(?<=-key))pass "
        rf"|(?:(?<=-passin )|(?<=-passout )|(?<=-pass ))pass:){_VALUE}",
        _is_literal,
    ),
    SecretPattern(
        ("echo ",),
        rf"echo (?:-n )?{_VALUE}[\"']? ?\| ?(?:sudo -S|{_SAME_COMMAND}--password-stdin)",
        _is_literal,
    ),
)
