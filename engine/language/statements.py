"""What a sentence says about the user, and whether it will still be true next month.

A statement gives a value to a slot: "I live in Leeds" puts Leeds in `home`. Two statements can be compared
only through their slots, so one that fits no pattern has none, and displaces nothing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from engine.language.kinds import DAY, EVENT, group_of, is_a, make_of, shape
from engine.language.numbers import plain
from engine.language.words import sentences, stems, words

Holds = Literal["one", "usually one", "many"]
_LONGEST_VALUE = 9  # words
_OPENING = re.compile(
    r"(?:(?:actually|btw|by the way|fyi|also|oh|and|but|well|so|just so you know|for the record|update"
    r"|correction|no|nope|sorry|wait|hi|hello|hey|luna|ok|okay|these days|nowadays|now)\b[,:.! ]*)*"
)
_CLOSING = re.compile(
    r"(?:,? (?:now|nowadays|these days|any ?more|any longer|instead|too|as well|by the way|btw|actually|again"
    r"|a lot|very much|from now on))*[.! ]*$"
)
_CHANGE = re.compile(
    r"\b(?:now|nowadays|these days|any ?more|no longer|instead|actually|correction|update|my new|moved"
    r"|changed"
    r"|switched|upgraded|turned)\b|^(?:no|nope|sorry)\b"
)
_ADVERB = (
    r"(?:(?:really|also|now|just|still|actually|currently|absolutely|quite|recently|finally|very|severely) )*"
)
_I = rf"(?:i|we)(?:'ve| have(?= (?:\w+ )?(?:\w+ed|got|bought|sold|given|quit)\b))? {_ADVERB}"
_AM = rf"(?:i'm|im|i {_ADVERB}am|we're|we are) {_ADVERB}(?P<no>not |no longer )?"
_DO = rf"{_I}(?P<no>don't |dont |do not |no longer |never |can't |cannot )?{_ADVERB}"
_V = r"(?P<value>.+)"
_VAGUE = re.compile(
    r"\b(?:it|that|this|those|these|them|him|he|she|they|you|your|yours|u|here|there|what|when|how|why|if|because|but|maybe"
    r"|probably|something|anything|nothing|everything|today|tonight|tomorrow|right now|at the moment|lol|haha"
    r"|kidding|please|help|can|could|should|would|need|want|idea|problem|question|issue|error)\b|[?:;\"“]"
    r"|, (?:i|so) "
)
# Each is a pattern, its slot, and how many values that slot holds.
_FRAMES: list[tuple[str, str, Holds]] = [
    ((
rf"(?:my (?:first )?name(?: is|'s) (?:now )?|(?:you can |please )?call me |i'm called |i go by ){_V}"
), "name", "one"),
    (rf"(?:{_AM}|{_I}turned |my age is )(?P<value>\d\d?)(?: years? old)?", "age", "one"),
    (rf"(?:{_DO}live|{_AM.replace('<no>', '<not>')}(?:living|based)) (?:in|at|near) {_V}", "home", "one"),
    (rf"{_I}(?:moved|relocated)(?: house| home| back)?(?: from [\w ]+)? to (?!an? ){_V}", "home", "one"),
    (rf"(?:{_AM}(?:originally )?from|{_I}come from) {_V}", "origin", "usually one"),
    (rf"{_I}grew up in {_V}", "childhood", "usually one"),
    (rf"i was born in (?=\D+$){_V}", "birthplace", "one"),
    (rf"(?:i was born on|my birthday(?: is|'s)(?: on)?) {_V}", "birthday", "one"),
    (rf"i was born in {_V}", "birth year", "one"),
    ((
rf"(?:{_DO}work|{_I}(?:started working|got a (?:new )?job|started a (?:new )?job)) (?:at"
    rf"|for) (?!\d){_V}"
), "employer", "usually one"),
    (rf"(?:{_DO}work as|my (?:job|profession|occupation) is(?= an? )) {_V}", "job", "usually one"),
    (rf"{_DO}drive (?=an? ){_V}", "my car", "usually one"),
    (rf"{_AM}allergic to {_V}", "allergy", "many"),
    (rf"{_DO}have an? (?:severe |mild |bad )?(?P<value>[\w ]+) allergy", "allergy", "many"),
    (rf"{_DO}have an allergy to {_V}", "allergy", "many"),
    ((
rf"(?:{_DO}(?:like|love|enjoy|adore|prefer)|{_AM.replace('<no>', '<not>')}(?:into|fond of|a (?:big "
    rf"|huge )?fan of)) (?!the \w+$){_V}"
), "liking", "many"),
    (rf"{_I}(?P<no>hate|dislike|detest|can't stand|cannot stand) {_V}", "liking", "many"),
    (rf"{_AM}(?:afraid|scared|terrified) of {_V}", "fear", "many"),
    (rf"{_AM}(?:learning|studying) {_V}", "study", "many"),
    (rf"{_DO}(?P<slot>eat|drink|speak|play|own|study|teach|collect|support|wear|use) {_V}", "", "many"),
    (rf"{_DO}(?P<slot>smoke|drink|drive)(?P<value>)", "", "many"),
    ((
rf"{_I}(?P<no>stopped|quit|gave up|given up) (?P<slot>smok|drink|driv|eat|play|us"
    r"|study)ing ?(?P<value>.*)"
), "", "many"),
]  # fmt: skip
_NEW_ONE = re.compile(
    rf"{_I}(?:(?:upgraded|downgraded|switched|changed|swapped|replaced|moved|traded in)(?: over)?"
    r"(?: (?:my|our) (?P<thing>[\w ]+?))?(?: from (?P<old>.+?))? (?:to|with|for)|(?:got|bought"
    r"|have) (?=an? (?:brand[ -])?new ))"
    r" ?(?P<value>.+?)(?: from (?P<was>.+))?"
)
_MINE = re.compile(
    r"(?:my|our|the) (?:new |current )?(?P<thing>[\w' -]{1,40}?)(?:(?:'s| is| are) (?:now )?(?P<no>not "
    r"|no longer )?"
    r"| (?P<isnt>isn't|aren't) |(?: has| have)? (?:been )?(?:moved|changed|switched|rescheduled) to "
    r"|(?: now)? (?P<verb>lives?|works?|likes?|loves?|hates?|starts?|meets?|goes) )(?P<value>.+)"
)
_NAMED = re.compile(r"(?:my|our) (?:new )?(?P<thing>[\w -]+?)(?:'s|s') names? (?:is|are) (?P<value>.+)")
_VERBS = {"live": "home", "work": "employer", "goe": "goes"} | dict.fromkeys(
    ("like", "love", "hate"), "liking"
)
_SAME_THING = {
    "gpu": "graphics card", "video card": "graphics card", "cpu": "processor", "os": "operating system",
    "smartphone": "phone", "mobile": "phone",
}  # fmt: skip


@dataclass(frozen=True)
class Statement:
    text: str
    slot: str = ""
    value: str = ""
    """As the user wrote it."""
    holds: Holds = "many"
    negated: bool = False
    lasting: bool = False
    changed: bool = False
    """It says that something is different from before."""
    thing: str = ""
    """Whose slot it is, if not the user's own: "choir", "sister"."""
    former: str = ""
    """What it says came before."""


