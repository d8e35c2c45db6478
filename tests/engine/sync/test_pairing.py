import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import httpx
import psutil
import pytest
from cryptography import x509

from app.server.sharing import Sharing
from engine import CancelledError, InputError, LinkError
from engine.sync import addresses
from engine.sync.addresses import Address
from engine.sync.connection import Connection, silent
from tests.conftest import ROOT, posix_only
from tests.devices import eventually
from tests.documents import files_holding


def invite(desktop, trusting=True):
    return desktop.links.devices.invite(desktop.server.listening.addresses, trusting=trusting)


def address(desktop):
    return str(desktop.server.listening.addresses[0])


def trusting_anyone():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def test_both_screens_show_one_number_and_both_users_must_agree(house):
    desktop, phone = house.desktop(), house.device("Pixel")
    pairing = phone.desktop.pair(f" '{invite(desktop, trusting=False).link}'\n")
    asking = desktop.links.devices.invitation
    assert (asking.state, asking.name, asking.number, pairing.name) == (
        "asking",
        "Pixel",
        pairing.number,
        "Tower",
    )
    confirming = threading.Thread(target=pairing.confirm)
    confirming.start()
    confirming.join(0.6)
    assert phone.desktop.paired is None and desktop.links.devices.all() == []
    desktop.links.devices.answer(True)
    confirming.join()
    assert phone.desktop.reach()[1]["name"] == "Tower" and desktop.links.devices.all()[0].name == "Pixel"


@pytest.mark.parametrize("who", ["desktop", "phone"])
def test_either_user_can_decline(house, who):
    desktop, phone, stop = house.desktop(), house.device("Pixel"), threading.Event()
    pairing = phone.desktop.pair(invite(desktop, trusting=False).link)
    desktop.links.devices.answer(False) if who == "desktop" else stop.set()
    with pytest.raises(LinkError if who == "desktop" else CancelledError):
        pairing.confirm(stop)
    assert desktop.links.devices.invitation.state == "refused"
    assert phone.desktop.paired is None and desktop.links.devices.all() == []


def test_a_wrong_code_spends_the_invitation(house):
    desktop, phone = house.desktop(), house.device("Pixel")
    invitation = invite(desktop)
    with pytest.raises(LinkError, match="code was wrong"):
        phone.desktop.pair(address(desktop), f"{(int(invitation.code) + 1) % 10**8:08}")
    for right in ((address(desktop), invitation.code), (invitation.link,)):
        with pytest.raises(LinkError, match="tried already"):
            phone.desktop.pair(*right)
    assert desktop.links.devices.invitation.state == "failed" and desktop.links.devices.all() == []


def test_a_code_works_once_and_for_two_minutes(house, monkeypatch):
    desktop, phone, other = house.desktop(), house.device("Pixel"), house.device("Other")
    code = invite(desktop).code
    phone.desktop.pair(f"https://{address(desktop)}", f"{code[:4]} {code[4:]}").confirm()
    with pytest.raises(LinkError, match="tried already"):
        other.desktop.pair(address(desktop), code)
    link, later = invite(desktop).link, time.time() + 121
    monkeypatch.setattr("engine.sync.devices.time", SimpleNamespace(time=lambda: later))
    with pytest.raises(LinkError, match="expired"):
        other.desktop.pair(link)


@pytest.mark.parametrize("message", ["", "zz", "41" + "00" * 32, "42" + "ff" * 32, 7])
def test_a_garbled_first_message_is_a_failed_attempt(house, message):
    desktop = house.desktop()
    invite(desktop)
    connection = Connection(Address.read(address(desktop)), "Tower", desktop.links.me.certificate)
    with pytest.raises(LinkError, match="code was wrong"):
        connection.ask("pair", {"message": message})
    connection.close()
    assert desktop.links.devices.invitation.state == "failed"


def test_a_swapped_certificate_fails_even_with_the_right_code(house):
    desktop, phone, intruder = house.desktop(), house.device("Pixel"), house.device("Intruder")
    cable = house.cable(
        desktop.server.listening.port, serving=intruder.links.me.server_context(), dialling=trusting_anyone()
    )
    with pytest.raises(LinkError, match="got in between"):
        phone.desktop.pair(f"127.0.0.1:{cable.port}", invite(desktop).code)
    assert b"/link/pair/prove" in cable.carried and desktop.links.devices.all() == []


