"""The forms of words in which people tell of themselves. statements.py applies them."""

import re
from typing import Literal

Holds = Literal["one", "usually one", "many"]
OPENING = re.compile(
    r"(?:(?:actually|btw|by the way|fyi|also|oh|and|but|well|so|just so you know|for the record|update"
    r"|correction|no|nope|sorry|wait|hi|hello|hey|luna|ok|okay|these days|nowadays|now)\b[,:.! ]*)*"
)
CLOSING = re.compile(
    r"(?:,? (?:now|nowadays|these days|any ?more|any longer|instead|too|as well|by the way|btw|actually|again"
    r"|fyi|just so you know|a lot|very much|from now on))*[.! ]*$"
)
ASIDE = re.compile(r"(?i),? (?:by the way|btw|fyi|just so you know)$")
CHANGE = re.compile(
    r"\b(?:now|nowadays|these days|any ?more|no longer|instead|actually|correction|update|my new|moved"
    r"|changed"
    r"|switched|upgraded|turned)\b|^(?:no|nope|sorry)\b"
)
_ADVERB = (
    r"(?:(?:really|also|now|just|still|actually|currently|absolutely|quite|recently|finally|very|severely) )*"
)
I_HAVE = rf"(?:i|we)(?:'ve| have(?= (?:\w+ )?(?:\w+ed|got|bought|sold|given|quit)\b))? {_ADVERB}"
I_AM = rf"(?:i'm|im|i {_ADVERB}am|we're|we are) {_ADVERB}(?P<no>not |no longer )?"
_OR_AM = I_AM.replace("<no>", "<not>")  # for a pattern that has `I_DO` in it too
I_DO = rf"{I_HAVE}(?P<no>don't |dont |do not |no longer |never |can't |cannot )?{_ADVERB}"
VALUE = r"(?P<value>.+)"
VAGUE = re.compile(
    r"\b(?:it|that|this|those|these|them|him|he|she|they|you|your|yours|u|here|there|what|when|how|why|if|because|but|maybe"
    r"|probably|something|anything|nothing|everything|today|tonight|tomorrow|right now|at the moment|lol"
    r"|haha|jk|joking"
    r"|kidding|please|help|can|could|should|would|need|want|idea|problem|question|issue|error)\b|[?:;\"“]"
    r"|, (?:i|so) "
)
# Each is a pattern, its slot, and how many values that slot holds.
FRAMES: list[tuple[str, str, Holds]] = [
    (
        rf"(?:my (?:first )?name(?: is|'s)(?: now)?|(?:you can |please )?call me|i'm called|i go by) {VALUE}",
        "name",
        "one",
    ),
    (rf"(?:{I_AM}|{I_HAVE}turned |my age is )(?P<value>\d\d?)(?: years? old)?", "age", "one"),
    (rf"{I_DO}live in (?=an? ){VALUE}", "dwelling", "usually one"),
    (rf"{I_DO}live (?:near|by|with) {VALUE}", "nearby", "many"),
    (rf"(?:{I_DO}live|{_OR_AM}(?:living|based)) (?:in|at(?= \d)) {VALUE}", "home", "one"),
    (
        rf"{I_HAVE}(?:moved|relocated)(?: house| home| back)?(?: from [\w ]+)? to (?!an? ){VALUE}",
        "home",
        "one",
    ),
    (rf"(?:{I_AM}(?:originally )?from|{I_HAVE}come from) {VALUE}", "origin", "usually one"),
    (rf"{I_HAVE}grew up in {VALUE}", "childhood", "usually one"),
    (rf"i was born in (?=\D+$){VALUE}", "birthplace", "one"),
    (rf"(?:i was born on|my birthday(?: is|'s)(?: on)?) {VALUE}", "birthday", "one"),
    (rf"i was born in {VALUE}", "birth year", "one"),
    (
        rf"{I_DO}work (?:at |from |on )?(?P<value>home|nights?|weekends?|remotely|(?:part|full)[ -]time)",
        "working",
        "many",
    ),
    (
        rf"(?:{I_DO}work|{I_HAVE}(?:started working|(?:got|started) a (?:new )?job)) (?:at"
        rf"|for) (?!\d){VALUE}",
        "employer",
        "usually one",
    ),
    (rf"(?:{I_DO}work as|my (?:job|profession|occupation) is(?= an? )) {VALUE}", "job", "usually one"),
    (rf"{I_DO}drive (?=an? ){VALUE}", "my car", "usually one"),
    (rf"{I_AM}allergic to {VALUE}", "allergy", "many"),
    (rf"{I_DO}have an? (?:severe |mild |bad )?(?P<value>[\w ]+) allergy", "allergy", "many"),
    (rf"{I_DO}have (?P<value>an? [\w ]+ intolerance|co?eliac disease)", "trait", "many"),
    (rf"{I_DO}have an allergy to {VALUE}", "allergy", "many"),
    (
        rf"(?:{I_DO}(?:like|love|enjoy|adore|prefer)|{_OR_AM}(?:into|fond of|a (?:big "
        rf"|huge )?fan of)) {VALUE}",
        "liking",
        "many",
    ),
    (rf"{I_HAVE}(?P<no>hate|dislike|detest|can't stand|cannot stand) {VALUE}", "liking", "many"),
    (rf"{I_AM}(?:afraid|scared|terrified) of {VALUE}", "fear", "many"),
    (rf"{I_AM}(?:learning|studying) {VALUE}", "study", "many"),
    (rf"{I_DO}(?P<slot>eat|drink|speak|play|own|study|teach|collect|support|wear|use) {VALUE}", "", "many"),
    (rf"{I_DO}(?P<slot>smoke|drink|drive)(?P<value>)", "", "many"),
    (
        rf"{I_HAVE}(?P<no>stopped|quit|gave up|given up) (?P<slot>smok|drink|driv|eat|play|us"
        r"|study)ing ?(?P<value>.*)",
        "",
        "many",
    ),
]
ENDED = {
    "left": re.compile(
        rf"{I_HAVE}(?:left|quit|resigned from|lost(?= my job))(?: (?:my job|working) (?:at|for|as))? {VALUE}"
    ),
    "sold": re.compile(rf"{I_HAVE}(?:sold|got rid of|gave away|scrapped) {VALUE}"),
    "died": re.compile(rf"{VALUE} (?:has )?(?:died|passed away)"),
}
# What each slot's value is not: "call me later" gives no name, nor "I live in hope" a home.
FIGURES = {
    "name": r"an?|at|in|on|back|later|soon|again|now|crazy|old|stupid|not|spelled|spelt|too|so|the",
    "home": (
        r"hope|fear|denial|dread|my|\w+days?|the (?!u[ks]|usa|netherlands|united|country|north|south|east"
        r"|west)\w+"
    ),
    "dwelling": r"an? (?:world|dream|fantasy|bubble|simulation|society|state of)",
    "allergy": r"mornings?|\w+days?|work|exercise|people|stupid\w*|drama|meetings|bullshit",
    "liking": r"(?:the|option|number|both|either) (?-i:[a-z\d]\w*)|both|either",
    **dict.fromkeys(("use", "wear", "play"), r"an?|my|to|with|along|around|dumb"),
}
NEW_ONE = re.compile(
    rf"{I_HAVE}(?:(?:upgraded|downgraded|switched|changed|swapped|replaced|moved|traded in)(?: over)?"
    r"(?: (?:my|our) (?P<thing>[\w ]+?))?(?: from (?P<old>.+?))? (?:to|with|for)|(?:got|bought"
    r"|have) (?=an? (?:brand[ -])?new ))"
    r" ?(?P<value>.+?)(?: from (?P<was>.+))?"
)
MINE = re.compile(
    r"(?:my|our|the) (?:new |current )?(?P<thing>[\w' -]{1,40}?)(?:(?:'s| is| are) (?:now )?(?P<no>not "
    r"|no longer )?"
    r"| (?P<isnt>isn't|aren't) |(?: has| have)? (?:been )?(?:(?P<moved>moved)|changed|switched"
    r"|rescheduled) to "
    r"|(?: now)? (?P<verb>lives?|works?|likes?|loves?|hates?|starts?|meets?|goes) )(?P<value>.+)"
)
ALLERGY = re.compile(
    r"(?:my|our) (?P<thing>[\w -]+?) has an? (?:severe |mild |bad )?(?P<value>[\w ]+) allergy"
)
NAMED = re.compile(r"(?:my|our) (?:new )?(?P<thing>[\w -]+?)(?:'s|s') names? (?:is|are) (?P<value>.+)")
VERBS = {"live": "home", "work": "employer", "goe": "goes"} | dict.fromkeys(
    ("like", "love", "hate"), "liking"
)
SAME_THING = {
    "gpu": "graphics card", "video card": "graphics card", "cpu": "processor", "os": "operating system",
    "smartphone": "phone", "mobile": "phone",
}  # fmt: skip