def clauses(text: str) -> Iterator[str]:
    """Each sentence, parted where a new "I" or "my" begins."""
    for start, end in sentences(text):
        parts = re.split(
            r"(?i)(?:[,;] (?:and |but |so )?| (?:and|but) )(?=(?:i|i['’]\w+|my \w+ (?:is|are)) )",
            text[start:end],
        )
        if len(parts) > 1 and not _OPENING.fullmatch(parts[0].lower()) and len(parts[0].split()) > 1:
            joined = re.fullmatch(r"(?i)my \w+(?: \w+)?", parts[0])  # "My wife and I live in Leeds"
            yield from [text[start:end]] if joined else parts
        else:
            yield text[start:end]


@lru_cache(maxsize=4096)
def statement(text: str) -> Statement:
    said = plain(text.strip())
    opening = _OPENING.match(said.text)
    start = opening.end() if opening else 0
    closing = _CLOSING.search(said.text, start)
    end = closing.start() if closing else len(said.text)
    kept = said.source(start).rstrip(".! ")
    base = Statement(
        kept[:1].upper() + kept[1:] if kept[1:2] != kept[1:2].upper() or kept[:1] == "i" else kept
    )
    base = replace(base, changed=bool(_CHANGE.search(said.text)))
    event = EVENT.search(said.text, start, end)
    for read in (_framed, _identity, _new_one, _owned, _mine, _habit):
        # A change is as lasting for having happened yesterday.
        over = event and re.search(r"\b(?:\w+ed|got|bought|sold|quit|gave)\b", said.text[start:end])
        core = said.text[start : event.start() - 1 if event and over else end]
        if found := read(core, base):
            at = start + core.rfind(found.value)
            value = said.source(at, at + len(found.value)) if found.value else ""
            timed = found.slot.endswith((" day", " date", "birthday"))
            unclear = _VAGUE.search(EVENT.sub("", found.value) if timed else found.value)
            clear = not unclear and len(value.split()) <= _LONGEST_VALUE
            return replace(
                found, value=value, lasting=found.lasting and clear and not text.rstrip().endswith("?")
            )
    return base


