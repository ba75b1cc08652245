import socket
from types import SimpleNamespace

import psutil

from postlens.app.server.hosting import EVERY_INTERFACE, addresses_for_others


def test_pupils_get_the_addresses_of_real_interfaces_that_are_up(monkeypatch):
    found = {"lo": "127.0.0.1", "wlan0": "192.0.2.7", "eth0": "192.0.2.8", "docker0": "192.0.2.9"}
    addresses = {name: [SimpleNamespace(family=socket.AF_INET, address=each)] for name, each in found.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "eth0") for name in found})
    assert addresses_for_others(EVERY_INTERFACE, 7860) == ["http://192.0.2.7:7860"]
