"""Greeting someone who has been away, keeping a recipe, and reflecting on demand."""

import re
from collections.abc import Callable
from dataclasses import replace

from engine.behaviour import Behaviour
from engine.intents.commands.forget import NO
from engine.intents.intent import CommandContext, Intent, Outcome, Utterance, saying
from engine.language.detect import TRANSLATED
from engine.language.phrases import phrase
from engine.memory.conversations import taking_up
from engine.memory.episodes import Episodes
from engine.memory.recipes import Recipes
from engine.tools.tool import Caller

_HELLO = re.compile(
    r"(?:(?:hi+|hey+|hello|hiya|howdy|yo|(?:good )?(?:morning|afternoon|evening)|i'm back)\b"
    r"(?: there| again)?\W*(?:luna\W*)?)+(?:how are (?:you|things)\W*)?"
)
_THANKS = "merci|gracias|danke|bitte|grazie|obrigad[oa]"
_KEEP = r"(?:(?:yes|yeah|yep|sure|ok|okay|please|do|go on|thanks|keep (?:it|them))\b\W*)+"
_REFLECT = (
    r"reflect(?: now| on (?:today|(?:our|your) (?:\w+ )?(?:chats?|conversations?|mistakes|replies"
    r"|day)))?(?: now)?"
    r"|(?:learn from|go over|review) your (?:\w+ )?mistakes(?: now)?"
)


class LearningCommands:
    def __init__(
        self,
        behaviour: Behaviour,
        episodes: Episodes,
        recipes: Recipes,
        reflect: Callable[[Caller], str] | None,
    ) -> None:
        self._behaviour = behaviour
        self._episodes = episodes
        self._recipes = recipes
        self._reflect = reflect

    def read(self, utterance: Utterance) -> Intent | None:
        if (reflect := self._reflect) and re.fullmatch(_REFLECT, utterance.words):

            def act(command: CommandContext) -> Outcome:
                return Outcome(command.use("reflect_now", {}, lambda: reflect(command)))

            return Intent("self", act=act, uses="lessons")
        return self._recipe(utterance) or self._hello(utterance)

    def _hello(self, utterance: Utterance) -> Intent | None:
        greets = len(utterance.plain.text) < 60 and _HELLO.fullmatch(utterance.plain.text)
        if greets and self._behaviour.on("episodes") and (episode := self._episodes.to_greet_with()):
            said = saying(
                "small_talk", episode.greeting(utterance.now), taking_up(episode.id, episode.messages)
            )
            return replace(said, uses="episodes")
        return None

    def _recipe(self, utterance: Utterance) -> Intent | None:
        said = utterance.answer
        if not (offered := utterance.context.get("recipe")):
            return None

        def keep(command: CommandContext) -> Outcome:
            self._recipes.switch(offered, True)
            return Outcome(phrase("steps_kept", command.language))

        def drop(command: CommandContext) -> Outcome:
            self._recipes.erase(offered)
            return Outcome(phrase("steps_dropped", command.language))

        if re.fullmatch(rf"{NO}(?:,? thanks)?", said) or _is_one_of("no_words", said):
            return Intent("memory", act=drop)
        agreed = re.fullmatch(_KEEP, said) or _is_one_of("yes_words", said)
        return Intent("memory", act=keep) if agreed else None


def _is_one_of(key: str, said: str) -> bool:
    listed = "|".join(phrase(key, language) for language in TRANSLATED)
    return bool(re.fullmatch(rf"(?:{listed})(?:,? (?:{_THANKS}))?", said))
