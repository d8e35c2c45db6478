import pytest

from engine import InputError
from engine.inference.seam import ToolCall
from tests.scripted import call

FAMILY = "qwen2.5"


def test_a_project_is_made_updated_and_finished_in_chat(talk):
    projects = talk.luna.projects
    assert talk("start a new project").reply == "What is the project called?"
    assert talk("garden shed").kind == "project"
    talk("the goal is to build it by June")
    talk("I tried glue and found that it fails outdoors; next step is to buy screws")
    talk.conversation = None
    talk("For the shed project, I found that cedar is cheaper")
    (shed,) = projects.all()
    assert (shed.name, shed.goal, shed.next_step) == ("Garden shed", "build it by June", "buy screws")
    assert [(each.tried, each.found) for each in projects.trials(shed.id)] == [
        ("glue", "it fails outdoors"),
        ("", "cedar is cheaper"),
    ]
    talk("undo")
    assert len(projects.trials(shed.id)) == 1
    assert "Buy screws" in talk("what's the next step on my shed project?").reply
    talk("mark the shed project as done")
    assert projects.get("garden SHED").status == "done"
    assert talk("list my projects").reply.startswith("You have no open projects")


@pytest.mark.parametrize(
    ("said", "noted"),
    [
        (["I tried sushi for the first time", "no thanks"], []),
        (["I found my keys", "what is 2 + 2?", "yes"], []),
        (["I tried glue, but it failed", "Yes please"], ["Tried: glue. Found: it failed"]),
        (["I tried glue", "ok"], ["Tried: glue"]),
        (["I found that the felt is too thin"], ["Found: the felt is too thin"]),
    ],
)
def test_she_asks_before_noting_what_may_be_a_new_subject(talk, said, noted):
    shed = talk.luna.projects.add("Shed", next_step="buy felt")
    talk("how is the shed project going?")
    replies = [talk(text).reply for text in said]
    assert (replies[0] == "Shall I note that for Shed?") == (len(said) > 1)
    assert [each.words() for each in talk.luna.projects.trials(shed.id)] == noted


def test_talk_of_projects_in_general_changes_none(luna):
    luna.projects.add("Garden shed")
    for text in (
        "how do I start a project?",
        "create a project plan for a wedding",
        "the shed is done for",
        "pause the music",
        "I tried sushi",
        "finish this sentence",
    ):
        assert luna.route(text).act is None, text


def test_projects_are_in_her_prompt_within_a_budget_until_done(talk_to):
    talk = talk_to(
        FAMILY,
        "Yes.",
        "Yes.",
        call(FAMILY, "update_project", name="loft", part="status", text="done"),
        "Done.",
        "Yes.",
    )
    projects = talk.luna.projects

    def told(text):
        talk(text)
        return talk.model.requests[-1].messages

    bare = len(told("Tell me about owls.")[0].text)
    projects.add("Kiln", "fire stoneware")
    for number in range(30):
        projects.add(f"Filler {number}", "a long goal " * 30)
    projects.note(projects.add("Loft", "insulate it", "order wool").id, "foam", "it squeaks")
    system, *_, last = told("Any thoughts on the kiln?")
    assert all(part in system.text for part in ("insulate it", "order wool", "it squeaks"))
    assert len(system.text) - bare < 1000 and "stoneware" not in system.text and "stoneware" in last.text
    talk("That attic job got wrapped up.")
    assert "insulate" not in told("Tell me about bats.")[0].text


def test_bad_projects_are_refused_and_nothing_is_lost(luna):
    shed = luna.projects.add("Shed", "build it")
    for attempt, cause in (
        (lambda: luna.projects.add("shed"), "already a project"),
        (lambda: luna.projects.add(" "), "needs a name"),
        (lambda: luna.projects.change("Shed", goal="x" * 501), "500 characters"),
        (lambda: luna.projects.change("Shed", status="late"), "active, paused, done"),
        (lambda: luna.projects.note("Shed"), "what was tried"),
    ):
        with pytest.raises(InputError, match=cause):
            attempt()
    assert luna.projects.all() == [shed]


def test_a_short_goal_names_its_project(talk):
    talk("I'm starting a project to repaint the kitchen")
    assert "Noted for Repaint the kitchen" in talk("The next step is to buy sugar soap").reply


@pytest.mark.parametrize(
    ("deadline", "goal"),
    [
        ("by Easter", "a studio, by Sunday 28 March 2027"),
        ("the spring", "a studio (the spring)"),
        ("", "a studio"),
    ],
)
def test_the_model_finds_a_deadline_and_code_works_out_its_day(talk_with, deadline, goal):
    made = ToolCall(
        "update_project", {"name": "Room", "part": "goal", "text": "a studio", "deadline": deadline}
    )
    talk = talk_with(made, "Lovely.", parameters=3 * 10**9, odds={"project": 1.0})
    turn = talk("I've decided to turn the spare room into a studio, can you keep track?")
    assert talk.luna.projects.get("Room").goal == goal and goal[2:] in turn.tools[0].result


def test_a_note_for_a_project_is_saved(talk):
    project = talk.luna.projects.add("Shed")
    assert talk("note for the shed project: the council needs no permit").actions
    assert [each.found for each in talk.luna.projects.trials(project.id)] == ["the council needs no permit"]
