"""Tell a person's own words from what they pasted, quoted or reported.

Both judges see only what is left. In doubt, text is taken to be someone else's: a rule that is
missed will be said again, but a stranger's rule would be proposed in the person's name.
"""

import re

from ..text.screened import lower_in_place
from .lasting import AGENT_NAME, INSTRUCTION_FILE, LASTING

LONGEST_TYPED = 2000  # characters that are kept of one message
_OPENING = 500  # of which so many are its start, whatever that says
_LONGEST_READ = 12_000
_LONGEST_CLOSING = 300
_GAP = "…"  # stands where something was left out
_BULLET = re.compile(r"^\s*(?:[-*•・]|\d{1,2}[.)])\s+")
_WRAPPED = re.compile(r"\n(?<=.{60}[\w,]\n)(?=[a-z(`])")  # a line break inside a sentence


def own_words(message: str) -> str:
    """The message without other people's words, with a line for each line that was typed."""
    text = _without_quotations(message[:_LONGEST_READ].replace("\r", ""))
    text = _without_handed_over(text)
    lines = _without_pasted_lines(text.split("\n"))
    lines = _WRAPPED.sub(" ", "\n".join(lines)).split("\n")
    tidy = (" ".join(_BULLET.sub("", _without_reported(line)).split()) for line in lines)
    return _shortened([line for line in tidy if any(map(str.isalnum, line))])


# Text between fences, tags or quotation marks.

_BLOCK = re.compile(r'(```|"""|~~~)(.*?)(?:\1|\Z)|<([a-z][\w-]+)[^>\n]{0,200}>.*?</\3>', re.S)
_ONE_COMMAND = re.compile(r"(?:(?:ba|z)?sh\n|\n)?([a-z./][^\n`]{1,80}(?<![.!?]))\n?")
_BEFORE_COMMAND = re.compile(r"\b(?:run|use|using|with|via):?\s*\Z", re.I)
_QUOTATION = re.compile(
    r"""`[^`\n]*`|(?<!\w)"[^"]*"(?!\w)|“[^“”]*”|„[^„“]*“|«[^«»]*»|「[^「」]*」"""
    r"""|(?<!\S)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))*['’](?!\w)"""
)
_LONGEST_NAME = 7  # words; a longer quotation is a sentence
# What follows these is the person's own rule, even in quotation marks.
_DICTATING = re.compile(
    r"(?:\b(?:remember|memori[sz]e|from now on|(?:new|add (?:a|this|the)) rule)\b"
    rf"|\b(?:add|put|write|save|note)\b.{{0,30}}\b(?:{INSTRUCTION_FILE}|memory))"
    r"(?: this| that| these| the following)?(?: rules?)?[\s:,]*\Z",
    re.I,
)


def _is_dictated(text: str, start: int) -> bool:
    return bool(_DICTATING.search(text, max(0, start - 80), start))


def _without_quotations(text: str) -> str:
    def block(found: re.Match[str]) -> str:
        if found[2] and _is_dictated(found.string, found.start()):
            return found[2]
        command = _ONE_COMMAND.fullmatch(found[2] or "")
        is_ordered = _BEFORE_COMMAND.search(found.string, max(0, found.start() - 20), found.start())
        if command and is_ordered and not LASTING.search(command[1].lower()):
            return f"`{command[1]}`"
        return f"\n{_GAP}\n"

    def quotation(found: re.Match[str]) -> str:
        words = found[0].split()
        if _is_dictated(found.string, found.start()):
            return found[0]
        is_long = len(words) > _LONGEST_NAME and not found[0].startswith("`")
        is_rule = len(found[0]) > len('"every time"') and LASTING.search(found[0].lower())
        return _GAP if is_long or is_rule else found[0]

    return _QUOTATION.sub(quotation, _BLOCK.sub(block, text))


# Text that is handed over to be read: "summarise this thread", and then the thread.

