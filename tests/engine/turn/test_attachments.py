import pytest

from engine import InputError, Step
from engine.notes.attachments import MAX_TEXT, MOST_IN_A_CHAT, File
from tests.documents import files_holding, write_pdf

SMALL = {"parameters": 3 * 10**9}
FILLER = "The tenant shall keep clause {} of this agreement in mind at all times and in all seasons. "


def lease(folder, pages=30):
    texts = ["".join(FILLER.format(page * 10 + line) for line in range(9)) for page in range(pages)]
    texts[pages // 2] = "The deposit is 1,425 pounds, and Quillfeather Lettings holds it."
    return write_pdf(folder / "Lease.pdf", *texts)


def ask(talk, text, *files):
    reply = talk.luna.send(text, talk.conversation, attach=files)
    talk.conversation = reply.message.conversation
    return reply


def test_she_answers_from_the_right_page_in_that_conversation_alone(talk_with, tmp_path):
    talk = talk_with(
        "It is 1,425 pounds.", "Quillfeather Lettings.", "No idea.", **SMALL, odds={"general": 1}
    )
    turn = ask(talk, "How much is the deposit?", lease(tmp_path)).wait()
    assert turn.reply == "It is 1,425 pounds.\n\nFrom Lease.pdf, page 16." and turn.sources[0]["page"] == 16
    prompt = talk.model.prompt_text(talk.model.requests[-1])
    assert "From a file that I attached" in prompt and prompt.count("[Lease.pdf") < 10
    assert talk("Who holds the deposit?").sources[0]["page"] == 16
    assert talk.luna.send("Who holds the deposit?").wait().sources == ()
    assert talk.luna.notes.search("deposit") == []


def test_small_talk_is_not_given_the_file(talk_with, tmp_path):
    talk = talk_with("Yes.", "Lovely.", **SMALL, odds={"sharing": 1})
    ask(talk, "Here is my lease", lease(tmp_path)).wait()
    assert talk("I went swimming with my sister this morning").sources == ()


def test_a_long_file_is_summed_up_in_parts_and_an_invention_is_dropped(talk_with, tmp_path):
    talk = talk_with(**SMALL, odds={"summary": 1})
    needs, parts = talk.model.generate, []

    def generate(request, stop):
        talk.model.odds = {"summary": 1} if request.max_tokens == 1 else None
        parts.extend([request.messages[-1].text] * ("Sum up that part" in request.messages[-1].text))
        return needs(request, stop)

    talk.model.generate, talk.model.write = (
        generate,
        lambda _: "It binds the tenant. It was signed in Zagreb.",
    )
    reply = ask(talk, "Sum this up", lease(tmp_path, 40))
    steps = [(each.part, each.parts) for each in reply if isinstance(each, Step) and each.parts]
    assert len(parts) > 4 and steps == [(at + 1, len(parts)) for at in range(len(parts))]
    assert all(f"page {page}]" in "".join(parts) for page in range(1, 41))
    last = next(
        text for each in talk.model.requests if "(End of the file.)" in (text := each.messages[-1].text)
    )
    assert last.count("It binds the tenant.") == len(parts) and "Zagreb" not in last and "clause" not in last
    assert f"for each of the {len(parts)}." in last


@pytest.mark.parametrize("erased", ["conversation", "message"])
def test_it_syncs_with_its_conversation_and_is_erased_with_it(house, talk_with, tmp_path, erased):
    talk = talk_with("Hello.", "Quillfeather Lettings holds it.", **SMALL, odds={"general": 1})
    first = ask(talk, "Here is my lease", lease(tmp_path))
    first.wait()
    assert talk("Who holds the deposit?").sources
    luna, other = talk.luna, house.device("Pixel")
    other._store.merge(luna._store.log())
    (copy,) = other.attachments.of(talk.conversation)
    assert "Quillfeather" in other.attachments.passages(copy)[15].text
    if erased == "conversation":
        luna.conversations.erase(talk.conversation)
    else:
        luna.conversations.erase_messages([first.message.id])
    other._store.merge(luna._store.log())
    other._engine.eraser.finish()
    for each in (luna, other):
        each.settle()
        assert each.attachments.of(talk.conversation) == [] and not files_holding(
            each.paths.home, "Quillfeather"
        )


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("cat.JPG", b"\xff\xd8\xff", "she cannot see pictures"),
        ("cat.heic", b"x", "she cannot see pictures"),
        ("plan.xlsx", b"PK", "Save it as"),
        ("blank.txt", b" \n", "empty"),
        ("a.bin", bytes(range(256)) * 9, "not a text file"),
        ("id_rsa", b"x", "keys"),
        ("long.txt", b"word " * (MAX_TEXT // 4), "limit is 1,000,000"),
        ("gone.txt", None, "cannot be opened"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_attached_says_why_and_nothing_is_saved(talk_with, tmp_path, name, data, cause):
    luna = talk_with().luna
    if data:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name} cannot be attached.*{cause}"):
        luna.send("Read this", attach=[tmp_path / name])
    assert luna.conversations.recent() == []


def test_a_table_keeps_its_rows_a_password_is_masked_and_there_is_a_limit(talk_with):
    rows = [f"2027-03-0{day},a long description of something that was bought,{day}0" for day in (1, 2)]
    file = File.read("costs.csv", "\r\n".join([*rows, "password: Otter7Lamp"]).encode("utf-8-sig"))
    assert file.passages[0].text.splitlines() == [*rows, "password: [hidden]"]
    luna = talk_with().luna
    with pytest.raises(InputError, match="can have 10 files"):
        luna.send("Read these", attach=[file] * (MOST_IN_A_CHAT + 1))
    assert luna.conversations.recent() == []
