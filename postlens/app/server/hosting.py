"""What depends on where the app runs: its addresses on a local network, ZeroGPU on a Space, and glibc's heap."""

import ctypes
import os
import platform
import socket
import threading
import time
from functools import cache
from ipaddress import ip_address

import psutil

from postlens.encoders.loading import on_zero_gpu

TRIM_SECONDS = 10
EVERY_INTERFACE = "0.0.0.0"
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1", "[::1]")
VIRTUAL_INTERFACE_PREFIXES = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "vethernet")


def addresses_for_others(host: str, port: int) -> list[str]:
    """The URLs at which other devices can reach this computer. Finding them sends no network traffic."""
    if host != EVERY_INTERFACE:
        return [f"http://{host}:{port}"]
    stats = psutil.net_if_stats()
    found = [
        ip_address(entry.address)
        for name, addresses in psutil.net_if_addrs().items()
        if name in stats and stats[name].isup and not name.lower().startswith(VIRTUAL_INTERFACE_PREFIXES)
        for entry in addresses
        if entry.family == socket.AF_INET
    ]
    return [f"http://{address}:{port}" for address in found if not (address.is_loopback or address.is_link_local)]


def is_private(host: str | None) -> bool:
    """Whether only this computer can reach an app that listens on `host`, or on Gradio's default without one."""
    host = host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    return host in LOOPBACK_HOSTS and "SPACE_ID" not in os.environ


def declare_gpu_function() -> None:
    """Declare a dummy GPU function, since ZeroGPU starts only an app that has one. It is never called.

    It would run in a fork, which cannot start CUDA once this process has run a backward pass, as explanations do.
    """
    if on_zero_gpu():
        import spaces  # Only a Space has this package.

        spaces.GPU(_unused)


def _unused() -> None:
    pass


@cache
def keep_heap_trimmed() -> None:
    """Keep returning freed memory to the system. Otherwise glibc holds on to it, and a busy app keeps growing."""

    def trim_forever() -> None:
        while True:
            time.sleep(TRIM_SECONDS)
            trim_heap()

    if platform.libc_ver()[0] == "glibc":
        threading.Thread(target=trim_forever, daemon=True).start()


def trim_heap() -> None:
    ctypes.CDLL(None).malloc_trim(0)