_MATERIAL = (
    r"(?:threads?|chats?|conversations?|discussions?|(?:e-?)?mails?|messages?|dms?|letter|memo"
    r"|issues?|tickets?|reports?|reviews?|comments?|feedback|repl(?:y|ies)|responses?|answers?"
    r"|logs?|output|errors?|warnings?|trace|transcripts?|minutes|notes?|text|paragraph|passage"
    r"|excerpt|snippet|article|post|announcement|doc|document|description|prompt|slack|discord)"
)
_POINTER = r"(?:this|these|the following|following|the (?:\w+ )?below|below|what follows)"
_NEXT_LINES = r"the (?:next|following) (?:\w+ )?(?:lines?|sentences?|paragraphs?)\b"
# Whatever their object, these are done to a text.
_RETELLING = (
    r"(?:summari[sz]e|sum up|summary of|recap|tl;?dr|translate|proof-?read|paraphrase|rephrase"
    r"|condense|(?:draft|write) (?:me )?an? (?:\w+ )?(?:reply|response|answer)"
    r"|(?:action items|key points|takeaways|gist) (?:from|in|of|here)"
    r"|zusammenfass\w*|fasse?\b.{0,50}\bzusammen|übersetze?|resum[ae] (?:est|ess|o |el |la )\w*"
    r"|résume[rz]?|tradu(?:ce|is|isez|za|ci)|riassumi|переведи|перескажи|резюмируй)\b"
)
_RETELLING_UNSPACED = "要約|翻訳|[总總][结結]|翻[译譯]|요약|번역"
_READING = (
    r"(?:read|review|answer|reply|respond|explain|analy[sz]e|assess|evaluate|triage|check|see"
    r"|look|go (?:through|over)|skim|address|handle|fix|debug|rewrite|reword|polish|shorten"
    r"|classify|extract|turn|convert|understand|make sense|think|thoughts|opinion|make of"
    r"|help|what(?:'s| is| are| does| do)|got|get|getting|received|found|saw|sent)\b"
)
# After a bare "this". "Fix this. Never…" goes on in the person's own words.
_ENDS = r"(?= ?(?:please|pls|for me|means?|says?|out)? ?(?::|[.?!]* *(?:\n|\Z)| - ))"
_REQUEST = (
    rf"{_READING}[^.?!:\n]{{0,30}}?\b(?<!like )"
    rf"(?:{_POINTER}(?:(?: [\w'-]+){{0,2}} {_MATERIAL}\b|{_ENDS})"
    rf"|(?:{_MATERIAL}|what \w+ \w+)(?: (?:below|above)\b| ?(?=:\s)))"
    rf"|(?:in|of) {_NEXT_LINES}|(?:got|received|had) (?:this|these) from"
    rf"|(?<!, )(?:read|review|answer|reply to|respond to)(?: this(?=[.?!])"
    rf"| (?:the|my|an?|\w+'s)(?: \w+){{0,2}} {_MATERIAL}(?=\.?\n))"
    rf"|(?:(?:out of|based on) this|is this(?: \w+){{1,2}}\?|{_MATERIAL} from \w+)(?= *\n)"
    rf"|(?:here(?:'s| is| are)|below (?:is|are)|this is) (?:what|(?:[\w'-]+ ){{0,4}}{_MATERIAL})\b"
    rf"|(?:pasting|pasted|copied|forwarded|forwarding) (?:from|{_POINTER}|the {_MATERIAL})\b"
    rf"|(?:(?<!one )(?<!an )(?<!another )(?!note){_MATERIAL}|fwd?|got|this(?= from))"
    r"(?: (?:from|by|after|when) [^:.\n]{1,50})? ?(?=:\s)"
    r"|(?:^|(?<=fyi )|(?<=fyi, ))from (?!now|here|this point)[^:.\n]{1,30}(?=:\s)"
)
_REPORTING = (
    r"(?:said|says|wrote|replied|commented|insist(?:s|ed)|thinks|keeps (?:saying|telling)"
    r"|(?:told|tells|asked|wants|reminded) (?:me|us)|(?<=they )say|(?<=people )say"
    r"|(?:writes|posted|mentioned|(?:suggest|recommend|claim)(?:s|ed)|argue[sd])"
    r"(?= ?[:,]| (?:that|we|i|to|always|never)\b)"
    r"|according to [^,.\n]{1,40}(?=,)|quoting|was told|(?<=i )heard|(?<=i )read that"
    r"|sagte?|schrieb|meinte?|dijo|dice|escribió|disse|falou|a dit|a écrit|ha detto"
    r"|сказала?|пишет|написала?)\b"
)
_REPORTED = re.compile(rf"\b{_REPORTING}")  # in lower case
# Before one of those verbs: "as I already said".
_THE_PERSON = re.compile(r"\b(?:i|we|you|that)(?:'ve| have| had| just| already| also)* \Z", re.I)
# For text in lower case, which is several times quicker than ignoring case.
_HAND_OVER = re.compile(
    rf"\b(?=\w)(?:(?P<retelling>{_RETELLING})|{_REQUEST}|(?P<reporting>{_REPORTING}))"
    rf"|{_RETELLING_UNSPACED}",
    re.M,
)
_SENTENCE_END = re.compile(r"[.?!:](?=\s|\Z)|[。？！：\n]| [-–—] |\Z")
_REFERENCE = r"(?:https?://|[@#~]|[\w.-]*/)\S*[\w/]|\S+\.(?:md|txt|log|json|pdf)\b"
_OPENS_WITH_REFERENCE = re.compile(rf"(?:{_REFERENCE})\.?(?: |\Z)")
_ELSEWHERE = re.compile(rf"(?<!\S)(?:{_REFERENCE})")
_FENCED = re.compile(rf"{_GAP} *\n")
_THIS_TEXT = re.compile(rf"\b(?:above|(?:this|that|these) {_MATERIAL})\b", re.I)
_ASKING = re.compile(r"(?:(?:can|could) (?:you|we)|let'?s|please)\b|.*[?？]$", re.I | re.S)