def test_a_stranger_at_a_known_address_is_sent_nothing(house):
    desktop = house.desktop()
    phone, stranger = house.phone(desktop), house.device("Stranger")
    cable = house.cable(
        desktop.server.listening.local_port,
        serving=stranger.links.me.server_context(),
        dialling=SimpleNamespace(wrap_socket=lambda plain: plain),
    )
    desktop.server.close()
    house.serve(stranger, desktop.server.listening.port)
    phone.desktop.add_address(f"127.0.0.1:{cable.port}")
    with pytest.raises(LinkError, match="does not have the certificate of Tower"):
        phone.links.sync.now()
    assert cable.carried == b""


def test_a_revoked_device_is_told_and_keeps_what_it_had(house):
    desktop = house.desktop()
    phone = house.phone(desktop)
    desktop.facts.add("I like figs")
    phone.links.sync.now()
    desktop.links.devices.revoke("pixel")
    with pytest.raises(LinkError, match="revoked"):
        phone.links.sync.now()
    assert len(phone.facts.all()) == 1


def test_unpairing_tells_the_desktop(house):
    desktop = house.desktop()
    phone = house.phone(desktop)
    phone.links.sync.unpair()
    assert desktop.links.devices.all() == [] and phone.desktop.thinking == "device"


@pytest.mark.parametrize(("version", "older"), [(9, "Update Tower"), (0, "Update this device")])
def test_versions_too_far_apart_say_which_to_update(house, monkeypatch, version, older):
    phone = house.phone(house.desktop())
    for name in ("OLDEST", "PROTOCOL"):
        monkeypatch.setattr(f"engine.sync.connection.{name}", version)
    with pytest.raises(LinkError, match=older):
        phone.links.sync.now()


def test_a_desktop_that_has_moved_is_found_at_a_typed_address(house):
    desktop = house.desktop()
    phone = house.phone(desktop)
    desktop.server.close()
    with socket.create_server(("127.0.0.1", desktop.server.listening.port)):
        house.serve(desktop)
    with pytest.raises(LinkError, match="not sharing"):
        phone.links.sync.now()
    assert phone.desktop.paired.away
    phone.desktop.add_address(address(desktop))
    phone.links.sync.now()
    eventually(lambda: not phone.desktop.paired.away)


@pytest.mark.parametrize(
    "host", ["8.8.8.8", "169.254.169.254", "0.0.0.0", "224.0.0.1", "[2001:db8::1]", "[::ffff:8.8.8.8]"]
)
def test_a_forged_link_is_refused_before_anything_is_dialled(house, monkeypatch, host):
    monkeypatch.setattr("engine.sync.pairing.certificate_at", lambda *_: pytest.fail("it dialled"))
    with pytest.raises(InputError, match="not on a private network"):
        house.device("Pixel").desktop.pair(
            f"luna://pair?at=127.0.0.1:9,{host}:9&secret={'a' * 32}&pin={'b' * 16}"
        )


@pytest.mark.parametrize(
    "link",
    [
        "luna://pair",
        "luna://pair?at=127.0.0.1:9&secret=abc",
        f"luna://pair?at=localhost:9&secret={'a' * 32}&pin={'b' * 16}",
    ],
)
def test_a_broken_link_says_so(house, link):
    with pytest.raises(InputError, match="whole pairing link"):
        house.device("Pixel").desktop.pair(link)


@pytest.fixture
def adapters(monkeypatch):
    found = {  # address, mask, hardware address, packet size
        "docker0": ("172.17.0.1", "255.255.0.0", "02:42:0a:00:00:01", 1500),
        "tailscale0": ("100.101.2.3", "255.255.255.255", None, 1280),
        "lo": ("127.0.0.1", "255.0.0.0", "00:00:00:00:00:00", 65536),
        "vEthernet (WSL)": ("172.28.0.1", "255.255.240.0", "00-15-5D-00-00-01", 1500),
        "Mullvad": ("10.64.3.7", "255.255.255.255", None, 1380),
        "proton0": ("10.2.0.2", "255.255.0.0", None, 1500),
        "Ethernet 3": ("10.8.0.6", "255.255.255.0", "02-FF-10-00-00-01", 1500),
        "eth9": ("10.0.0.9", "255.255.255.0", "3c:22:fb:00:00:02", 1500),
        "ppp9": ("203.0.113.9", "255.255.255.255", None, 1492),
        "tun-in-name-only": ("192.168.1.20", "255.255.255.0", "3c:22:fb:00:00:01", 1500),
    }
    listed = {
        name: [SimpleNamespace(family=socket.AF_INET, address=ip, netmask=mask)]
        + [SimpleNamespace(family=psutil.AF_LINK, address=card)] * bool(card)
        for name, (ip, mask, card, _) in found.items()
    }
    states = {name: SimpleNamespace(isup=name != "eth9", mtu=each[3]) for name, each in found.items()}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: listed)
    monkeypatch.setattr("psutil.net_if_stats", lambda: states)


