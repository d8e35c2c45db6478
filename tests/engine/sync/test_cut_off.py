import pytest

from engine import InputError, LinkError
from engine.sync import age

OLD = "what they all knew"


@pytest.fixture
def family(house, quick_age, tmp_path):
    """A desktop, two paired devices and one that is not, all on one folder."""
    (folder := tmp_path / "shared").mkdir()
    tower = house.desktop()
    devices = [tower, house.phone(tower, "Lost"), house.phone(tower, "Laptop"), house.device("Far")]
    for each in devices:
        each.links.exchange.use(folder, OLD)
        each.projects.add(f"From {each.device_name}")
    for each in devices * 2:
        each.links.sync.now()
    assert all(len(each.projects.all()) == 4 for each in devices)
    return folder, *devices


def names(luna):
    return {each.name for each in luna.projects.all()}


def opened_by(folder, passphrase):
    def opens(path):
        with path.open("rb") as file:
            try:
                return bool(age.Opened(file, passphrase))
            except age.WrongPassphraseError:
                return False

    return [path for path in folder.glob("*.age") if "retired" not in path.name and opens(path)]


def test_a_revoked_device_is_cut_off_from_the_folder_and_the_others_carry_on(family):
    folder, tower, lost, laptop, far = family
    tower.links.devices.revoke("Lost")
    tower.projects.add("Secret")
    lost.projects.add("Planted")
    for each in (tower, laptop, tower):
        each.links.sync.now()
    for each in (lost, far):
        with pytest.raises((LinkError, InputError), match=r"revoked|cut off"):
            each.links.sync.now()
    assert opened_by(folder, OLD) == [] and "Secret" not in names(lost)
    with pytest.raises(InputError, match="cut off"):
        far.links.exchange.use(folder, OLD)
    far.links.exchange.use(folder, tower.links.exchange.new_passphrase)
    laptop.projects.add("By folder")
    laptop.links.exchange.run()
    for each in (far, tower):
        each.links.sync.now()
        assert {"Secret", "By folder"} <= names(each) and "Planted" not in names(each)
        assert each.links.sync.problems == []


def test_nothing_is_taken_from_one_that_ignores_the_notice(family):
    folder, tower, lost, laptop, _ = family
    tower.links.devices.revoke("Lost")
    laptop.links.sync.now()
    for notice in folder.glob("luna-retired-*"):
        notice.unlink()
    tower.projects.add("Secret")
    lost.projects.add("Planted")
    for each in (tower, lost, laptop, tower, lost):
        each.links.exchange.run()
    assert "Planted" not in names(tower) | names(laptop) and "Secret" not in names(lost)
    assert "Secret" in names(laptop)


@pytest.mark.parametrize("in_reach", [True, False])
def test_unpairing_gives_up_the_folder_too(family, in_reach):
    folder, tower, leaving, _, _ = family
    if not in_reach:
        tower.server.close()
    leaving.links.sync.unpair()
    assert leaving.links.exchange.folder is None and opened_by(folder, OLD) == []
    tower.projects.add("Secret")
    if in_reach:
        tower.links.sync.now()
    else:
        with pytest.raises(InputError, match="cut off"):
            tower.links.sync.now()
    assert opened_by(folder, OLD) == []


def test_a_folder_that_was_away_at_the_revoking_is_rekeyed_before_anything_is_written(family):
    folder, tower, *_ = family
    folder.rename(away := folder.with_name("away"))
    tower.links.devices.revoke("Lost")
    away.rename(folder)
    tower.links.sync.now()
    assert opened_by(folder, OLD) == [] != opened_by(folder, tower.links.exchange.new_passphrase)


def test_a_sync_that_is_half_done_says_why(family):
    _, tower, _, laptop, _ = family
    tower.server.close()
    assert laptop.links.sync.now().received == 0 and "not sharing" in laptop.links.sync.problems[0]
