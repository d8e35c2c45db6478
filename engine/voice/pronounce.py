"""English as the sounds that the voice was trained on, from the CMU Pronouncing Dictionary.

Those are espeak-ng's for British English. Luna does not ship it, since its licence would bind the app.
"""

import gzip
import re
import unicodedata

from engine.paths import ASSETS
from engine.voice.figures import in_words


def _table(pairs: str) -> dict[str, str]:
    return {name: sounds.replace("_", " ") for name, sounds in (each.split("=") for each in pairs.split())}


_SOUNDS = _table(
    """AA=ɑː AE=a AH=ʌ AH0=ə AO=ɔː AW=aʊ AY=aɪ EH=ɛ ER=ɜːɹ ER0=əɹ EY=eɪ IH=ɪ IY=iː IY0=i OW=əʊ OY=ɔɪ UH=ʊ
    UW=uː CH=tʃ DH=ð G=ɡ HH=h JH=dʒ NG=ŋ R=ɹ SH=ʃ TH=θ Y=j ZH=ʒ"""
)
_UNSTRESSED = _table(
    """a=ɐ an=ɐn the=ðə to=tə of=ɒv and=and or=ɔːɹ in=ɪn on=ɒn at=at for=fɔːɹ from=fɹɒm with=wɪð by=baɪ as=az
    is=ɪz are=ɑːɹ was=wɒz were=wɜːɹ be=biː am=am has=haz have=hav had=had can=kan will=wɪl would=wʊd could=kʊd
    should=ʃʊd i=aɪ you=juː he=hiː she=ʃiː it=ɪt we=wiː they=ðeɪ my=maɪ your=jɔːɹ his=hɪz her=hɜːɹ its=ɪts
    their=ðeəɹ that=ðat but=bʌt if=ɪf it's=ɪts i'm=aɪm i'll=aɪl i've=aɪv you're=jɔːɹ than=ðɐn
    live=lˈɪv read=ɹˈiːd lead=lˈiːd use=jˈuːz wind=wˈɪnd close=klˈəʊs"""
)
"""And, last, words that are more often said otherwise than the dictionary first has them."""
_LETTERS = _table(
    """tion=SH_AH0_N ch=CH sh=SH th=TH ph=F ck=K qu=K_W ng=NG ee=IY ea=IY oo=UW ou=AW ai=EY ay=EY oi=OY oa=OW
    au=AO or=AO_R er=ER0 a=AE e=EH i=IH o=AA u=AH y=IY0 c=K h=HH j=JH q=K x=K_S"""
)
"""For a word that is in no dictionary."""
_ENDINGS = {"'s": "Z", "s": "Z", "'": "", "ed": "D", "ing": "IH0 NG", "ly": "L IY0", "ness": "N AH0 S"}
_VOWELS = "aɐɑɒeəɛɜiɪɔʊuʌ"
_PART = 4  # letters, at least, in each half of a compound


class Pronouncer:
    def __init__(self) -> None:
        self._dictionary = b"\n" + gzip.decompress((ASSETS / "voice" / "cmudict.txt.gz").read_bytes())

    def __call__(self, text: str) -> str:
        """With the punctuation that shapes its tune."""
        text = re.sub(r"\s*[—–()]\s*", ", ", in_words(text.replace("’", "'")))
        text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
        parts = re.findall(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]*(?:'[A-Za-z]+)?|[,.;:!?](?!\w)", text)
        said = " ".join(self._word(each) if each[0].isalpha() else each for each in parts)
        said = re.sub(rf"ðə(?= [ˈˌ]?[{_VOWELS}])", "ðɪ", re.sub(r" (?=[,.;:!?])", "", said))
        return re.sub(rf"ɹ(?! ?[ˈˌ]?[{_VOWELS}])", "", said).lstrip(",.;:!? ")

    def _word(self, written: str) -> str:
        word = written.lower()
        if written.isupper() and len(word) > 1 and (len(word) < 3 or not self._listed(word)):
            return " ".join("ˈeɪ" if each == "a" else _as_ipa(self._listed(each), "") for each in word)
        return _UNSTRESSED.get(word) or _as_ipa(self._known(word) or _guessed(word), word)

    def _listed(self, word: str) -> str:
        start = self._dictionary.find(key := f"\n{word} ".encode())
        return (
            ""
            if start < 0
            else self._dictionary[start + len(key) : self._dictionary.index(b"\n", start + 1)].decode()
        )

    def _known(self, word: str) -> str:
        """In the dictionary, in British spelling, with an ending, or as two words run together."""
        american = re.sub(
            r"(?<=[^aeiou])re(?=s?$)",
            "er",
            re.sub(r"(?<=\w\w)our", "or", re.sub("is(?=e|ing|ation)", "iz", word)),
        )
        if found := self._listed(word) or self._listed(american):
            return found
        for ending, sounds in _ENDINGS.items():
            if word.endswith(ending) and (stem := self._listed(word.removesuffix(ending))):
                return f"{stem} {sounds}"
        for at in range(min(len(word) - _PART, 16), _PART - 1, -1):
            if (first := self._listed(word[:at])) and (second := self._listed(word[at:])):
                return f"{first} {second.replace('1', '2')}"
        return ""


def _guessed(word: str) -> str:
    """Letter by letter, with the stress on the first vowel."""
    word = re.sub(r"([^aeiou])\1", r"\1", re.sub(r"c(?=[eiy])", "s", word.replace("'", "")))
    letters = re.findall("|".join([*_LETTERS, "."]), re.sub(r"(?<=\w\w[^aeiou])e$", "", word))
    sounds = " ".join(_LETTERS.get(each, each.upper()) for each in letters)
    sounds = re.sub(r"\bIH$", "IY0", re.sub(r"\bAA$", "OW", re.sub(r"\bAE$", "AH0", sounds)))
    return re.sub(r"\b([AEIOU][A-Z])\d?", r"\g<1>1", sounds, count=1)


def _as_ipa(sounds: str, word: str) -> str:
    said = ""
    for sound in sounds.split():
        name, stress = sound.rstrip("012"), {"1": "ˈ", "2": "ˌ"}.get(sound[-1], "")
        said += stress + (_SOUNDS.get(sound) or _SOUNDS.get(name) or name.lower())
    if re.search("o|[wu]a", word) and not re.search(
        "a[uwl]|ough|water", word
    ):  # the vowel of "hot" and "want"
        said = re.sub(r"[ɑɔ]ː(?!ɹ)", "ɒ", said)
    said = re.sub(rf"ɪɹ(?![ˈˌ{_VOWELS}])|iːɹ", "iəɹ", re.sub(rf"ɛɹ(?![ˈˌ{_VOWELS}])", "eəɹ", said))
    return re.sub("^ə(?!ʊ)", "ɐ", said)