def _without_handed_over(text: str) -> str:
    position, lowered = 0, lower_in_place(text)
    while request := _HAND_OVER.search(lowered, position):
        start = 1 + max(text.rfind(mark, 0, request.start()) for mark in ("\n", ". ", "? ", "。"))
        end = _SENTENCE_END.search(text, request.end())
        stop, position = end.end() if end else len(text), request.end()
        sentence, rest = text[start:stop].strip(), text[stop:].strip()
        has_colon, ends_line = sentence.endswith((":", "：")), "\n" in text[stop - 1 : stop + 2]
        if request["reporting"]:
            introduces = has_colon or text.startswith("\n", position)
            if not introduces or _is_the_person(text, request):
                continue
        named = _THIS_TEXT.search(text, request.start(), stop)
        if named and LASTING.search(text[named.end() : stop].lower()):
            return text[: named.end()]  # It was pasted straight after the request.
        if not rest:
            # The text may have come first: a thread, and then "summarise the above".
            came_first = "\n" in text[:start] and (named or request["retelling"])
            return sentence if came_first else text
        if has_colon:
            is_elsewhere = bool(_OPENS_WITH_REFERENCE.match(rest))
        else:
            may_follow = ends_line and (named or request["retelling"])
            is_elsewhere = bool(_ELSEWHERE.search(sentence)) and not may_follow
        was_fenced = _FENCED.match(rest) and not request["retelling"]
        if not (is_elsewhere or was_fenced or _is_dictated(text, stop)):
            return f"{text[:stop]}\n{_closing_request(rest)}"
    return text


def _is_the_person(text: str, verb: re.Match[str]) -> bool:
    is_passive = verb[0].lower() in ("was told", "heard", "read that")
    return not is_passive and bool(
        _THE_PERSON.search(text, max(0, verb.start() - 30), verb.start())
    )


def _closing_request(pasted: str) -> str:
    """The person's question below what they pasted. It could be part of that, so it is no rule."""
    above, _, last = pasted.strip().rpartition("\n\n")
    is_short = len(last) <= _LONGEST_CLOSING and "\n" not in last
    asks = above and is_short and _ASKING.match(last.strip())
    return last if asks and not LASTING.search(last.lower()) else ""


# Before the verb, in "Use yarn, Bob said" and "Use yarn. That's what Bob wrote".
_AFTER_THEIR_WORDS = re.compile(r"(?:, (?=\w+ \Z)|that(?:'s| is) what (?:\w+ )?)\w+ \Z", re.I)


def _without_reported(line: str) -> str:
    """Cut the sentence after "Bob said". A rule that comes next may be his as well."""
    verbs = _REPORTED.finditer(lower_in_place(line))
    found = next((verb for verb in verbs if not _is_the_person(line, verb)), None)
    if not found:
        return line
    before = line[: found.start()]
    if _AFTER_THEIR_WORDS.search(before) and LASTING.search(before.lower()):
        return ""
    if not line[found.end() :].strip(" :."):
        return line
    rest = line[found.end() :].partition(". ")[2]
    rest = "" if LASTING.search(rest.lower()) or _REPORTED.search(rest.lower()) else rest
    return f"{line[: found.end()]} {_GAP} {rest}"


# Text that shows by its form that it was pasted.

