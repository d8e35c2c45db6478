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
    ("asked", "food", "warns"),
    [
        ("How does the Tuesday one go?", "yes", True),
        ("How does the Tuesday one go?", "no", False),
        ("What should I cook tonight?", "no", False),
        ("What should I cook tonight?", "", True),
    ],
)
def test_the_model_says_whether_a_pinned_allergen_is_on_offer(talk_to, asked, food, warns):
    talk = talk_to("qwen2.5", "Noodles with tahini.", parameters=3 * 10**9, needs="chat", food=food)
    talk("Remember that my son is allergic to sesame")
    assert ("Take care with “tahini”: you told me that your son is" in talk(asked).reply) is warns


def test_a_recipe_that_code_quotes_from_a_note_gets_the_warning_too(talk, tmp_path):
    (note := tmp_path / "suppers.md").write_text("The Tuesday bowl has a spoon of tahini in it.")
    talk.luna.notes.add(note)
    talk("Remember that my son is allergic to sesame")
    turn = talk("What does the Tuesday bowl have in it?")
    assert "spoon of tahini" in turn.reply and "Take care with “tahini”" in turn.reply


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
def test_the_warning_names_the_dish(talk_to, told, reply, warning):
    talk = talk_to("qwen2.5", reply)
    talk(f"Remember that {told}")
    assert f"Take care with {warning}" in talk("What should I cook tonight?").reply


@pytest.mark.parametrize(
    ("fact", "reply", "food"),
    [
        ("Je suis allergique aux cacahuètes", "Tu peux faire un poulet aux cacahuetes.", "cacahuète"),
        ("Je suis allergique aux arachides", "How about Pad Thai?", "pad thai"),
        ("Allergie aux oeufs", "Fais des œufs brouillés avec du pain.", "œuf"),
        ("I'm allergic to shellfish", "Je te propose des crevettes à l'ail.", "crevette"),
        ("Je suis allergique aux fraises", "Je te propose une tarte à la fraise.", "fraises"),
        ("Je ne suis pas allergique au gluten", "Fais des pâtes ce soir.", ""),
        ("Je suis cœliaque", "Tu peux faire des pâtes sans gluten.", ""),
        ("Je suis cœliaque", "Fais des pâtes sans gluten avec du pain.", "pain"),
        ("Je suis cœliaque", "That should ease the pain, with a pan of rice.", ""),
        ("J'adore les cacahuètes", "Prends des cacahuètes.", ""),
        ("Je suis allergique aux cacahuètes", "Comme tu es allergique aux cacahuètes, prends une pomme.", ""),
        ("Soy intolerante a la lactosa", "Prueba una tortilla con queso.", "queso"),
        ("Soy intolerante al gluten", "Try tofu with rice.", ""),
        ("Tengo alergia a las nueces", "Evita las nueces y las almendras.", ""),
        ("Tengo alergia a la soja", "Soy Luna, y te propongo un arroz para hoy.", ""),
        ("Ich habe eine Erdnussallergie", "Wie wäre es mit einem Brot mit Erdnussbutter?", "Erdnuss"),
        ("Ich habe keine Erdnussallergie", "Wie wäre es mit Erdnussbutter?", ""),
        ("Ich vertrage keine Milch", "Nimm ein Müsli mit Hafermilch oder laktosefreien Käse.", ""),
        ("Ich vertrage keine Milch", "Back dir doch einen Käsekuchen.", "Käse"),
        ("Sono allergica alle uova", "Puoi fare una carbonara stasera.", "carbonara"),
        ("Sou alérgico a camarão", "Você pode fazer um arroz com camarões.", "camarões"),
    ],
)
def test_allergies_are_known_in_six_languages(fact, reply, food):
    assert offered(reply, fact) == food


@pytest.mark.parametrize(
    ("known", "food"),
    [
        ("peanuts", "pad thai"),
        ("cacahuètes", "pad thai"),
        ("sesame and limes", "limes"),
        ("milk", ""),
        ("", ""),
    ],
)
def test_a_known_allergen_counts_whatever_the_fact_says(known, food):
    assert offered("Make Pad Thai with lime.", "Those things close my throat", known_allergen=known) == food


def test_an_age_beside_an_allergy_is_no_allergen():
    fact, value = "Mina is 3 and she's allergic to eggs", "3 and she's allergic to eggs"
    assert not offered("Pour 3 glasses.", fact, known_allergen=value)
    assert offered("Boil 3 eggs.", fact, known_allergen=value)


def test_the_warning_is_in_the_users_language_and_quotes_the_fact(talk_with):
    talk = talk_with("Fais un pad thaï.")
    talk.luna.facts.add("Je suis allergique aux arachides")
    assert talk("Je cuisine quoi, sans arachides ?").reply.endswith(
        "Attention avec « pad thai » : tu m'as dit « Je suis allergique aux arachides »."
    )
