"""What is said in the benchmark, and what she knows beforehand. It is all made up."""

from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine import Companion

STORY = "Write a long, detailed story about a lighthouse keeper who finds a letter."
EDITS = (
    "Correct the spelling, and give only the text: Dear Mr Okafor, thank you for comming to look at the roof "
    "on Tuesday. The leak over the kitchen window has stopped, but there is now a damp patch in the back "
    "bedroom, just above the wardrobe. Could you come again next week, on any day exept Thursday?",
    "Change the day to Sunday and the hall to the library, and give only the text: The choir meets on "
    "Saturday at ten in the village hall. Please bring the blue folder, a pencil and something to drink. We "
    "will start with the two new songs, and finish by noon so that the room can be cleared for lunch.",
    "Quote, word for word, the sentences that are about money: The train leaves at nine. The tickets cost "
    "forty pounds each, and I have already paid for mine and for Priya's. Bring a coat. The hotel wants a "
    "deposit of sixty pounds by the end of the month, which we can split three ways when we get there.",
)
_TOPICS = (
    "bread", "tides", "chess", "bees", "maps", "sleep", "glass", "rivers", "jazz", "volcanoes", "tea",
)  # fmt: skip
_QUESTIONS = (
    "I have been reading about {}. What should a beginner know first?",
    "Tell me something surprising about {}.",
    "How would you explain {} to a curious child of seven?",
    "What do people most often get wrong about {}, and why?",
    "Suggest a small weekend project that has to do with {}.",
)
_PINNED = ("My name is Sam", "I live in York", "I am vegetarian")
_NOTE = (
    "# {0}\nA beginner should first watch {0} closely for a week. The most surprising thing about {0} is how "
    "much patience matters. People often get {0} wrong by hurrying."
)


def messages(count: int) -> list[str]:
    return [form.format(topic) for form, topic in islice(zip(cycle(_QUESTIONS), cycle(_TOPICS)), count)]


def furnish(luna: "Companion", notes: Path) -> None:
    """Pinned facts and a project, and a fact and a note on each topic."""
    for text in _PINNED:
        luna.facts.pin(luna.facts.add(text).id)
    luna.projects.add("Shed", "Build a garden shed", "Order the timber")
    notes.mkdir()
    for topic in _TOPICS:
        luna.facts.add(f"I collect books about {topic}")
        (notes / f"{topic}.md").write_text(_NOTE.format(topic), encoding="utf-8")
    luna.notes.add(notes)
    luna.index.wait()