_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[ ]?[AaPp][Mm])?"
_NAME = r"@?[^\W\d][\w'-]*(?:\.[a-z]{4,})?(?:[ ][A-Z][\w.'-]*){0,2}"
# From a line like this on, the message is a chat, a mail or a bot's review.
_STARTS_A_PASTE = re.compile(
    rf"""
    (?:From|Subject|Sent|Cc):[ ] | On[ ].{{5,80}}[ ]wrote: | -+[ ]?(?:Forwarded|Original)[ ][Mm]
    | (?:Hi|Hey|Hello|Dear)[ ](?:all|team|everyone|folks|(?!{AGENT_NAME}\b)[A-Z]\w+)[,!]
    | (?:{_NAME})[ ,—-]+[\[(]?(?:(?:Today|Yesterday)[ ]at[ ])?{_TIME}[\])]?(?::|$)
    | [\[(]?(?:[\d/.-]{{6,10}},?[ ])?{_TIME}[\])]?[ -]+<?(?:{_NAME})[:>]
    | \S+[ ](?:commented|reviewed|left[ ]a[ ]comment)\b.{{0,30}}$
    | .{{0,20}}(?:(?:High|Medium|Low)[ ]Severity|Potential[ ]issue|Prompt[ ]for[ ]AI|\[P[0-3]\])
    """,
    re.X,
)
_SPEAKER = re.compile(rf"\**({_NAME})(?:\**:\**|[ ]\([^)]{{1,30}}\):)[ ]+\S")
# The labels that people put before their own words.
_LABEL = re.compile(
    r"(?:also|and|but|btw|ps|nb|fyi|note|remember|reminder|important|rule|todo|task|goal|context"
    r"|plan|spec|branch|scope|step|option|question|problem|issue|bug|fix|expected|actual|example"
    r"|constraint|requirement|repo|repository|project|file|test|doc|style|commit|update|edit"
    r"|first|second|then|next|finally|again|ok|yes|no|always|never|read|run|use|status)s?\b"
    r"|.$|.*\d",
    re.I,
)
_MACHINE_LINE = re.compile(
    r"""
    [>❯➜⏺●⎿│┃├└|+{}\]<] | [$%][ ] | @@                # a quotation, a prompt, a table, a diff
    | \[(?!Image|.{1,2}\])
    | ===|//|/\*|---[ ]\S
    | [\w.-]+@.{1,80}?[$%#][ ]                        # user@host dir $
    | (?:[A-Z][a-z]{2}[ ]+\d+[ ])?\d{1,4}[-/:]\d\d?[-/:]\d    # a date or a time
    | \S+\.\w{1,4}:\d+                                # file:line
    | (?i:error|warning|warn|hint|fatal|info|debug|remote|traceback|npm[ ]err)\b\S*[:!]
    | (?:ERROR|WARN|INFO|DEBUG|FAIL)\b
    | [A-Z][A-Z_-]+\d+:                               # a checker's code
    | at[ ]\S+[ ]\(
    | .{0,100}(?:\);|\{)$
    """,
    re.X,
)
_LINES_OF_A_LOG = 3


def _without_pasted_lines(lines: list[str]) -> list[str]:
    lines = [line.strip() for line in lines]
    speakers = [place for place, line in enumerate(lines) if has_speaker(line)]
    starts = [place for place, line in enumerate(lines) if _STARTS_A_PASTE.match(line)]
    if starts := starts + speakers[:1] * (len(speakers) > 1):
        closing = _closing_request("\n".join(lines[min(starts) :]))
        lines = [*lines[: min(starts)], "", closing]
    printed = {place for place, line in enumerate(lines) if _MACHINE_LINE.match(line)}
    first, last = min(printed, default=0), max(printed, default=0)
    # A log has lines of prose too. It is taken to run to the blank line after its last line.
    is_log = len(printed) >= _LINES_OF_A_LOG
    kept: list[str] = []
    in_output = False
    for place, line in enumerate(lines):
        if place in printed:
            in_output = True
        elif not line:
            in_output = is_log and first < place < last
            kept.append(line)
        elif not in_output or (not is_log and not LASTING.search(line.lower())):
            kept.append(line)
    return kept


def has_speaker(line: str) -> bool:
    """True for "Bob: …", and false for "Note: …"."""
    found = _SPEAKER.match(line)
    return bool(found and not (_LABEL.match(found[1]) or LASTING.match(found[1].lower())))


# A long message.

_DIRECTING = re.compile(
    r"\b(?:not|don'?t|no|must|should|avoid|only|before|make sure|ensure|instead|prefer|use)\b"
    r"|ない|禁止|不要|避け|こと$|確認"
)


def _shortened(lines: list[str]) -> str:
    """The start and end of a long message, and then the sentences that are most like rules."""
    if len(whole := "\n".join(lines)) <= LONGEST_TYPED:
        return whole
    parts = re.split(r"(?<=[.?!] )|(?<=[。\n])(?!\n)", whole)
    opening = length = 0
    while (length := length + len(parts[opening])) <= _OPENING:
        opening += 1

    def rank(place: int) -> tuple[bool, bool, bool]:
        lowered = parts[place].lower()
        is_inner = opening <= place < len(parts) - 1
        return is_inner, not LASTING.search(lowered), not _DIRECTING.search(lowered)

    room, kept, seen = LONGEST_TYPED, set(), set()
    for place in sorted(range(len(parts)), key=rank):
        if len(parts[place]) <= room and parts[place] not in seen:
            room -= len(parts[place])
            kept.add(place)
            seen.add(parts[place])
    text = "".join(parts[place] for place in sorted(kept)).strip()
    return text or whole[: LONGEST_TYPED - 1] + _GAP
