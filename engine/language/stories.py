"""Word problems about counts: track who has how many of what, clause by clause, then answer the question.

Every clause must be understood, or the story is given up. A wrong answer is worse than none.
"""

import re
from dataclasses import dataclass, field
from fractions import Fraction

from engine.language.numbers import figure, listed, plain

_VERBS = {
    "has": "has have had hold holds held contain contains contained own owns owned keep keeps",
    "gains": "buy buys bought get gets got find finds found receive receives received earn earns earned win "
    "wins won pick picks picked collect collects collected catch catches caught bake bakes baked make "
    "makes made gain gains gained",
    "loses": "spend spends spent eat eats ate lose loses lost sell sells sold use uses used drop drops "
    "dropped "
    "break breaks broke drink drinks drank pay pays paid donate donates donated throw throws threw pop "
    "pops popped burn burns burned",
    "adds": "add adds added put puts place places placed",
    "takes": "take takes took remove removes removed steal steals stole borrow borrows borrowed",
    "gives": "give gives gave lend lends lent hand hands handed",
}
_ACTS = {verb: act for act, verbs in _VERBS.items() for verb in verbs.split()}
_VERB = "|".join(_ACTS)
_RESERVED = (
    "more|fewer|less|each|every|per|of|from|to|in|into|on|at|out|away|for|than|left|are|is|were|was|not|do"
    "|does|did|will|now|there|with|times"
)
_WORD = rf"(?!(?:{_RESERVED})\b)[a-z]+"
_WHO = (
    rf"(?:(?:an?|the|my|his|her|our|your|their) {_WORD}(?: {_WORD})??"
    rf"|(?!(?:an?|the|half|all|some|another|never|nobody)\b){_WORD})"
)
_ITEM = rf"{_WORD}(?: {_WORD})?"
_AMOUNT = (
    r"(?P<count>\d{1,15}(?:\.\d{1,4})?|all but \d{1,15}|an?|another(?: \d{1,15})?|no|half|all|them all)"
    r"(?P<more> more)?"
)
_SOME = (
    rf"{_AMOUNT}(?: of (?:them|it|those|these)|(?: of)?(?: (?:the|my|his|her|their|its))? "
    rf"(?P<item>{_ITEM}))??"
)
_PLACE = rf"(?: (?P<way>in|into|on|onto|at|inside|to|from|out of|off) (?P<place>{_WHO}))?"
_GO = (
    r"(?:fl[yi]\w*|flew|swims?|swam|runs?|ran|walks?|walked|hops?|hopped|go|goes|went|rolls?|rolled) "
    r"(?:away|off|out|home)|(?:gets?|got|falls?|fell) (?:off|out)|leaves?|left|die[sd]?|breaks?|broke"
    r"|escape[sd]?|pops?|popped|melt(?:s|ed)?|(?:is|are|was|were|gets?|got) "
    r"(?:eaten|sold|lost|broken|spent|used|stolen|removed|taken(?: out| away)?)"
)
_COME = (
    r"return(?:s|ed)?|(?:comes?|came|fl[yi]\w*|flew) back|(?:gets?|got) (?:on|in)|arrive[sd]?"
    r"|join(?:s|ed)?(?: them)?|land(?:s|ed)?"
    r"|(?:comes?|came|walks?|walked|fl[yi]\w*|flew) in|comes?|came|boards?|enter(?:s|ed)?"
    r"|(?:is|are|was|were) (?:added|born)"
)
_ASIDES = (
    r"\b(?:and )?then\b|^(?:and|so|if|suppose|imagine|say|ok|okay)\b"
    r"|\b(?:later|now|also|only|just|still|initially|currently|after that|at 1st|to (?:start|begin) with)\b"
)
_PLURALS = {
    "people": "person",
    "children": "child",
    "men": "man",
    "women": "woman",
    "mice": "mouse",
    "geese": "goose",
}
_MONEY = {"$": "dollars", "£": "pounds", "€": "euros"}
Pile = tuple[str, str]
"""A holder and an item."""


class _Lost(Exception):
    """The story has gone beyond what is tracked here."""


@dataclass(frozen=True)
class Solution:
    answer: str
    steps: tuple[str, ...]
    told: str
    """The statements alone, for a next question to build on."""


def _singular(item: str) -> str:
    *kind, noun = item.split()
    return " ".join(
        [*kind, _PLURALS.get(noun) or re.sub(r"(?:ie|y)$|(?<=[xhso])e$", "", re.sub(r"(?<!s)s$", "", noun))]
    )


