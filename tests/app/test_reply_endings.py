"""What code adds after an answer stays on show, but for the name of a note."""

import pytest

from app.ui.chat.sources import without_naming

SOURCES = [
    {"path": "notes/soup.md", "page": None, "text": "…"},
    {"path": "lease.pdf", "page": 2, "text": "…"},
]
WARNING, QUOTE = "\n\nTake care with “tahini”.", "\n\nFrom soup.md: “Add the tahini.”"


@pytest.mark.parametrize(
    ("after", "shown"),
    [
        ("\n\nFrom soup.md.", ""),
        (f"{WARNING}\n\nAus lease.pdf, page 2.", WARNING),
        (WARNING, WARNING),
        (QUOTE, QUOTE),
    ],
)
def test_only_the_naming_of_a_note_is_left_out(after, shown):
    assert without_naming(after, SOURCES) == shown
