"""Tells whether a connection on this machine comes from the user who runs this process.

DIAMBRA's client can send no token, so the system is asked who owns the connection's other end.
"""

import os
import socket
import struct
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from typing import TypeAlias

Endpoint: TypeAlias = tuple[str, int]  # an IP address and a port

_TRUSTED_SECONDS = 1.0  # no longer, since a port may pass to another user's connection
_recent: dict[tuple[Endpoint, Endpoint], tuple[bool, float]] = {}
_likeliest_pids: set[int] = set()  # the processes whose connections were found before


def is_own_user(client: Endpoint, server: Endpoint) -> bool:
    """Returns False too if there is no such connection."""
    if _kernel_names_owners():
        return _kernel_says_own(client, server)
    now = time.monotonic()
    own, asked = _recent.get((client, server), (False, -_TRUSTED_SECONDS))
    if now - asked >= _TRUSTED_SECONDS:
        if len(_recent) > 1000:
            _recent.clear()
        own = _held_by_own_process(client, server)
        _recent[client, server] = own, time.monotonic()
    return own


def _held_by_own_process(client: Endpoint, server: Endpoint) -> bool:
    """Works on every system, but takes milliseconds."""
    import psutil

    user = psutil.Process().username()
    for pid in sorted(psutil.pids(), key=lambda pid: (pid in _likeliest_pids, pid), reverse=True):
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.username() != user:
                continue
            for each in process.net_connections("tcp"):
                if each.raddr and (_plain(each.laddr), _plain(each.raddr)) == (client, server):
                    _likeliest_pids.add(pid)
                    return True
    return False


def _plain(endpoint: Endpoint) -> Endpoint:
    """gRPC reaches an IPv4 address from an IPv6 socket."""
    return endpoint[0].removeprefix("::ffff:"), endpoint[1]


@cache
def _kernel_names_owners() -> bool:
    """Linux does, in microseconds. Its imitations, such as WSL 1 and gVisor, may not."""
    with (
        suppress(OSError),
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as connection,
    ):
        return _kernel_says_own(connection.getsockname(), listener.getsockname())
    return False


if sys.platform == "linux":
    # From sock_diag(7): a message's header and `inet_diag_req_v2`; a header and `inet_diag_msg`.
    _QUESTION = struct.Struct("=IHH8xBB2xI4s16s16s4xq")
    _ANSWER = struct.Struct("=4xH10xxB62xII")
    _NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _REQUEST, _ESTABLISHED, _ANY_COOKIE = 4, 20, 1, 1, -1

    def _kernel_says_own(client: Endpoint, server: Endpoint) -> bool:
        family = socket.AF_INET6 if ":" in client[0] else socket.AF_INET
        question = _QUESTION.pack(
            _QUESTION.size,
            _SOCK_DIAG_BY_FAMILY,
            _REQUEST,
            family,
            socket.IPPROTO_TCP,
            1 << _ESTABLISHED,
            struct.pack(">HH", client[1], server[1]),
            socket.inet_pton(family, client[0]),
            socket.inet_pton(family, server[0]),
            _ANY_COOKIE,
        )
        with _asking:
            kernel = _kernel(os.getpid())
            kernel.send(question)
            answer = kernel.recv(4096)
        kind, state, user, inode = _ANSWER.unpack_from(answer.ljust(_ANSWER.size))
        # A socket that was closed has no inode, and is said to be root's.
        is_open = kind == _SOCK_DIAG_BY_FAMILY and state == _ESTABLISHED and inode != 0
        return bool(is_open and user == os.geteuid())

    _asking = threading.Lock()

    @cache
    def _kernel(_pid: int) -> socket.socket:
        """One for each process, so that a forked child takes no answer of its parent's."""
        return socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG)

else:

    def _kernel_says_own(client: Endpoint, server: Endpoint) -> bool:
        return False