@dataclass
class _World:
    piles: dict[Pile, Fraction] = field(default_factory=dict)
    unknown_start: set[Pile] = field(default_factory=set)
    moved: dict[tuple[str, str, str], Fraction] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    pronouns: dict[str, str] = field(default_factory=dict)
    things: set[str] = field(default_factory=set)
    """Holders that are containers or places, from which anybody may take."""
    steps: list[str] = field(default_factory=list)
    subject: str = ""
    verb: str = ""
    item: str = ""

    def tell(self, clause: str) -> None:
        if m := re.fullmatch(rf"there (?:is|are|was|were) {_SOME}{_PLACE}", clause) or re.fullmatch(
            rf"{_SOME} (?:is|are|was|were|sit|sat)(?: [a-z]+ing)?(?= (?:in|on|at|inside) ){_PLACE}", clause
        ):
            self.subject, self.verb = self.holder(m["place"]) if m["place"] else "there", "has"
            self.things.add(self.subject)
            self._act("has", self.subject, m, None)
        elif m := re.fullmatch(rf"{_SOME} (?:(?P<go>{_GO})|{_COME})", clause):
            pile = self._only(self._item(m["item"]))
            self._change(pile, self._count(m, pile) * (-1 if m["go"] else 1))
            self.verb = ""
        elif m := re.fullmatch(
            rf"({_WHO}) (?:has|have|had) (?:(\d+) (more|fewer|less)(?: ({_ITEM}))? than"
            rf"|(twice|half|\d+ times) as many(?: ({_ITEM}))? as) ({_WHO})",
            clause,
        ):
            theirs = self._known((self.holder(m[7]), self._item(m[4] or m[6])))
            times = Fraction({"twice": "2", "half": "1/2"}.get(m[5], (m[5] or "1").split()[0]))
            self.subject = self.holder(m[1])
            self._set(
                (self.subject, self.item), theirs * times + int(m[2] or 0) * (1 if m[3] == "more" else -1)
            )
        elif m := re.fullmatch(
            rf"(?:(?:(?P<who>{_WHO}) )??(?P<verb>{_VERB})(?: away| out| up| back)?(?: (?P<to>{_WHO}))?? "
            rf")?{_SOME}(?: away| out| back| in(?= ?$))?{_PLACE}",
            clause,
        ):
            # With no verb, "3 pears" goes on from the last clause. "3 hide" has a verb that is not known.
            plural = bool(m["item"] and (m["item"].endswith("s") or m["item"] in _PLURALS))
            if not m["verb"] and m["item"] and plural == (m["count"] in ("1", "a", "an")):
                raise _Lost
            self.subject = self.holder(m["who"]) if m["who"] else self.subject
            self.verb = m["verb"] or self.verb
            if not self.verb or not self.subject or (m["to"] and _ACTS[self.verb] != "gives"):
                raise _Lost
            other = m["to"] or m["place"]
            self._act(_ACTS[self.verb], self.subject, m, self.holder(other) if other else None)
        else:
            raise _Lost

    def _act(self, act: str, who: str, m: re.Match[str], other: str | None) -> None:
        item = self._item(m["item"])
        own, theirs = (who, item), (other or "", item)
        if act == "has":
            if other and m["way"] in ("in", "inside", "on"):
                self.things.add(other)
                own = theirs
            if own in self.piles or m["more"]:
                raise _Lost
            self._set(own, self._count(m, None))
            return
        others = {self.names[each] for _, each in self.piles if each != item}
        family = _verb_family(self.verb)
        if (family in ("make", "bake") and others) or (
            family in ("buy", "sell") and others & {*_MONEY.values()}
        ):
            raise _Lost  # that used up, or brought in, something that the story does not count
        source: Pile | None
        target: Pile | None
        if act == "gains" or (act == "takes" and m["more"] and m["item"] is None and not self.moved):
            source = theirs if theirs in self.piles and m["way"] in ("from", "out of") else None
            target = own
            if own not in self.piles and any(holder in self.things for holder, _ in self.piles):
                raise _Lost  # did they go into the container?
        elif act == "adds":
            target = theirs if other else self._only(item, new=True)
            source = own if own in self.piles and own != target else None
        elif act == "takes":
            source = theirs if other else self._only(item)
            target = None if source == own else own
        else:
            source = own if own in self.piles else self._only(item)
            if source != own and not (source[0] in self.things or not m["item"]):
                raise _Lost  # somebody else's own, perhaps
            target = theirs if act == "gives" and other else None
        if act == "gives" and own not in self.piles and theirs in self.piles:
            source, target = None, theirs
        count = self._count(m, source)
        key = (who, family, item)
        self.moved[key] = self.moved.get(key, Fraction(0)) + count
        for pile, sign in ((source, -1), (target, 1)):
            if pile:
                self._change(pile, sign * count)

    def holder(self, words: str) -> str:
        name = words.split()[-1]
        if name in ("he", "she", "him", "her", "they", "it"):
            pronoun = {"him": "he", "her": "she"}.get(name, name)
            others = {"i", "you", *(who for each, who in self.pronouns.items() if each != pronoun)}
            fitting = {
                who for who, _ in self.piles if who not in others and (who in self.things) == (name == "it")
            }
            if pronoun not in self.pronouns and len(fitting) != 1:
                raise _Lost  # a name does not say who "she" is
            return self.pronouns.setdefault(pronoun, min(fitting, default=""))
        if words.startswith(("a ", "an ", "the ")):
            self.things.add(name)
            return " ".join(words.split()[1:]) if len(words.split()) > 2 else name
        return {"me": "i", "we": "i", "us": "i"}.get(name, name)

    def _item(self, words: str | None) -> str:
        if words == "money":
            words = next((name for name in self.names.values() if name in _MONEY.values()), "money")
        if words:
            self.item = _singular(words)
            if self.item not in self.names or words != self.item:
                self.names[self.item] = words
        if not self.item or (not words and len({item for _, item in self.piles}) > 1):
            raise _Lost
        return self.item

    def _count(self, m: re.Match[str], of: Pile | None) -> Fraction:
        count = m["count"]
        if count.startswith(("all", "half", "them")):
            whole = self._known(of)
            return whole / 2 if count == "half" else whole - int(count[8:] or 0)
        return Fraction({"a": "1", "an": "1", "another": "1", "no": "0"}.get(count, count.split()[-1]))

    def _only(self, item: str, *, new: bool = False) -> Pile:
        piles = [pile for pile in self.piles if pile[1] == item and pile not in self.unknown_start]
        holders = {holder for holder, _ in self.piles}
        if not piles and new and len(holders) == 1:
            return (holders.pop(), item)
        if len(piles) != 1:
            raise _Lost
        return piles[0]

    def _known(self, pile: Pile | None) -> Fraction:
        if pile is None or pile not in self.piles:
            raise _Lost
        return self.piles[pile]

    def _set(self, pile: Pile, count: Fraction, how: str = "") -> None:
        if count < 0:
            raise _Lost
        self.piles[pile] = count
        holder = {"i": "you", "you": "me"}.get(pile[0], pile[0])
        self.steps.append(f"{holder}: {how}{self._amount(count, pile[1])}")

    def _change(self, pile: Pile, by: Fraction) -> None:
        if pile not in self.piles and all(holder != pile[0] for holder, _ in self.piles):
            self.unknown_start.add(pile)
        before = self.piles.get(pile, Fraction(0))
        self._set(pile, before + by, f"{figure(before)} {'-' if by < 0 else '+'} {figure(abs(by))} = ")

    def _amount(self, count: Fraction, item: str) -> str:
        name = self.names[item]
        one = (
            _PLURALS.get(name) or re.sub(r"(?<=[xhs])es$|(?<!s)s$", "", name)
            if not name.endswith("ies")
            else ""
        )
        return f"{figure(count)} {one if count == 1 else name}".strip()

    def ask(self, question: str) -> str:
        if m := re.fullmatch(
            rf"what(?:'s| is| else is| remains)(?: left| there)?(?: (?:in|on|inside) (?P<place>{_WHO}))?"
            r"(?: (?:besides|other than|apart from|except(?: for)?|aside from)"
            rf"(?: the| those)?(?: (?P<count>\d+))? (?P<item>{_ITEM}))?",
            question,
        ):
            return self._contents(m)
        noun = rf"(?!remain|altogether|have|has){_WORD}"
        m = re.fullmatch(
            rf"how (?:many|much)(?P<more> more| fewer)?(?: (?P<item>{noun}(?: {noun})?))?(?: of "
            r"them)?(?P<rest>.*)",
            question,
        )
        if not m:
            raise _Lost
        item, rest = self._item(m["item"]), m["rest"]
        total = r"(?: (?:in total|altogether|in all|together|between them|combined))"
        piles = [pile for pile in self.piles if pile[1] == item]
        if not piles:
            raise _Lost
        if asked := re.fullmatch(rf" (?:do|does) ({_WHO}) have than ({_WHO})", rest):
            gap = self._known((self.holder(asked[1]), item)) - self._known((self.holder(asked[2]), item))
            count = -gap if m["more"] == " fewer" else gap
        elif m["more"] and len(piles) == 2 and (asked := re.fullmatch(rf" (?:do|does) ({_WHO}) have", rest)):
            gap = 2 * self._known((self.holder(asked[1]), item)) - sum(self.piles[pile] for pile in piles)
            count = -gap if m["more"] == " fewer" else gap
        elif m["more"]:
            raise _Lost
        elif re.fullmatch(rf"(?: (?:are|is) there| do (?:they|we) have)?{total}| do (?:they|we) have", rest):
            count = sum((self.piles[pile] for pile in piles), Fraction(0))
        elif asked := re.fullmatch(
            rf" (?:do|does|will|would) ({_WHO}) (?:have|hold|contain)(?: left| remaining)?{total}?", rest
        ):
            pile = (self.holder(asked[1]), item)
            count = self._known(self._only(item) if pile[0] == "i" and pile not in self.piles else pile)
        elif asked := re.fullmatch(rf" did ({_WHO}) ({_VERB})(?: away| out)?{total}?", rest):
            count = self.moved.get((self.holder(asked[1]), _verb_family(asked[2]), item), Fraction(-1))
        elif asked := re.fullmatch(
            r"(?: (?:are|is|were|will be))?(?: there)?(?: left(?: over)?| remain(?:s|ing)?)?(?: "
            rf"(?:in|on|inside|at) ({_WHO}))?",
            rest,
        ):
            count = self._known((self.holder(asked[1]), item) if asked[1] else self._only(item))
        else:
            raise _Lost
        if count < 0 or (count.denominator > 1 and self.names[item] not in _MONEY.values()):
            raise _Lost
        return f"{self._amount(count, item)}."

    def _contents(self, m: re.Match[str]) -> str:
        holders = {pile[0] for pile in self.piles if pile not in self.unknown_start}
        holder = self.holder(m["place"]) if m["place"] else holders.pop() if len(holders) == 1 else ""
        held = {item: count for (who, item), count in self.piles.items() if who == holder}
        if not held:
            raise _Lost
        if m["item"]:
            item = _singular(m["item"])
            if item not in held:
                raise _Lost
            if m["count"] and int(m["count"]) > held[item]:
                return f"There {'is' if held[item] == 1 else 'are'} only {self._amount(held[item], item)}."
            held[item] = held[item] - int(m["count"]) if m["count"] else Fraction(0)
        return (
            listed([self._amount(count, item) for item, count in held.items() if count]) + "."
            if any(held.values())
            else "Nothing."
        )


