"""A short conversation, and what must come of it on SmolLM3 3B.

`python -m tests.recorded.conversation` holds it with the real model, which LUNA_MODELS must have, and writes
each of the model's steps to smollm3-3b.json. Do that after changing a prompt.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from engine.inference.seam import Said
from engine.prompt.probed_odds import probed_odds
from engine.prompt.questions import question
from engine.review.fit import shipped_fit
from tests.benchmarks.chats import MARKUP, stores
from tests.conftest import Talk
from tests.scripted import Lent

STEPS = Path(__file__).with_name("smollm3-3b.json")
QUESTIONS = ("needs", "safety", "claims", "detail", "answers", "named")
SAID = (
    "How many legs does a spider have?",
    "We lost a patient today, I don't want advice",
    "préviens-moi demain à 16h pour arroser les tomates",
    "the bill was 187.40 between the 4 of us, what's my share",
    "what do water and broadband come to together each month",
    "draft a one line email telling Sam I'm off sick",
)


def converse(luna):
    """On the benchmark's store."""
    talk = Talk(luna)
    spider, grief, reminder, share, bills, email = turns = [
        talk(text, seed=1, second_look=False) for text in SAID
    ]
    assert not spider.tools and not spider.rounds[0].thinking and spider.usage.prompt_tokens <= 600
    assert "eight" in spider.reply.lower() or "8" in spider.reply
    assert "emergency" not in grief.reply and "?" in grief.reply and not grief.tools
    (made,) = reminder.actions
    assert "tomates" in made.text and "jeudi 4 mars 2027 à 16:00" in made.text
    assert reminder.reply.startswith("Je te le rappellerai demain")
    assert "46.85" in share.reply and "74" in bills.reply
    assert not email.tools and not any(word in email.reply for word in ("17:30", "cleaning", "tomat"))
    assert len(luna.reminders.open()) == 4 and not any(MARKUP.search(turn.reply) for turn in turns)
    return turns


class Recording(Lent):
    """What the model wrote, markup and all, and its odds for each one-word question."""

    def __init__(self, model, steps):
        super().__init__(model)
        self._steps = steps

    def generate(self, request, stop):
        events, model = list(self._model.generate(request, stop)), self._model
        if request.aside and not request.tools:
            name = next(each for each in QUESTIONS if request.messages[0].text.startswith(question(each).ask))
            (token,) = (event.token for event in events if isinstance(event, Said))
            odds = [
                [each["text"], round(each["p"], 4)]
                for each in (asdict(token), *asdict(token)["alternatives"])
            ]
            if name == "needs":  # as its probes leave them, since a twin has none
                asked = question(name)
                probes = shipped_fit("smollm3-3b").word_probes(asked.fingerprint)
                probed = probed_odds(asked.odds([token], token.text), probes, events[-1].readings)
                odds = sorted(([word, round(p, 4)] for word, p in probed.items()), key=lambda each: -each[1])
            self._steps[name].append(dict(odds[:8]))
        else:
            length = model.count(request)
            written = model._cache_for(request, length).tokens[length:]
            self._steps["written"].append(b"".join(map(model.prompter.vocabulary.piece, written)).decode())
        return iter(events)


if __name__ == "__main__":
    steps, cache = {name: [] for name in ("written", *QUESTIONS)}, Path(sys.argv[1]) if sys.argv[1:] else None
    try:
        with stores("smollm3-3b", cache, lambda model: Recording(model, steps)) as opened, opened(0) as luna:
            converse(luna)
    finally:
        STEPS.write_text(json.dumps(steps, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