def test_lan_addresses_come_before_vpn_and_container_ones_whatever_their_names(adapters):
    offered = [each.host for each in addresses.offered("0.0.0.0", 1)]
    assert offered[:2] == ["192.168.1.20", "10.8.0.6"]
    assert set(offered[2:5]) == {"10.2.0.2", "10.64.3.7", "100.101.2.3"}
    assert set(offered[5:]) == {"172.17.0.1", "172.28.0.1"}
    assert addresses.offered("127.0.0.1", 1) == [Address("127.0.0.1", 1)]


def test_silence_is_put_down_to_a_firewall_only_on_the_same_network(adapters):
    assert "firewall may be blocking port 9" in str(silent("Tower", Address("192.168.1.7", 9)))
    assert "not on the same network" in str(silent("Tower", Address("192.168.2.7", 9)))


@posix_only
def test_the_certificate_and_the_keys(house):
    desktop = house.desktop()
    phone = house.phone(desktop)
    made = x509.load_pem_x509_certificate(desktop.links.me.certificate.encode())
    assert (made.not_valid_before_utc.year, made.not_valid_after_utc.year) == (2000, 9999)
    assert not made.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    token = phone._runtime.keys.get("desktop", {})["token"]
    assert files_holding(house.folder, token) == ["keys.json"]
    assert {
        path.stat().st_mode & 0o77
        for path in (desktop.paths.keys, desktop.paths.certificate, phone.paths.keys)
    } == {0}
    old = trusting_anyone()
    old.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(httpx.ConnectError):
        httpx.get(desktop.server.listening.url, verify=old, trust_env=False)
    headers = {"Authorization": f"Bearer {token}", "Luna-Link": "2-2"}
    assert (
        httpx.post(
            f"{desktop.server.listening.local_url}/link/hello", headers=headers, trust_env=False
        ).status_code
        == 403
    )


def test_a_desktop_is_discovered_and_followed_to_a_new_address(tmp_path):
    """In a network namespace, so that no announcement leaves the test."""
    alone = ["unshare", "--map-root-user", "--net"]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*alone, "true"]).returncode:
        pytest.skip("This machine cannot make a network namespace.")
    subprocess.run(
        [*alone, sys.executable, "-m", "tests.own_network", tmp_path], cwd=ROOT, check=True, timeout=120
    )


def test_a_device_cannot_pair_with_itself_but_a_copy_of_its_folder_can(house):
    desktop = house.desktop()
    with pytest.raises(InputError, match="own"):
        desktop.desktop.pair(invite(desktop).link)
    desktop.reminders.add("call Sam", "in an hour")
    shutil.copytree(desktop.paths.keys.parent, house.folder / "Pixel" / "keys")
    phone = house.phone(desktop)
    phone.links.sync.now()
    assert phone.reminders.open()[0].devices == ("Pixel", "Tower")


def test_a_new_address_is_kept_only_if_the_desktop_answers_there(house):
    phone = house.phone(desktop := house.desktop())
    before, cable = phone.desktop.paired.addresses, house.cable(desktop.server.listening.port)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(LinkError):
            phone.desktop.move_to(f"127.0.0.1:{unused.getsockname()[1]}")
    assert phone.desktop.paired.addresses == before
    phone.desktop.move_to(f"127.0.0.1:{cable.port}")
    assert phone.desktop.paired.addresses == (f"127.0.0.1:{cable.port}", *before)


def test_with_sharing_off_a_token_does_not_let_devices_in(house):
    phone = house.phone(desktop := house.desktop())
    desktop.server.close()
    desktop.settings.set("port", desktop.server.listening.port)
    desktop.settings.set("share_host", "127.0.0.1")
    desktop.links.tokens.create("A script", "full")
    with closing(Sharing(desktop)) as sharing:
        sharing.follow()
        with pytest.raises(LinkError, match="Sharing is off"):
            phone.links.sync.now()
        sharing.turn(True)
        assert not phone.links.sync.now().waiting