def _framed(core: str, base: Statement) -> Statement | None:
    for pattern, slot, holds in _FRAMES:
        if found := re.fullmatch(pattern, core):
            parts, value = found.groupdict(), found["value"]
            verb = {"smok": "smoke", "driv": "drive", "us": "use"}.get(
                parts.get("slot", ""), parts.get("slot")
            )
            lasting = _plausible(slot or verb or "", value, base.text)
            negated = bool(parts.get("no") or parts.get("not"))
            if verb in ("use", "own") and (make := make_of(value)):
                slot, holds, lasting = f"my {make}", "usually one", True
            thing = slot.removeprefix("my ") if slot.startswith("my ") else ""
            return replace(
                base,
                slot=slot or verb or "",
                value=value,
                holds=holds,
                negated=negated,
                lasting=lasting,
                thing=thing,
            )
    return None


def _plausible(slot: str, value: str, written: str) -> bool:
    """Without this, "call me later" would be a name, and "I live in hope" a home."""
    if slot == "name":
        errand = r"(?:an?|at|in|on|back|later|soon|again|now|crazy|old|stupid|not|spelled|spelt|too|so|the)\b"
        capital = bool(re.search(r"(?:name|called|by) |me [A-Z]|name['’]s", written))
        return capital and len(value.split()) <= 3 and not re.match(errand, value)
    if slot in ("home", "origin"):
        return not re.match(
            r"(?:hope|fear|denial|dread|the (?:moment|past|present|future)|my head|\w+days?)\b", value
        )
    return slot not in ("use", "wear", "play") or not re.match(
        r"(?:an?|my|to|with|along|around|dumb)\b", value
    )


def _identity(core: str, base: Statement) -> Statement | None:
    became = rf"{_I}(?:became|become|gone|went|got) "
    if not (
        found := re.fullmatch(
            rf"(?:{_AM}|(?P<became>{became}))(?P<value>(?:an? )?[\w' -]+?)(?: (?:at|in|for|to) .+)?", core
        )
    ):
        return None
    value, slot = found["value"], ""
    holds: Holds = "many"
    bare = re.sub(r"^an? (?:strict )?", "", value)
    if (group := group_of("alternatives", bare)) and group != "colour" and " " not in bare:
        slot, holds = group, "one"
    elif (
        bare != value
        and is_a(bare, "jobs")
        and not re.search(r"\b(?:bad|terrible|good|great|awful|slow)\b", bare)
    ):
        slot, holds = "job", "usually one"
    elif is_a(bare, "traits") and len(bare.split()) <= 2 and not re.match(r"bad|terrible|awful", bare):
        slot = "trait"
    if not slot or (slot == "trait" and found["became"] and bare != "retired"):
        return None
    changed = base.changed or bool(found["became"])
    return replace(
        base, slot=slot, value=value, holds=holds, negated=bool(found["no"]), lasting=True, changed=changed
    )


def _new_one(core: str, base: Statement) -> Statement | None:
    """ "I upgraded to a Pixel 9" may not say what it is a new one of. Its slot is then "?"."""
    if not (found := _NEW_ONE.fullmatch(core)):
        return None
    value, thing, former = found["value"], found["thing"] or "", found["old"] or found["was"] or ""
    if named := re.fullmatch(r"an? (?:brand[ -])?new ([\w ]+?)(?:[,:] | - )(?:it's )?(.+)", value):
        thing, value = named.groups()
    if thing and not is_a(thing, "things", "attributes") and make_of(thing) and make_of(thing) != thing:
        thing, former = "", thing
    if thing and (mine := _mine(f"my {thing} is {value}", base)):
        return replace(mine, changed=True, former=former)
    make = make_of(value) or make_of(former)
    bare = re.sub(r"^an? (?:brand[ -])?new ", "", value)
    thing = make or (bare if is_a(bare, "things") else "")
    slot = f"my {thing}" if thing else "?"
    return replace(
        base,
        slot=slot,
        value=value,
        holds="usually one",
        lasting=bool(thing),
        changed=True,
        thing=thing,
        former=former,
    )


