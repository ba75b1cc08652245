"""What depends on where the app runs: its addresses on a local network, and ZeroGPU on a Space.

The addresses at which other devices reach this computer. Finding them sends nothing.

ZeroGPU starts only an app that declares a function for the GPU. Ours never borrows it.

It would run in a fork, which cannot start CUDA once this process has run a backward pass, as explanations do.
"""

import socket
from ipaddress import ip_address

import psutil
import spaces

EVERY_INTERFACE = "0.0.0.0"
VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "vethernet")


def addresses_for_others(host: str, port: int) -> list[str]:
    if host != EVERY_INTERFACE:
        return [f"http://{host}:{port}"]
    states = psutil.net_if_stats()
    found = [
        ip_address(each.address)
        for name, addresses in psutil.net_if_addrs().items()
        if name in states and states[name].isup and not name.lower().startswith(VIRTUAL)
        for each in addresses
        if each.family == socket.AF_INET
    ]
    return [f"http://{address}:{port}" for address in found if not (address.is_loopback or address.is_link_local)]


@spaces.GPU
def declared_for_zero_gpu() -> None:
    pass
