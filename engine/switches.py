"""Each switch for how she behaves, and what its choices mean."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Switch:
    title: str
    choices: dict[str, tuple[str, str]]
    """For each, its label and what it does. The first is the default."""
    part: str = "unsure"
    """Where the app shows it, if it does: a part of Settings or, capitalised, a page of the Memory screen."""
    numbers: range = range(0)
    """Any of these will do too."""

    def allows(self, choice: str) -> bool:
        return choice in self.choices or (
            choice.isdecimal() and len(choice) < 9 and int(choice) in self.numbers
        )

    def meaning(self, choice: str) -> str:
        usual = next(iter(self.choices))
        return (
            self.choices[choice][1]
            if choice in self.choices
            else self.choices[usual][1].replace(usual, choice)
        )

    @property
    def options(self) -> str:
        numbers = [f"any number from {self.numbers[0]} to {self.numbers[-1]:,}"] if self.numbers else []
        return ", ".join([*(each for each in self.choices if not each.isdecimal()), *numbers])


def _toggle(part: str, title: str, on: str, off: str, *, usually: bool = True) -> Switch:
    choices = [("on", ("On", on)), ("off", ("Off", off))]
    return Switch(title, dict(choices if usually else choices[::-1]), part)


SWITCHES = {
    "hedging": Switch(
        "Saying that she is unsure",
        {
            "adaptive": ("Adaptive", "When a reply is shaky for this model, or shaky for any."),
            "fixed": ("Fixed", "When a reply averages under 60% and a name, date or number was a toss-up."),
            "off": ("Off", "Never. Replies are still measured and flagged."),
        },
    ),
    "second_look": Switch(
        "A second look at a shaky reply",
        {
            "vote": ("Ask again", "She asks herself twice more, and compares the answers."),
            "rethink": (
                "Think longer",
                "She answers again with more room to think. A model that cannot think asks again.",
            ),
            "off": ("Off", "Her first answer stands."),
        },
    ),
    "grounding": Switch(
        "A figure, link or path with no source",
        {
            "flag": ("Flag", "It is marked under the reply."),
            "hedge": ("Say so", "She adds that she has no source for it."),
            "verify": ("Check", "She checks it with a tool, and says so if she cannot."),
        },
    ),
    "backup": _toggle(
        "storage",
        "A daily backup on this device",
        "If her memory’s file is ever damaged, she offers this copy. What you erase leaves it at once.",
        "There is no copy, which halves the space that her memory takes.",
    ),
    "traces": Switch(
        "Keeping each word’s odds",
        {
            "always": ("Always", "Any reply can show how sure she was of each word."),
            **{
                str(days): (
                    label,
                    f"After {days} days, a reply keeps only its average here. Other devices keep theirs.",
                )
                for days, label in ((7, "A week"), (30, "A month"), (365, "A year"))
            },
        },
        "storage",
    ),
    "compact_after": Switch(
        "Summing up a long conversation",
        {
            **{
                str(count): (
                    f"After {count}",
                    f"Past {count} messages, she reads a summary of the older ones.",
                )
                for count in (80, 20, 40, 200)
            },
            "off": ("Never", "What no longer fits is simply out of her view."),
        },
        part="memory",
        numbers=range(6, 10_001),
    ),
    "noticing": Switch(
        "Things said in passing",
        {
            "on": ("Suggest", "She suggests them, and remembers one once you confirm it or say it again."),
            "off": ("Ignore", "She remembers only what you tell her outright."),
        },
        part="memory",
    ),
    "reranker": Switch(
        "Double-checking search results",
        {
            "on": ("On", "A second small model reads the best matches. It is slower, and more often right."),
            "off": ("Off", "Keywords and the embedder decide."),
        },
        part="memory",
    ),
    "read_aloud": Switch(
        "Reading replies aloud",
        {
            "asked": ("When asked", "The speaker under a reply reads it, in this system's voice."),
            "always": ("Always", "Each reply is read once it is finished, with any hedge or correction."),
        },
        part="voice",
    ),
    "keyboard": Switch(
        "A phone's keyboard",
        {
            "usual": ("As usual", "Dictation works, and the keyboard may learn from what you type."),
            "private": ("Private", "It is asked to learn nothing. Some keyboards then turn dictation off."),
        },
        part="keyboard",
    ),
    "lessons": _toggle(
        "Lessons",
        "Learning from bad replies",
        "Once a day she draws up to three lessons, and is given those that bear on a message.",
        "She draws none, and is given none.",
    ),
    "episodes": _toggle(
        "Episodes",
        "Notes on past chats",
        "She notes each chat once it has lapsed, and takes up a loose end when you come back.",
        "She makes none, and recalls none.",
    ),
    "recipes": _toggle(
        "Recipes",
        "Keeping steps that worked",
        "After several steps with tools, she offers to keep them for a similar request.",
        "She offers none, and follows none.",
    ),
    "tidying": _toggle(
        "memory",
        "Tidying facts",
        "Once a day, repeats and outdated facts move to Past, where you can restore them.",
        "Facts are weighed only as you tell her them.",
    ),
    "reflecting": Switch(
        "Where she reflects",
        {
            "auto": ("Auto", "On this device, unless it is paired with a desktop."),
            "here": ("Here", "Lessons, episodes and tidying are done on this device."),
            "elsewhere": ("Elsewhere", "Another device does them, and they arrive by sync."),
        },
        part="memory",
    ),
    "personality": _toggle(
        "Personality",
        "Personality",
        "It shapes her manner, and drifts slowly with your tone. A locked trait stays put.",
        "She is told nothing of it, and it stays as it is.",
    ),
    "mood": _toggle("Personality", "Mood", "It follows the tone of your message.", "She is always neutral."),
    "emphasis": _toggle(
        "Personality",
        "Emphasis",
        "In an emergency or real excitement, up to two of her phrases stand out.",
        "Her replies are shown as she wrote them.",
    ),
    "examples": _toggle(
        "Personas",
        "Example exchanges",
        "She is shown the persona's example that is nearest to your message.",
        "She is shown none.",
    ),
    "grading": Switch(
        "Grading a reply",
        {
            "rules": ("Rules", "If it is out of character, leaks her notes or repeats, she tries once more."),
            "model": ("Rules and model", "A larger model also judges it by the persona's standard."),
            "off": ("Off", "Her first answer stands."),
        },
        part="Personas",
    ),
    "situation": Switch(
        "Time and device readings",
        {
            "auto": ("Auto", "Only those that bear on your message."),
            "always": ("Always", "With every message."),
            "off": ("Off", "She is told none."),
        },
        part="Situation",
    ),
    "wording": Switch(
        "How readings are worded",
        {
            "plain": ("Plain", "As “Battery charge: 80%”."),
            "symbolic": ("Symbolic", "As “Energy: rested”. She can then give no figures."),
        },
        part="Situation",
    ),
    "watching": _toggle(
        "Situation",
        "The focused window, and what is playing",
        "Their titles are among the readings. They are not saved in your history.",
        "She does not look.",
        usually=False,
    ),
    "ambient": _toggle(
        "Thoughts",
        "Passing thoughts",
        "She wonders about your last few messages. It is never remembered, or taken as fact.",
        "She has none.",
        usually=False,
    ),
    "reaching_out": _toggle(
        "Thoughts",
        "Writing to you first",
        "Now and then she considers a message about a loose end. She usually holds it.",
        "She writes only while you are here.",
        usually=False,
    ),
    "quiet_hours": Switch(
        "Quiet hours",
        {
            **{
                f"{start}-{end}": (
                    f"{start}:00 to {end}:00",
                    f"She sends nothing from {start}:00 to {end}:00.",
                )
                for start, end in ((22, 8), (20, 10), (0, 7))
            },
            "off": ("None", "She may write at any hour."),
        },
        part="Thoughts",
    ),
    "daily_messages": Switch(
        "Messages in a day",
        {str(count): (str(count), f"She sends at most {count}.") for count in (1, 2, 3)},
        part="Thoughts",
        numbers=range(1, 11),
    ),
    "vectors": Switch(
        "Searching vectors",
        {"numpy": ("numpy", "It works everywhere."), "vss": ("sqlite-vss", "It needs the vss extra.")},
        part="",
    ),
}
