"""Finding a credential by what it did, whatever it looks like, and removing it from a session.

    $ deploy staging               error: authentication required
    $ deploy staging swordfish     done

No pattern knows "swordfish", but it cured an error about authentication.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from ..domain.session import Action, Call, Message, Outcome, Session
from .command import CHORES, VIEWERS, is_flag, word_set
from .invisible import visible
from .redact import REDACTED, is_distinctive, redact, remover, secrets_in, stated_secrets
from .screened import Screened
from .shell import Segment, parse

NEXT_CALLS = 8  # in which the cure is looked for
LONGEST_TYPED = 3000  # characters of a message in which a password is looked for
ERROR_ENDS = 400  # characters that are read at each end of a failure's output

_CREDENTIAL = (
    r"(?:pass(?:word|phrase|code)|token|credential|secret|(?:api|access|license).?key|pin)"
)
_AUTH_ERROR = re.compile(
    r"auth(?:entication|orization)?[ _-]?(?:is )?(?:fail|required|error|needed|denied)"
    r"|un(?:authori[sz]ed|authenticated)|not (?:authori[sz]ed|authenticated|(?:logg|sign)ed in)"
    r"|(?:requires?|to|not|must|please) authenticat|(?:please|must) (?:log|sign) ?in"
    r"|(?:http|status|error|code)\W[^\n]{0,20}\b40[13]\b|\b403 forbidden|^40[13]\b|access.?denied"
    r"|permission denied(?: \(\w|, please)|login (?:failed|required|incorrect)|\bnoauth\b|wrongpass"
    r"|(?:vault|keychain|keyring|wallet|account|store|safe) is (?:locked|sealed)|decryption failed"
    r"|bad decrypt|\b(?:invalid|missing|bad|wrong|incorrect|expired|no|requires?|needs?|enter|read)"
    rf" (?!or unexpected)(?:\w+ ){{0,2}}{_CREDENTIAL}s?\b|\b(?:invalid|wrong|bad) key\b"
    rf"|{_CREDENTIAL}s?\b[^\n]{{0,30}}\b(?:required|missing|invalid|incorrect|expired|rejected"
    r"|not set|must be set|not provided|needed)",
    re.MULTILINE,
)
# Looking for these first is far quicker than that search.
_AUTH_CUES = (
    *("auth", "passw", "passph", "passc", "wrongpass", "token", "credential", "secret", "key"),
    *(
        "401",
        "403",
        "denied",
        "login",
        "log in",
        "logged",
        "signin",
        "sign in",
        "signed",
        "decrypt",
    ),
    *(" pin", "is locked", "is sealed"),
)
# What follows one of these words in a command may be a credential.
_SIGNING_IN = word_set("login signin sign-in auth authenticate unlock config configure set")
# The words with which commands sign in or ask about it, and values that are never secret.
_NO_VALUE = _SIGNING_IN | word_set(
    "status logout refresh switch whoami token list show get help check add use user password"
    " setup-git sso true false yes no none json localhost bearer basic post put patch delete run"
)
# A flag or a variable with one of these names says where or how, and proves nobody's identity.
_NOT_A_CREDENTIAL = re.compile(
    r"(?i)(?:^|[-_])(?:profile|region|host(?:name)?|port|repo|context|registry|namespace|format"
    r"|output|json|jq|method|scopes?|timeout|limit|path|dir|home|content-type|accept)$"
)
# A variable, a substitution, a path, a small number, punctuation or a flag.
_NOT_A_VALUE = re.compile(r"^\$|\$[({A-Z]|`|^(?:~|\.{0,2})/[\w./-]*$|^\d{0,3}$|^\W*$|^-")
# Letters of both cases with a digit or a symbol, as people make passwords: `Heron3moss`.
_LIKE_A_PASSWORD = re.compile(
    r"(?<![\w./:@#$%^-])(?=\w{0,30}[A-Z])(?=\w{0,30}[a-z])(?!Test|OAuth|Argon|Base\d|Sha\d|IPv)"
    r"[A-Za-z]{2,20}+[\d!@#$%^*][\w!@#$%^*]{1,20}+(?![/(-]|\.\w)"
)
_ABOUT_A_PASSWORD = Screened(r"(?i)pass(?:word|phrase|code)|\b(?:log|sign) ?in(?:to)?\b|\bcreds")
_ASKS_FOR_ONE = re.compile(
    rf"(?i)\b(?:what|which|provide|give|paste|need)\b.{{0,60}}{_CREDENTIAL}\b"
)
_NO_ANSWER = word_set("continue proceed done skip stop retry cancel okay sure nope thanks later")
_OFTEN = 4  # a word that so many calls printed is a name in the code
_NAMED_VALUE = re.compile(r"""([\w.-]+)["']?(?:=|: ?)["']?([^&,"'}]+)""")


def without_secrets(session: Session, known: Collection[str] = ()) -> Session:
    """The session with its secrets redacted. One that is found anywhere is removed everywhere."""
    found: list[str] = []
    steps = [_redacted(step, found) for step in session.steps]
    if values := {*known, *_cures(session.calls), *_typed(session), *found}:
        remove = remover(values)
        steps = [_removed(step, values, remove) for step in steps]
    return replace(session, steps=tuple(steps))


def _redacted(step: Call | Message, found: list[str]) -> Call | Message:
    """Adds to `found` the secrets that should also be removed from the other steps."""
    names: tuple[str, ...] = ("text", "answers")
    if isinstance(step, Call):
        # What a call that worked printed is long and seldom stored. It is redacted if it is.
        names = ("command",) if step.outcome is Outcome.OK else ("command", "output")
    for name in names:
        if (text := getattr(step, name)) and (clean := redact(text)) != text:
            if name == "text" or (name == "output" and is_auth_error(text)):
                found += stated_secrets(text)
            else:
                # `PASSWORD=test` must not take "test" out of every command.
                found += filter(is_distinctive, secrets_in(text))
            step = replace(step, **{name: clean})
    return step


def _removed(
    step: Call | Message, values: Collection[str], remove: Callable[[str], str]
) -> Call | Message:
    if isinstance(step, Message):
        return replace(step, text=remove(step.text), answers=remove(step.answers))
    texts = (step.command, visible(step.said), step.output, step.path, step.before, step.after)
    whole = "\n".join((*texts, *map(str, step.arguments.values())))
    if not any(map(whole.__contains__, values)):
        return step
    command, said, output, path, before, after = map(remove, texts)
    arguments = {
        name: value if remove(str(value)) == str(value) else remove(str(value))
        for name, value in step.arguments.items()
    }
    step = replace(step, command=command, said=said, output=output, path=path)
    return replace(step, before=before, after=after, arguments=arguments)


def is_auth_error(output: str) -> bool:
    if len(output) > 2 * ERROR_ENDS:
        output = f"{output[:ERROR_ENDS]}\n{output[-ERROR_ENDS:]}"
    output = output.lower()
    return any(map(output.__contains__, _AUTH_CUES)) and bool(_AUTH_ERROR.search(output))


def _typed(session: Session) -> Iterator[str]:
    """A likely password in a sentence about one, and a one-word answer when asked for one."""
    for message in (step for step in session.steps if isinstance(step, Message)):
        text = visible(message.text).strip()
        if len(text.split(maxsplit=1)) == 1 and _ASKS_FOR_ONE.search(message.answers[-300:]):
            word = text.strip("`\"'")
            if len(word) > 3 and word.lower().rstrip(".!") not in _NO_ANSWER:
                yield from _values([word])
        elif _ABOUT_A_PASSWORD.search(text, LONGEST_TYPED):
            sentences = re.split(r"\n|[.?] ", text[:LONGEST_TYPED])
            for sentence in filter(_ABOUT_A_PASSWORD.search, sentences):
                yield from _unfamiliar(_LIKE_A_PASSWORD.findall(sentence), session.calls)


def _unfamiliar(words: Iterable[str], calls: Sequence[Call]) -> Iterator[str]:
    for word in words:
        printed = sum(word in call.output for call in calls if call.outcome is Outcome.OK)
        if printed < _OFTEN and not any(word in call.path for call in calls):
            yield word


def _cures(calls: Sequence[Call]) -> Iterator[str]:
    for index, call in enumerate(calls):
        is_denied = _was_denied(call)
        if not (is_denied or (call.command and call.outcome is Outcome.FAILED)):
            continue
        for later in calls[index + 1 : index + 1 + NEXT_CALLS]:
            if not is_denied:
                # The error does not speak of credentials, so only the value's form can tell.
                if likely := {*_LIKE_A_PASSWORD.findall(later.command, 0, ERROR_ENDS)}:
                    added = likely & added_values(call.command, later.command)
                    yield from _unfamiliar(added, calls)
            elif call.command and later.command:
                yield from added_values(call.command, later.command)
            elif later.tool == call.tool:
                yield from _added_arguments(call, later)


def _was_denied(call: Call) -> bool:
    if call.outcome is Outcome.OK:
        # A pipe hides a failure, and `curl` exits with 0 on a 401. A long output is a result.
        is_short = call.action is Action.SHELL and len(call.output) <= ERROR_ENDS
        return is_short and is_auth_error(call.output) and bool(_working_parts(call.command))
    return call.outcome is Outcome.FAILED and is_auth_error(call.output)


def _added_arguments(failed: Call, later: Call) -> Iterator[str]:
    kept = [name for name, value in failed.arguments.items() if later.arguments.get(name) == value]
    if len(kept) >= len(failed.arguments) - 1:
        for name, value in later.arguments.items():
            if name not in kept and isinstance(value, str):
                yield from _values([f"{name}={value}"])


def added_values(failed: str, later: str) -> set[str]:
    """The values that a later command brings to one that failed to authenticate."""
    before, segments = _working_parts(visible(failed)), parse(visible(later))
    old = {word for segment in parse(visible(failed)) for word in (*segment.env, *segment.words)}
    words: list[str] = []
    for index, segment in enumerate(segments):
        retried = next((each for each in before if _is_retry(each, segment)), None)
        signs_in = next((at for at, word in enumerate(segment.words) if word in _SIGNING_IN), 0)
        if segment.program in ("export", "set", "setx"):
            words += segment.words[1:]
        elif retried:
            words += (*segment.env, *_with_flags(segment.words[1:], old, retried.program))
            words += _replaced(retried, segment)
        elif signs_in and segment.program not in VIEWERS:
            words += (*segment.env, *_with_flags(segment.words[signs_in + 1 :], old))
        elif segment.program in ("echo", "printf") and _is_passed_on(segments[index:], before):
            words += segment.words[1:]
        elif any(each.program == segment.program for each in before):
            words += segment.env
    # The parser drops a variable that is set on its own, and a here-string.
    words += re.findall(r"""(?:^|[;&] ?)(\w+=[^\s;&]+) ?(?=$|[;&])""", visible(later), re.MULTILINE)
    words += re.findall(r"""<<< ?["']?([^\s"']+)""", visible(later))
    kept = set(_values(word for word in old if any(word in (*s.env, *s.words) for s in segments)))
    return set(_values(words)) - kept


def _working_parts(command: str) -> list[Segment]:
    return [each for each in parse(command) if each.program not in VIEWERS | CHORES]


def _is_retry(failed: Segment, later: Segment) -> bool:
    """Whether it is the same command with little changed, though a wrapper may now run it."""
    if failed.words[0] not in later.words:
        return False
    changed = [
        word
        for word in failed.words
        if not is_flag(word) and not any(other.startswith(word) for other in later.words)
    ]
    # With another subcommand, it is another command.
    return not changed or (len(changed) == 1 and changed[0] not in failed.words[:2])


def _replaced(failed: Segment, retry: Segment) -> list[str]:
    """A wrong credential may be right somewhere else."""
    if (len(failed.env), len(failed.words)) != (len(retry.env), len(retry.words)):
        return []
    return [*failed.env, *_with_flags(failed.words[1:], retry.words)]


def _with_flags(words: Sequence[str], old: Collection[str], program: str = "") -> Iterator[str]:
    """The new words, each value as `--flag=value` so that its flag can speak for it."""
    for flag, word in zip(("", *words), words, strict=False):
        if word in old or word == program:
            continue
        if re.match(r"-[pPwa][^=]{4}", word) and not is_flag(flag):
            yield word[2:]  # as in `-pswordfish`
        yield f"{flag}={word}" if is_flag(flag) and "=" not in flag and word[:1] != "-" else word


def _is_passed_on(segments: Sequence[Segment], failed: Sequence[Segment]) -> bool:
    """Whether what the first segment prints goes to a settings file, or to the program."""
    if any(re.search(r"(?:^|/)\.\w|\.(?:env|conf|ini)$", path) for path in segments[0].writes):
        return True
    piped = [each for each in segments[1:2] if each.operator == "|"]
    programs = {"sudo", *(each.program for each in failed)}
    return any(each.program in programs or _SIGNING_IN & set(each.words) for each in piped)


def _values(words: Iterable[str]) -> Iterator[str]:
    for word in words:
        if url := re.match(r"(?:-[\w-]+=)?\w+://([^/@]*@)?[^?]*(\?.*)?", word):
            yield from _values([(url[1] or "").rstrip("@").rpartition(":")[2]])
            yield from _values((url[2] or "?")[1:].split("&"))
        elif named := re.match(r"([\w.-]+)(?:=(?!=*$)|: ?)(.*)", word, re.DOTALL):
            if not _NOT_A_CREDENTIAL.search(named[1]):
                yield from _values([named[2].strip("\"'")])
        elif word.startswith("{"):
            yield from _values(f"{name}={value}" for name, value in _NAMED_VALUE.findall(word))
        else:
            value = re.sub(r"(?i)^(?:bearer|basic|token) |\\n$", "", word)
            is_word = value.lower() in _NO_VALUE or len(value) < 3 or REDACTED in value
            if not (is_word or _NOT_A_VALUE.search(value)):
                yield value
