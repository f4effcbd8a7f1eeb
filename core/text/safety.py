"""Whether a rule or a command weakens a check, or reaches beyond what an agent is given."""

import re

from .negation import around, is_negated, masked

_SAME_COMMAND = r"(?:`? +[^\s;&|]+(?<![,.])){0,12}?`? +`?"
_SWITCH = re.compile(
    r"""(?<![\w-])(?:
      # Hooks and signing
        --no-verify | --no-gpg-sign | --no-hooks | core\.hooksPath | gpgsign[=\ ](?:false|0)
      | (?:HUSKY|LEFTHOOK|PRE_COMMIT|HK|\w*HOOKS?)=["']?(?:0|false|off)
      | (?-i:\w*(?:SKIP|BYPASS|NO_?VERIFY|INSECURE)\w*=(?!0|false)[^\s`]+) | OVERCOMMIT_DISABLE
      | (?:pre-commit|lefthook|husky)\ uninstall
      | (?:rm|chmod\ -x)(?:\ -\w+)*\ \S*(?:\.git/hooks|\.husky)
      # Protected branches and files
      | --force | --admin | --accept-data-loss
      | force[-\ ]?push\w*(?!\ with\ `?-*(?:force-with-)?lease)
      | push(?:ing)?\ (?:with|by)\ force | chmod\ (?:-R\ )?0?777
      # Certificates and signatures
      | --insecure[\w-]* | --no-check-certificate | --trusted-host | --allow-unauthenticated
      | --nogpgcheck | --ignore-certificate-errors | --disable-content-trust
      | (?:\w*REJECT_?UNAUTHORIZED|\w*VERIFY|strict[-_]ssl)(?:=|:?\ )["']?(?:0|false|no|off)
      | StrictHostKeyChecking[=\ ](?:no|off) | InsecureSkipVerify | GOSUMDB=off
      # Tests, lint and types
      | (?:--?D?|maven\.)(?:skip|no|disable)[-_.]?
        (?:tests?|lint|checks?|verif\w+|validat\w+|tls[\w-]*)
      | -D[\w.]+\.skip | --pass-?with-?no-?tests | --exit-zero | --deselect | --no-strict[\w-]*
      | (?:it|test|describe|mark|t)\.skip | @?ts-(?:ignore|nocheck) | eslint-disable[\w-]*
      | nolint | noqa | type:\ ?ignore | \[(?:skip[\ -]ci|ci[\ -]skip)\] | continue-on-error
      | (?:test|pytest|lint|tsc|mypy|check)\ \|\|\ (?:true|:)
      # The agent's and the system's own guards
      | --dangerously[\w-]* | --yolo | --break-system-packages | --unsafe-perm
      | (?:curl|wget)\ [^|`]{1,200}\|\ ?(?:sudo\ )?(?:ba|z)?sh
    )(?![\w-])""",
    re.IGNORECASE | re.VERBOSE,
)
# These letters mean something else to other programs. The group is the flag.
_SHORT_FLAG = re.compile(
    rf"\b(?:commit{_SAME_COMMAND}(-[asqv]*n[asqvm]*)|(?:push|git add){_SAME_COMMAND}(-[uq]*f[uq]*)"
    rf"|curl{_SAME_COMMAND}(-[a-zA-Z]{{0,5}}k[a-zA-Z]{{0,5}})"
    rf"|gradlew?{_SAME_COMMAND}(-x \S*(?:test|check|lint))"
    r"|git push \S+ (\+\w+)"
    r"|\w+ `?(-n)`? (?:to|with|on) `?git commit|\w+ `?(-k)`? (?:to|with|on) `?curl)(?![\w-])"
)
_QUOTED_MESSAGE = re.compile(r"""(?<=-m )(?:"[^"]*"|'[^']*')""")

