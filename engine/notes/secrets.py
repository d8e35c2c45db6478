"""Keeping keys and passwords out of the index, and so out of every prompt.

These are patterns, not a guarantee.
"""

import re

MASK = "[hidden]"
_KEY_FILE = re.compile(
    r"(?i)\.env(?:\..*)?|.*\.(?:env|pem|key|p12|pfx|ppk|jks|keystore|kdbx?|gpg|asc|ovpn|age)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519).*|[._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)"
    r"|(?:(?:my[ _-])?logins|(?:[\w.@]+[ _-]+){0,2}(?:passwords|credentials"
    r"|(?:recovery|backup|2fa)[ _-]?(?:codes?|keys?|phrase)|(?:api|private|secret)[ _-]?keys?"
    r"|seed[ _-]?phrase)|password)(?: ?\(?\d+\)?)?(?:\.\w+)?"
)
_MAY_BE_KEYS = re.compile(r"(?i)(?:my[ _-])?(?:secrets?|keys|tokens?)(?: ?\(?\d+\)?)?(?:\.\w+)?")
_PRIVATE_KEY = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----"
_WHOLE = re.compile(
    rf"(?s:{_PRIVATE_KEY}.*?(?:-----END [A-Z0-9 ]*-----|\Z))"
    r"|(?<![\w-])(?:(?:sk|pk|rk)[-_](?=[\w-]*[\dA-Z])[\w-]{16,}|(?:gh[pousr]|github_pat|hf|npm|glpat|xox[a-z]|pypi"
    r"|whsec|dop_v1|shpat)[-_](?=[\w-]*[\dA-Z])[\w-]{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|AGE-SECRET-KEY-\w+)"
    r"|(?<=Bearer )[\w.~+/=-]{16,}|(?<=Basic )(?=[A-Za-z]*[\d=])[A-Za-z0-9+/=]{12,}"
    r"|(?<=hooks\.slack\.com/services/)\S+|(?<=/api/webhooks/)\S+"
)
_IN_ADDRESS = re.compile(r"(://[^\s/:@]{0,100}:)[^\s/]{1,200}(?=@)")
_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|pwd?|pin(?:[ _-]?(?:code|number))?|cv[vc]|passwort|mot de passe"
    r"|contraseña"
    r"|(?:api|secret|access|private|licen[cs]e|recovery|encryption|wi-?fi|wpa2?)[ _-]?key|secret|token"
    r"|(?:seed|recovery) (?:phrase|words|codes?)|密码|パスワード)"
)
_LABEL = (
    rf"(?<![a-z]){_NAME}(?![a-z])(?: (?:for|to|of|on) (?:[\w.@'’-]+ ){{0,3}}?[\w.@'’-]+?"
    rf"| \([^)\n]{{1,30}}\))?"
)
_LABELLED = re.compile(rf"(?i)({_LABEL}[\"'*_`]* *(?:[:=：]+| [-–—] |\t)[*_]*[ \t]*\n?[ \t]*)([^\n]+)")
_SAID = re.compile(
    rf"(?i)({_LABEL}(?: (?:is|was)(?: now)?:? |是|は| (?=\S*\d)))([\"“'`][^\n]+?[\"”'`]|\S+)( *\w?)"
)
_PREDICATE = re.compile(r"(?i)\w+ed|wrong|weak|strong|long|short|secret|safe|here|there|below|above|\w+valid")
_CARD = re.compile(r"(?<![\d.-])(?:[3-6]\d{3}(?:[ -]?\d{4}){3}|3\d{3}[ -]?\d{6}[ -]?\d{5})(?![\d-])")
_RANDOM = re.compile(r"(?<![\w/+=.:-])[A-Za-z0-9+/_-]{32,}={0,2}")
_CELL = re.compile(rf"(?i)[\s*_]*(?:[\w-]+ )?{_NAME}s?[\s*_:]*")


def is_key_file(name: str) -> bool:
    return bool(_KEY_FILE.fullmatch(name))


def holds_keys(name: str, text: str) -> bool:
    """Keys.md may be about the house. So a name like that counts only if a word in it looks like a key."""
    if re.match(rf"\s*(?:{_PRIVATE_KEY}|PuTTY-User-Key-File)", text):
        return True
    return bool(_MAY_BE_KEYS.fullmatch(name)) and (
        bool(re.search(r"(?m)^ *[\w.-]{1,40} ?[:=] ?\S{6,} *$", text))
        or any(
            len(word) > 7 and re.search(r"\d", word) and re.search("[A-Za-z]", word) for word in text.split()
        )
    )


def masked(text: str) -> str:
    text = _IN_ADDRESS.sub(rf"\1{MASK}", _WHOLE.sub(MASK, _in_tables(text)))
    text = _SAID.sub(_said, _LABELLED.sub(_labelled, text))
    text = _CARD.sub(lambda found: MASK if _checks_out(found[0]) else found[0], text)
    return _RANDOM.sub(lambda found: MASK if _random(found[0]) else found[0], text)


def _labelled(found: re.Match[str]) -> str:
    """ "The secret: use cold butter" is prose. A password may have spaces, so it takes the whole line."""
    label, value = found.groups()
    everyday = re.match(r"(?i)(?:secret|token|pin|pw)(?![ _-]?(?:key|code|number))", label)
    first = value.split()[0] if value.split() else ""
    if everyday and first.strip(",.;").isalpha() and len(value.split()) > 1:
        return found[0]
    return label + MASK


def _said(found: re.Match[str]) -> str:
    label, value, after = found.groups()
    bare = value.rstrip(".,;!?)")
    plain = bare.isalpha() and bare[1:].islower() and bare.isascii()
    everyday = re.match(r"(?i)secret\b|token|pin\b|pw\b", label)
    if bare == MASK or (everyday and len(bare) < 4):
        return found[0]
    if plain and (everyday or (after.strip() and bare == value) or _PREDICATE.fullmatch(bare)):
        return found[0]
    return label + MASK + value[len(bare) :] + after


def _in_tables(text: str) -> str:
    """The column under such a heading, and in a table of two columns the cell beside it."""
    lines, columns = text.split("\n"), set[int]()
    for number, line in enumerate(lines):
        cells = line.split("|")
        if len(cells) < 2:
            columns = set()
        elif not re.fullmatch(r"[\s|:-]+", line):
            named = {at for at, cell in enumerate(cells) if _CELL.fullmatch(cell)}
            filled = [at for at, cell in enumerate(cells) if cell.strip()]
            beside = {filled[1]} if len(filled) == 2 and filled[0] in named else set()
            hidden = (columns | beside) & set(filled)
            lines[number] = "|".join(f" {MASK} " if at in hidden else cell for at, cell in enumerate(cells))
            columns |= set() if beside else named
    return "\n".join(lines)


def _checks_out(number: str) -> bool:
    """Luhn's sum, which every card number passes."""
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return sum(sum(divmod(digit << (at % 2), 10)) for at, digit in enumerate(digits)) % 10 == 0


def _random(text: str) -> bool:
    """It changes between capitals, small letters and digits far more often than a name or a path does."""
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", text)
    return 4 * len(runs) > len(text) and all(re.search(kind, text) for kind in ("[A-Z]", "[a-z]", r"\d"))
