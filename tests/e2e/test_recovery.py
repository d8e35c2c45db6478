import pytest

from engine import Companion
from engine.paths import Paths
from tests.e2e.browser import LOOKS
from tests.engine.store.test_recovery import chat, spoil_header


@pytest.mark.thorough
@pytest.mark.parametrize("look", LOOKS)
def test_the_app_opens_on_a_damaged_store_and_restores_the_backup(welcomed, open_app, look):
    with Companion() as luna:
        chat(luna, "Before the damage")
    spoil_header(Paths.find().database)
    app = open_app(*look)
    app.sees("it has been set aside")
    app.picture("damaged")
    app.press("Restore")
    app.sees("Restored 4 changes")
    app.sees("Before the damage")
    app.go("Settings")
    app.scroll_to(app.words("of an earlier memory"), 500)
    app.picture("storage")
    app.press("Erase")
    app.press("Erase")
    app.does_not_see("of an earlier memory")
    assert not Paths.find().set_aside.exists()
