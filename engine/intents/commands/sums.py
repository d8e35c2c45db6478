"""Sums, units and word problems."""

import re
from fractions import Fraction

from engine.errors import InputError
from engine.intents.intent import CommandContext, Intent, Outcome, Utterance
from engine.language.arithmetic import NotASumError, calculate, in_symbols
from engine.language.numbers import plain
from engine.language.stories import solve
from engine.language.units import comparable, converted, part_of, unit_named

_ASKING = (
    r"(?:(?:tell me|do you know|i need to know|help me with) )?(?:what(?:'s|s| is| does| do you get for"
    r"|(?= percent))"
    r"|how much is|calculate|compute|work out|evaluate|solve|find|give me)?:? "
    r"?(?:the (?:value|result|answer) (?:of|to) )?"
)
_SETTLED = r"(?: ?=| equals?(?: to)?| make| is| come to)?(?: what| ?\?)?"
_OPERATION = r"(?:[\d)]|pi) ?(?:[-+*/×÷^%²³!(]|[a-z])|[a-z√] ?\(?[-\d]"
_LOOKS_ELSE = (
    r"\d+(?:-\d+)+|\d+/\d+/\d+|\d+/\d+|\(\d+\) ?[\d -]+|\+[\d ()-]+|\d+ ?[%!x]|\d+x\d+|\d+e\d+|0x\w+"
)
_AMOUNT = (
    r"(?P<amount>-?\d{1,15}(?:,\d{3})*(?:\.\d{1,9})?|(?:\d{1,3} )?\d{1,3}/[1-9]\d{0,2}|an?(?= )"
    r"|half an?(?= )) ?"
    r"(?P<source>[a-z°][a-z°/. ]{0,24}?)"
    r"(?:,?(?: and)? ?(?P<more>\d{1,3}(?:\.\d{1,3})?) ?(?P<part>[a-z.]{0,12}?))?"
)
_CONVERSIONS = (
    rf"(?:convert |change |{_ASKING}|how (?:far|long|heavy|hot|fast|tall) is ){_AMOUNT} (?:in|to|into|as) "
    r"(?P<target>[a-z°/. ]{1,24})",
    rf"how many (?P<target>[a-z°/. ]{{1,24}}?) (?:(?:are |is )?(?:there )?(?:in|to)|is|are|make"
    rf"|makes) {_AMOUNT}",
)
_QUESTION = (
    r"\b(?:how (?:many|much|old|far|long|fast)|what (?:is|'s) (?:left|in|the total)|what's "
    r"(?:left|in))\b[^.?!]*[.?! ]*$"
)
_ADVICE = (
    r"\b(?:should|recommend|best|safe|healthy|normal|usually|typically|average|calories|worth|afford"
    r"|substitute|recipe|tax|interest)\b"
)
_WORKED = (
    r"\b(?:left|remain\w*|in total|total|altogether|in all|change|each|now|besides|older|younger|times as"
    r"|per hour|mph|km/h)\b"
)


def read_sum(utterance: Utterance) -> Intent | None:
    asked = re.fullmatch(rf"({_ASKING})(.+?){_SETTLED}", utterance.words)
    if not asked or not re.search(_OPERATION, sum_ := asked[2]):
        return None
    # With no question around them, these are dates, scores, sizes and phone numbers.
    if re.fullmatch(_LOOKS_ELSE, sum_) and (
        sum_ == utterance.words or sum_ in ("24/7", "9/11") or sum_.count("/") + sum_.count("-") > 1
    ):
        return None
    try:
        calculate(sum_)
    except NotASumError:
        return None
    except InputError:
        pass  # it is a sum, and the reply will say why it has no answer

    def act(command: CommandContext) -> Outcome:
        value = command.use("calculate", {"expression": sum_}, lambda: calculate(sum_))
        written = utterance.source(*asked.span(2))
        if (
            re.search("[a-z]{3}", sum_)
            and len(re.findall(r"[-+*/]+|sqrt", in_symbols(sum_))) > 1
            and "%" not in sum_
            and " of " in sum_
        ):
            written = in_symbols(sum_)  # words can be grouped in more than one way, so show which she took
        sign = "≈" if value.startswith("about") else "="
        return Outcome(
            f"{written} {sign} {value.removeprefix('about ')}", {"value": value.removeprefix("about ")}
        )

    return Intent("calculation", act=act)


def read_conversion(utterance: Utterance) -> Intent | None:
    """As in "5 miles in km" and "how many ounces are in a pound?"."""
    words = re.sub(r"""(?<=\d)['′] ?(\d{1,2})(?:["″]|'')?""", r" ft \1", utterance.words)
    asked = next(filter(None, (re.fullmatch(pattern, words) for pattern in _CONVERSIONS)), None)
    if not asked:
        return None
    whole, _, smaller = asked["target"].partition(" and ")
    source, target = unit_named(asked["source"]), unit_named(whole)
    if not (source and target and (units := comparable(source, target))):
        return None
    source, target = units
    written = re.sub("^half.*", "1/2", re.sub("^an?", "1", asked["amount"])).replace(",", "")
    given = [(sum(map(Fraction, written.split()), Fraction(0)), source)]
    if asked["more"]:
        if written.startswith("-") or not (second := part_of(source, asked["part"])):
            return None
        given.append((Fraction(asked["more"]), second))
    part = part_of(target, smaller) if smaller else None
    if smaller and not part:
        return None

    def act(command: CommandContext) -> Outcome:
        return Outcome(
            command.use("calculate", {"expression": utterance.words}, lambda: converted(given, target, part))
        )

    return Intent("calculation", act=act)


def carry_on(utterance: Utterance) -> Intent | None:
    """As in "times 3", after a sum."""
    words = {"double it": "times 2", "halve it": "divided by 2"}.get(utterance.words, utterance.words)
    step = re.fullmatch(
        r"(?:what(?:'s| is) )?(?:that |it )?((?:[-+*/x×÷]|plus|minus|times|divided by|multiplied by) "
        r"?[\d.,]+%?|squared)",
        words,
    )
    if not step or "value" not in utterance.context:
        return None
    value = utterance.context["value"]
    return read_sum(
        Utterance(
            plain(f"what is {f'({value})' if value.startswith('-') else value} {step[1]}"), utterance.now
        )
    )


def read_story(utterance: Utterance) -> Intent | None:
    text, earlier = utterance.source(0, len(utterance.words)), utterance.context.get("story", "")
    solution = solve(text) or (solve(text, earlier) if earlier else None)
    if solution:

        def act(command: CommandContext) -> Outcome:
            command.use("work_out", {}, lambda: "\n".join(solution.steps))
            return Outcome(solution.answer, {"story": solution.told})

        return Intent("reasoning", act=act)
    return Intent("reasoning") if _is_word_problem(utterance.words, earlier) else None


def _is_word_problem(words: str, earlier: str) -> bool:
    """Numbers are given, and the question is about those, not about the world."""
    question = re.search(_QUESTION, words)
    if not question or re.search(_ADVICE, words):
        return False
    told = f"{earlier} {words[: question.start()]}"
    numbers = len(re.findall(r"\d[\d,.:]*|\b(?:half|twice|double|some)\b", f"{told} {question[0]}"))
    if numbers < 2 or not re.search(r"\d", told):
        return False
    counted = re.match(
        r"how many (?:more )?(?!are|is|do|does|did|will|were|remain|of|can)([a-z]{3,})", question[0]
    )
    if counted:
        return counted[1].removesuffix("s")[:-1] in told or bool(re.search(_WORKED, question[0]))
    return question[0].startswith(("how many", "what")) or bool(re.search(_WORKED, words))
