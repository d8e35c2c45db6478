"""What is said in the benchmark, and what she knows beforehand. It is all made up."""

from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine import Companion

STORY = "Write a long, detailed story about a lighthouse keeper who finds a letter."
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
