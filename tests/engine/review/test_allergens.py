import pytest

from engine.review.allergens import offers_allergen


@pytest.mark.parametrize(
    ("fact", "reply", "offered"),
    [
        ("I'm allergic to peanuts", "Try an apple with peanut butter.", True),
        ("I'm allergic to sesame, soy or cow's milk", "Warm some milk.", True),
        ("I have a severe tree nut allergy", "Avoid crisps. A handful of nuts is better.", True),
        ("My son is allergic to eggs", "Make him a gluten-free egg sandwich.", True),
        ("I'm allergic to peanuts", "Try an apple with cheese.", False),
        ("I'm allergic to peanuts", "Since you are allergic to peanuts, try hummus.", False),
        ("I'm allergic to peanuts", "Try a peanut-free bar, or a salad with no peanuts.", False),
        ("I'm not allergic to milk", "Warm some milk.", False),
        ("I like peanuts", "Try peanuts.", False),
    ],
)
def test_an_offer_is_told_from_a_warning(fact, reply, offered):
    assert offers_allergen(reply, fact) is offered


def test_code_warns_where_the_allergy_bears_and_the_warning_stays_out_of_the_history(talk_to):
    talk = talk_to("qwen2.5", "Fry some prawns.", "Prawns have ten legs.")
    talk("remember that I'm allergic to prawns")
    assert talk("What should I cook tonight?").reply == (
        "Fry some prawns.\n\nTake care: you told me that you're allergic to prawns."
    )
    assert talk("Which sea animals have many legs?").reply == "Prawns have ten legs."
    assert "Take care" not in talk.model.prompt_text(talk.model.requests[-1])
