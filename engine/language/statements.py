"""What a sentence says about the user, and whether it will still be true next month.

A statement gives a value to a slot: "I live in Leeds" puts Leeds in `home`. Two statements can be compared
only through their slots, so one that fits no pattern has none, and displaces nothing.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from engine.language.frames import (
    ALLERGY,
    ASIDE,
    CHANGE,
    CLOSING,
    ENDED,
    FIGURES,
    FRAMES,
    I_AM,
    I_DO,
    I_HAVE,
    MINE,
    NAMED,
    NEW_ONE,
    OPENING,
    SAME_THING,
    VAGUE,
    VALUE,
    VERBS,
    Holds,
)
from engine.language.kinds import DAY, EVENT, group_of, is_a, make_of, shape
from engine.language.numbers import plain
from engine.language.words import sentences, stems, words

_LONGEST_VALUE = 9  # words


@dataclass(frozen=True)
class Statement:
    text: str
    slot: str = ""
    value: str = ""
    """As the user wrote it."""
    holds: Holds = "many"
    negated: bool = False
    lasting: bool = False
    clear: bool = False
    """Its value is short, and leans on nothing else that was said."""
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
        if len(parts) > 1 and not OPENING.fullmatch(parts[0].lower()) and len(parts[0].split()) > 1:
            joined = re.fullmatch(r"(?i)my \w+(?: \w+)?", parts[0])  # "My wife and I live in Leeds"
            yield from [text[start:end]] if joined else parts
        else:
            yield text[start:end]


@lru_cache(maxsize=4096)
def statement(text: str) -> Statement:
    said = plain(text.strip())
    opening = OPENING.match(said.text)
    start = opening.end() if opening else 0
    closing = CLOSING.search(said.text, start)
    end = closing.start() if closing else len(said.text)
    kept = ASIDE.sub("", said.source(start).rstrip(".! "))
    base = Statement(
        kept[:1].upper() + kept[1:] if kept[1:2] != kept[1:2].upper() or kept[:1] == "i" else kept
    )
    base = replace(base, changed=bool(CHANGE.search(said.text)))
    event = EVENT.search(said.text, start, end)
    for read in (_framed, _ended, _identity, _new_one, _owned, _their_allergy, _mine, _habit):
        # A change is as lasting for having happened yesterday.
        over = event and re.search(r"\b(?:\w+ed|got|bought|sold|quit|gave|left|lost)\b", said.text[start:end])
        core = said.text[start : event.start() - 1 if event and over else end]
        if found := read(core, base):
            at = start + core.rfind(found.value)
            value = said.source(at, at + len(found.value)) if found.value else ""
            timed = found.slot.endswith((" day", " date", "birthday"))
            unclear = VAGUE.search(EVENT.sub("", found.value) if timed else found.value)
            clear = not unclear and len(value.split()) <= _LONGEST_VALUE and not text.rstrip().endswith("?")
            found = replace(found, value=value, lasting=found.lasting and clear, clear=clear)
            # "I moved to Paris in 2009" may have been followed by other moves.
            long_ago = over and event and re.fullmatch(r"in \d+|\w+ years ago|last year", event[0])
            return (
                replace(found, holds="usually one", changed=False)
                if long_ago and found.holds != "many"
                else found
            )
    return base


def _framed(core: str, base: Statement) -> Statement | None:
    for pattern, slot, holds in FRAMES:
        if found := re.fullmatch(pattern, core):
            parts, value = found.groupdict(), found["value"]
            verb = {"smok": "smoke", "driv": "drive", "us": "use"}.get(
                parts.get("slot", ""), parts.get("slot")
            )
            if not _plausible(slot or verb or "", value, base.text) and not make_of(value):
                continue
            negated = bool(parts.get("no") or parts.get("not"))
            if verb in ("use", "own") and (make := make_of(value)):
                slot, holds = f"my {make}", "usually one"
            thing = slot.removeprefix("my ") if slot.startswith("my ") else ""
            return replace(
                base,
                slot=slot or verb or "",
                value=value,
                holds=holds,
                negated=negated,
                lasting=True,
                thing=thing,
            )
    return None


def _as_written(value: str, written: str, starts: Iterable[int]) -> str:
    """In the case that it has at one of those places, or nothing.

    A pattern for each value would push the fixed ones out of the cache of compiled patterns.
    """
    return next(
        (each for at in starts if (each := written[at : at + len(value)]).lower() == value.lower()), ""
    )


def _plausible(slot: str, value: str, written: str) -> bool:
    if slot in FIGURES and re.match(
        rf"(?i)(?:{FIGURES[slot]})\b", _as_written(value, written, range(len(written))) or value
    ):
        return False
    return slot != "name" or (
        len(value.split()) <= 3 and bool(re.search(r"(?i:name|called|by)\b|me [A-Z]", written))
    )


def _ended(core: str, base: Statement) -> Statement | None:
    """It is worth keeping only if it ends something that she knows."""
    for how, pattern in ENDED.items():
        if found := pattern.fullmatch(core):
            return replace(base, slot=how, value=found["value"], holds="usually one", changed=True)
    return None


def _identity(core: str, base: Statement) -> Statement | None:
    became = rf"{I_HAVE}(?:became|become|gone|went|got) "
    if not (
        found := re.fullmatch(
            rf"(?:{I_AM}|(?P<became>{became}))(?P<value>(?:an? )?[\w' -]+?)(?: (?:at|in|for|to) .+)?", core
        )
    ):
        return None
    value, slot = found["value"], ""
    holds: Holds = "many"
    bare = re.sub(r"^an? (?:strict )?", "", value).replace(" free", "-free").replace(" handed", "-handed")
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
    if not (found := NEW_ONE.fullmatch(core)):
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
    if not (found := re.fullmatch(rf"{I_DO}(?:have|got|adopted) {VALUE}", core)):
        return None
    value = found["value"]
    if (called := re.fullmatch(r"an? ([\w ]+) ((?:called|named) .+)", value)) and not found["no"]:
        return _mine(f"my {called[1]} is {called[2]}", base)
    noun = re.sub(r"^(?:an?|my|our|the|any|no|\d+) | (?:called|named|who|and)\b.*", "", value)
    base = replace(base, value=value, negated=bool(found["no"]) or value.startswith("no "), lasting=True)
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


def _their_allergy(core: str, base: Statement) -> Statement | None:
    found = ALLERGY.fullmatch(core)
    said = _mine(f"my {found['thing']} is allergic to {found['value']}", base) if found else None
    return replace(said, value=found["value"]) if found and said else None


def _mine(core: str, base: Statement) -> Statement | None:
    named = NAMED.fullmatch(core)
    if not (found := named or MINE.fullmatch(re.sub(r"'s (?=[\w ]+ (?:is|are) )", "_s ", core))):
        return None
    parts = found.groupdict()
    (thing, value) = (found[part].replace("_s", "'s") for part in ("thing", "value"))
    verb = (parts.get("verb") or "").removesuffix("s")
    capitals = (each.start() for each in re.finditer(r"\b[A-Z\d]", base.text))
    proper = bool(_as_written(re.sub(r"^an? ", "", value), base.text, capitals))
    sort = "name" if named else VERBS.get(verb) or shape(value)
    read = _of_someone if is_a(thing, "people", "pets") else _of_something
    if parts.get("moved") and read is _of_someone and not sort:
        sort = "home"
    sort, holds, lasting = read(thing, value, sort, proper)
    thing = SAME_THING.get(thing, thing)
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
        rf"{I_DO}(?:usually |always )?(?P<what>(?!\w+ed )[a-z ]+?) (?P<value>(?:on {DAY}(?<=s)"
        rf"|every {DAY}).*)",
        core,
    )
    if not found or not stems(found["what"]) or VAGUE.search(found["what"]) or len(found["what"].split()) > 4:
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