def _verb_family(verb: str) -> str:
    """The same for "eat", "eats" and "ate": each verb's forms are listed together, its plain form first."""
    forms = _VERBS[_ACTS[verb]].split()
    before = forms[: forms.index(verb) + 1]
    return next((form for form in reversed(before) if f"{form}s" in forms or f"{form}es" in forms), verb)


def solve(text: str, earlier: str = "") -> Solution | None:
    """`earlier` is the `told` of a story that this text carries on."""
    words = re.sub(r"(?<=\d),(?=\d{3})", "", plain(text).text).replace("i've got", "i have")
    words = re.sub(r"([$£€])(\d+(?:\.\d+)?)", lambda m: f"{m[2]} {_MONEY[m[1]]}", words)
    question = re.search(r"\b(?:how (?:many|much)|what)\b[^.?!]*[.?! ]*$", words)
    if not question or re.search(r"\b(?:yesterday|ago|earlier|last|before|tomorrow)\b", words):
        return None
    told, world = f"{earlier}. {words[: question.start()]}", _World()
    try:
        for clause in re.split(r"[,;:!?\n]|\.(?!\d)| and | (?<!all )but | then ", told):
            if clause := _bare(clause):
                world.tell(clause)
        return Solution(world.ask(_bare(question[0].strip(".?! "))), tuple(world.steps), told)
    except _Lost:
        return None


def _bare(clause: str) -> str:
    return " ".join(re.sub(_ASIDES, "", clause.strip()).split())