def _owned(core: str, base: Statement) -> Statement | None:
    found = re.fullmatch(rf"(?:{_DO}(?:have|got|adopted)|{_I}(?P<gone>sold|got rid of|gave away)) {_V}", core)
    if not found:
        return None
    value, negated = found["value"], bool(found["no"] or found["gone"])
    noun = re.sub(r"^(?:an?|my|our|the|any|no|\d+) | (?:called|named|who|and)\b.*", "", value)
    negated |= value.startswith("no ")
    base = replace(
        base, value=value, negated=negated, lasting=True, changed=base.changed or bool(found["gone"])
    )
    if is_a(noun, "people", "pets") and len(noun.split()) <= 3:
        counted = re.match(r"\d", value) and " and " not in value
        slot = f"count of {' '.join(sorted(stems(noun)))}" if counted else "have"
        return replace(base, slot=slot, holds="one" if counted else "many", thing=noun.split()[-1])
    thing = make_of(noun) or (noun.split()[-1] if is_a(noun, "things") else "")
    if thing and re.match(r"an? |my |our |the |no ", value) and len(noun.split()) <= 4:
        named = bool(make_of(noun)) and noun not in ("gpu", "cpu")
        holds: Holds = "usually one" if named else "many"
        return replace(base, slot=f"my {thing}" if named else "have", holds=holds, thing=thing)
    return None


def _mine(core: str, base: Statement) -> Statement | None:
    named = _NAMED.fullmatch(core)
    if not (found := named or _MINE.fullmatch(re.sub(r"'s (?=[\w ]+ (?:is|are) )", "_s ", core))):
        return None
    parts, (thing, value) = (
        found.groupdict(),
        (found[part].replace("_s", "'s") for part in ("thing", "value")),
    )
    verb = (parts.get("verb") or "").removesuffix("s")
    proper = bool(re.search(rf"\b(?=[A-Z\d])(?i:{re.escape(re.sub(r'^an? ', '', value))})", base.text))
    sort = "name" if named else _VERBS.get(verb) or shape(value)
    read = _of_someone if is_a(thing, "people", "pets") else _of_something
    sort, holds, lasting = read(thing, value, sort, proper)
    thing = _SAME_THING.get(thing, thing)
    return replace(
        base,
        slot=f"my {' '.join(words(thing))} {sort}".strip(),
        value=re.sub(r"^(?:called|named) ", "", value),
        holds=holds,
        negated=bool(parts.get("no") or parts.get("isnt")) or verb == "hate",
        lasting=lasting and not core.startswith("the "),
        thing=thing,
    )


def _of_someone(_: str, value: str, sort: str, proper: bool) -> tuple[str, Holds, bool]:
    """There may be two sisters, and much is true of each."""
    if not sort:
        named = proper and not value.startswith(("a ", "an ")) and len(value.split()) <= 2
        sort = "trait" if is_a(value, "traits") else "job" if is_a(value, "jobs") else "name" * named
    sort = {"number": "age"}.get(sort, sort)
    lasting = sort not in ("", "place", "day", "date", "time", "colour", "goes")
    return sort, "many" if sort in ("", "liking", "trait", "allergy", "goes") else "usually one", lasting


def _of_something(thing: str, value: str, sort: str, proper: bool) -> tuple[str, Holds, bool]:
    if is_a(thing, "attributes", "labels") or re.match(r"favou?rite ", thing):
        passing = re.match(
            r"(?:an? |the )?(?:too|so|very|really|not|still|wrong|bit|mess|coming|getting)\b", value
        )
        # "My password is weak" tells of it, and "my password is Otter7" gives it.
        given = proper or re.search(r"\d|@|favou?rite|blood", f"{thing} {value}") or not is_a(thing, "labels")
        return "date" * thing.endswith(("birthday", "anniversary")), "one", bool(given) and not passing
    if not (sort or proper or make_of(value) or value.startswith(("a ", "an "))):
        return "state", "many", False
    owned = is_a(thing, "things") or bool(make_of(thing))
    habitual = sort == "day" and re.search(r"days\b|\bevery\b|day (?:morning|evening|night)s", value)
    return (
        sort,
        "one",
        bool(habitual or (owned and (sort == "colour" or (not sort and (proper or make_of(value)))))),
    )


def _habit(core: str, base: Statement) -> Statement | None:
    found = re.fullmatch(
        rf"{_DO}(?:usually |always )?(?P<what>(?!\w+ed )[a-z ]+?) (?P<value>(?:on {DAY}(?<=s)"
        rf"|every {DAY}).*)",
        core,
    )
    if (
        not found
        or not stems(found["what"])
        or _VAGUE.search(found["what"])
        or len(found["what"].split()) > 4
    ):
        return None
    thing = re.sub(r"^(?:have|go to|go|do) (?:the |an? )?", "", found["what"])
    slot = f"my {' '.join(words(thing))} day"
    return replace(
        base,
        slot=slot,
        value=found["value"],
        holds="usually one",
        negated=bool(found["no"]),
        lasting=True,
        thing=thing,
    )
