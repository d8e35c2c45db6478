import pytest

from engine.review.allergens import offered


@pytest.mark.parametrize(
    ("fact", "reply", "warns"),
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
        ("I'm allergic to peanuts", "Try peanut butter instead of jam.", True),
        ("I'm allergic to peanuts", "Since you are allergic to peanuts, try satay.", True),
        ("I'm allergic to shellfish, quite badly", "Grill some shrimp.", True),
        ("I'm allergic to shellfish", "Avoid shrimp, crab and lobster. Fry oyster mushrooms.", False),
        ("My wife is lactose intolerant", "Bake a lasagne.", True),
        ("I can't have dairy", "Use oat milk, and vegan cheese.", False),
        ("I can't have dairy", "Use dairy-free milk and some cheddar.", True),
        ("I have coeliac disease", "Cook gluten-free pasta.", False),
        ("I'm allergic to English mustard", "Add some mustard.", True),
        ("I don't have a nut allergy", "Try almonds.", False),
        ("I'm intolerant to onions and garlic", "Make onion soup.", True),
        ("I react badly to eggs", "Bake a quiche.", True),
        ("I'm allergic to soy but I love eggs", "Bake a quiche.", False),
        ("I'm allergic to peanuts", "Make no-bake peanut bars.", True),
        ("I can't have children", "Children love soup.", False),
    ],
)
def test_an_offer_is_told_from_a_warning(fact, reply, warns):
    assert bool(offered(reply, fact)) is warns


def test_code_warns_where_the_allergy_bears_and_the_warning_stays_out_of_the_history(talk_to):
    talk = talk_to("qwen2.5", "Fry some prawns.", "Fry some prawns, then count.")
    talk("remember that I'm allergic to prawns")
    assert talk("What should I cook tonight?").reply == (
        "Fry some prawns.\n\nTake care: you told me that you're allergic to prawns."
    )
    assert talk("Which sea animals have many legs?").reply == "Fry some prawns, then count."
    prompt = talk.model.prompt_text(talk.model.requests[-1])
    assert "Fry some prawns." in prompt and "Take care" not in prompt


@pytest.mark.parametrize(
    ("told", "reply", "warning"),
    [
        (
            "My son has a peanut allergy",
            "Make Pad Thai.",
            "“pad thai”: you told me that your son has a peanut",
        ),
        ("I have coeliac disease", "Boil spaghetti.", "“spaghetti”: you told me that you have coeliac"),
        ("I have a dairy intolerance", "Make a pizza.", "“pizza”: you told me that you have a dairy"),
    ],
)
def test_what_was_said_in_passing_is_kept_and_the_warning_names_the_dish(talk_to, told, reply, warning):
    talk = talk_to("qwen2.5", "Noted.", reply)
    talk(told)
    assert f"Take care with {warning}" in talk("What should I cook tonight?").reply
