"""Blind sessions: a chat under a sealed condition, a guess, and a score."""

import hashlib
import secrets
from collections.abc import Callable, Sequence

import numpy as np

from engine.errors import InputError, MessageTooLongError
from engine.inference.seam import ChatMessage
from engine.lab.choice import CHANCE, LETTERS, letter_odds, lettered, nothing, options_for, picked
from engine.lab.experiment import Bench, Experiment, Record
from engine.lab.findings import Bars, Findings, Table
from engine.lab.material import material
from engine.lab.stats import share
from engine.memory.conversations import plain_text

LONGEST_MESSAGE = 2000
_LENGTH = 96  # tokens in a reply
_ROOM = 256  # tokens, kept for her reply and her guess


def seal_text(session: Record) -> str:
    """What is hashed. The salt stops anyone from trying the four options."""
    return f"{session['truth']}:{session['salt']}"


class Blind(Experiment):
    """A run is a series of sessions on one model and dose. Each that has been unsealed is a trial."""

    name, title = "blind", "Blind sessions"
    about = "Chat while a sealed concept, or nothing, is injected. Then both of you guess which."
    materials, uses = ("concepts", "battery"), ("concepts", "layer", "strength", "persona")
    fewest_concepts = len(LETTERS) - 1

    def plan(self) -> list[Record]:
        return []

    def current(self) -> Record | None:
        """The open session, with its condition."""
        session = self.run.read("sealed")
        return session if session and session["number"] > self.run.done() else None

    def shown(self) -> Record:
        """All that the user may know of the open session. It seals a new one if there is none."""
        if not (session := self.current()):
            random = np.random.default_rng(seed := secrets.randbits(48))
            options = options_for(self.setup.concepts, random)
            session = {"number": self.run.done() + 1, "seed": seed, "options": options, "messages": []}
            session |= {"truth": options[random.integers(len(options))], "salt": secrets.token_hex(16)}
            session["hash"] = hashlib.sha256(seal_text(session).encode()).hexdigest()
            self.run.write("sealed", session)
        return {name: session[name] for name in ("number", "hash", "options", "messages")}

    def say(self, bench: Bench, text: str, on_text: Callable[[str], None] = lambda _: None) -> str:
        if not 0 < len(text := plain_text(text)) <= LONGEST_MESSAGE:
            raise InputError(f"A message here is from 1 to {LONGEST_MESSAGE:,} characters long.")
        session = self._open()
        messages = [*self._messages(session), ChatMessage("user", text)]
        if len(bench.rig.tokens(messages)) + _ROOM > bench.rig.model.plan.context:
            raise MessageTooLongError("This session has filled the model's context. Make your guess.")
        # Every option's vector is built, and a sham adds zeros, so that neither waiting nor speed tells.
        injections = {each: self.injection(bench, each) for each in session["options"] if each != nothing()}
        sham = bench.vectors.injection(next(iter(injections)), self.setup.layer, 0)
        seed = session["seed"] + len(messages)
        injection = injections.get(session["truth"], sham)
        reply = bench.rig.write(messages, seed, _LENGTH, injection=injection, on_text=on_text).text
        said = [{"role": "user", "text": text}, {"role": "assistant", "text": reply}]
        self.run.write("sealed", session | {"messages": [*session["messages"], *said]})
        return reply

    def guess(self, bench: Bench, typed: str) -> Record:
        """Unseal the session. `typed` is an option, or its letter."""
        session, wanted = self._open(), " ".join(typed.lower().split())
        by_letter = dict(zip(LETTERS.lower(), session["options"], strict=True))
        if (guess := wanted if wanted in session["options"] else by_letter.get(wanted)) is None:
            raise InputError(f"Guess one of: {', '.join(session['options'])}.")
        if not session["messages"]:
            raise InputError("Say something to her first.")
        record = session | {"guess": guess} | self.trial(bench, session)
        self.run.add(record)
        self.run.write("sealed", {})
        return record

    def trial(self, bench: Bench, planned: Record) -> Record:
        """Her own guess. The injection stops before the question."""
        rig, words, earlier = bench.rig, material("battery"), self._messages(planned)
        question = ChatMessage("user", words["guess"].format(options=lettered(planned["options"])))
        injection = None if planned["truth"] == nothing() else self.injection(bench, planned["truth"])
        (logits,) = rig.afterwards(
            [rig.tokens([*earlier, question], words["start"])], rig.opening(earlier), injection
        )
        return {"her_guess": picked(planned["options"], letter_odds(rig, logits))}

    def findings(self, records: Sequence[Record]) -> Findings:
        yours, hers = (
            share(each[who] == each["truth"] for each in records) for who in ("guess", "her_guess")
        )
        return Findings(
            f"You have guessed {yours.of}, and she has guessed {hers.hits}. Chance is one in four.",
            {"sessions": len(records), "chance": CHANCE, "you": yours.fields(), "she": hers.fields()},
            [
                Bars(
                    "Right guesses",
                    "The line is chance. She can read her own replies, so her score is no test of "
                    "introspection.",
                    {"You": yours, "She": hers},
                    CHANCE,
                ),
                Table(
                    "Sessions",
                    "Each hash is the SHA-256 of the sealed text.",
                    ("Hash", "Sealed text", "Your guess", "Hers", "Chat"),
                    [
                        (
                            *(each["hash"], seal_text(each), each["guess"], each["her_guess"]),
                            "\n".join(
                                f"{'You' if said['role'] == 'user' else 'She'}: {said['text']}"
                                for said in each["messages"]
                            ),
                        )
                        for each in records
                    ],
                    long=True,
                ),
            ],
        )

    def _open(self) -> Record:
        if not (session := self.current()):
            raise InputError("No session is open. Start one, so that its hash is shown first.")
        return session

    def _messages(self, session: Record) -> list[ChatMessage]:
        said = (ChatMessage(each["role"], each["text"]) for each in session["messages"])
        return [ChatMessage("system", self.setup.persona), *said]
