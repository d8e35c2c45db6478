from datetime import date

import pytest

from engine.language.dated_words import with_dates


@pytest.mark.parametrize(
    "dated",
    [
        "I bought two Yesterday (Tuesday 9 January 2024), and go tomorrow at 5 (Thursday 11 January 2024).",
        "last week (the week of Monday 1 January 2024) was long",
        "we met last Friday (Friday 5 January 2024)",
        "she rang last month (December 2023)",
        "I move next year (2025)",
        "it broke three days ago (Sunday 7 January 2024)",
        "I left 3 years ago (2021)",
        "see you on Friday",
        "I swim every Monday, and stayed for two weeks",
        "born on 4 May 1990",
        "that was 99999 years ago",
        "",
    ],
)
def test_only_a_day_that_depends_on_when_it_was_written_gets_its_date(dated):
    written = "".join(piece.rpartition(")")[2] for piece in dated.split(" ("))
    assert with_dates(written, date(2024, 1, 10)) == dated
