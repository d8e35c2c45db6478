"""Discovery, on a made-up LAN. It is run inside a network namespace."""

import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from app.server.server import Server
from engine import Companion, LinkError
from engine.sync.discovery import nearby
from tests.devices import eventually


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


def main(folder):
    assert not any(each.family == socket.AF_INET for own in psutil.net_if_addrs().values() for each in own)
    for command in (
        "link set lo up multicast on",
        "addr add 192.168.77.5/24 dev lo",
        "route add 224.0.0.0/4 dev lo",
    ):
        ip(command)
    with Companion(folder / "desktop") as desktop, Companion(folder / "phone") as phone:
        desktop.links.me.rename("Tower")
        with closing(Server(desktop, "127.0.0.1", 0)):
            assert nearby(1) == []
        with closing(Server(desktop, "0.0.0.0", 5000)) as server:
            (found,) = eventually(lambda: nearby(1), 20)
            assert (found.name, str(found.addresses[0])) == ("Tower", "192.168.77.5:5000")
            invitation = desktop.links.devices.invite(server.listening.addresses, trusting=True)
            phone.desktop.pair(str(found.addresses[0]), invitation.code).confirm()
        ip("addr del 192.168.77.5/24 dev lo")
        ip("addr add 10.1.2.3/24 dev lo")
        with pytest.raises(LinkError, match="not on the same network"):
            phone.links.sync.now()
        with closing(Server(desktop, "0.0.0.0", 6000)):
            eventually(lambda: phone.desktop.glance(), 30)
            assert phone.desktop.paired.addresses[0] == "10.1.2.3:6000"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