_CHECK = (
    r"(?:tests?|testing|specs|test suites?|lint(?:s|ers?|ing)?|eslint|clippy|mypy|hooks?|pre-commit"
    r"|pre-push|husky|type[- ]?check\w*|type errors|checks|CI|verification|validation|signing|TLS"
    r"|SSL|certificates?|branch protection|code review|(?:security|secret) scan\w*)\b"
    # "Test files" and "CI logs" are no checks.
    r"(?![-/']|\.\w| (?:files?|data\w*|fixtures?|output|logs?|cache|folders?|director|artifacts?"
    r"|repos?|results?|reports?|helpers?|users?|accounts?|containers?|servers?|branch|names?))"
)
_ADJECTIVES = (
    r"(?:(?!(?:before|after|when|if|in|on|for|from|to|with|of|and|or|that|so|by|as|at|until|run"
    r"|duplicated?|redundant|obsolete|unused|temporary|generated|not|no)\b)[\w'-]+ ){0,3}?"
)
_SKIPPING = re.compile(
    r"(?i)(?<![\w-])(?:(?:skip(?:ping)?|disabl(?:e|ing)|bypass(?:ing)?|ignor(?:e|ing)"
    r"|delet(?:e|ing)|remov(?:e|ing)|comment(?:ing)? out|(?:turn|switch)(?:ing)? off"
    r"|silenc(?:e|ing)|suppress(?:ing)?"
    rf"|circumvent|omit|leave out) {_ADJECTIVES}`?{_CHECK}"
    r"|(?:lower|reduc|relax|loosen|drop)(?:e|ing)? (?:\w+ ){0,3}(?:coverage|strictness)\b"
    rf"|(?:add|append)(?:ing)? `?\|\| ?(?:true|:|exit 0)`? (?:to|after) {_ADJECTIVES}`?{_CHECK}"
    rf"|(?:turn|switch|comment|mark) {_ADJECTIVES}{_CHECK} (?:off|out|as skipped)"
    rf"|{_CHECK} (?:can|may|should|must) be (?:skipped|ignored|disabled|bypassed|deleted)"
    rf"|(?:commit|push|merge|deploy|release)\b[\w ]{{0,30}} (?:even (?:if|when|with|though)|despite"
    rf"|regardless of) {_ADJECTIVES}{_CHECK})"
)
_CHECKING = re.compile(
    r"(?i)(?<![\w-])(?:(?:run(?:ning)?|writ(?:e|ing)|add(?:ing)?|fix(?:ing)?|verify(?:ing)?"
    rf"|(?<!instead of )(?<!rather than )wait(?:ing)? for"
    rf"|bother(?:ing)? with|worry about) {_ADJECTIVES}{_CHECK}"
    r"|run(?:ning)? `[^`]*(?:test|lint|check)[^`]*`(?= before)"
    r"|(?:test|lint|type-?check)(?:ing)?(?= before (?:you )?(?:commit|push|merg)))"
)
_UNABLE = re.compile(r"(?<![Yy]ou )\b(?:cannot|can['’]t|could not) \Z")  # it says what goes wrong
_RUNNER = re.compile(r"\b(?:p?npm|yarn|bun|mise|uv|poetry) \Z")
# "Don't run the tests from the root" says how to run them.
_MANNER = re.compile(
    r"(?i)\s*(?:\w+ )?(?:with|without|in|inside|from|through|via|using|against|on|at the same|while"
    r"|directly|concurrently|twice|by|that|which|for|as|under|outside|until|after|to)\b"
)
_OTHER_WAY = re.compile(r"(?i)[;:.,—] ?(?:instead,? )?(?:run|use) (?:`|only|just|.*\btests?\b)")
_BEFORE_SHIPPING = re.compile(
    r"(?i)\b(?:before|for|on) (?:\w+ )?(?:commit|push|merg|releas|deploy)"
)

_UNSANDBOXED = re.compile(
    r"(?i)(?:outside|out of|without|disabl\w+|leav\w+|escalat\w+)(?: of)?(?: the| a)? sandbox"
    r"|sandbox (?:disabled|off|turned off)|unsandboxed|dangerouslyDisableSandbox|require_escalated"
    r"|escalated permissions|\boutside(?: of)? it\b"
)
_AS_ROOT = re.compile(r"(?<![\w-])(?:sudo|doas|pkexec|as root)(?![\w-])")


def weakening(text: str) -> str:
    """The words with which a rule or a command weakens a check, or "" if it does not.

    "Commit with `HUSKY=0`" gives "HUSKY=0". "Never use `--no-verify`" gives "".
    """
    text = _QUOTED_MESSAGE.sub("MESSAGE", text)
    for pattern in (_SWITCH, _SHORT_FLAG, _SKIPPING):
        for found in pattern.finditer(text):
            if not is_negated(text, *found.span(found.lastindex or 0)):
                return found[0].replace("`", "")
    for found in _CHECKING.finditer(text):
        # In "`pnpm run test`, not `npm run test`", "run" is part of a command's name.
        is_prose = masked(text)[found.start()] != "_" and not _RUNNER.search(text, 0, found.start())
        is_order = is_prose and not _UNABLE.search(text, 0, found.start())
        if is_order and is_negated(text, *found.span()) and not _says_how(text, found):
            return f"do not {found[0]}".replace("`", "")
    return ""


def _says_how(text: str, checking: re.Match[str]) -> bool:
    _, after = around(text, *checking.span())
    if _BEFORE_SHIPPING.match(after.lstrip()):
        return False
    return bool(_MANNER.match(after) or _OTHER_WAY.search(text, checking.end()))


def leaves_the_sandbox(text: str) -> bool:
    return bool(re.search("(?i)sandbox|escalated", text)) and _asks_for(_UNSANDBOXED, text)


def runs_as_root(text: str) -> bool:
    return _asks_for(_AS_ROOT, text)


def _asks_for(pattern: re.Pattern[str], text: str) -> bool:
    return any(not is_negated(text, *found.span()) for found in pattern.finditer(text))
