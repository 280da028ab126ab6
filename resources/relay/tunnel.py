"""The program of a tunnel container. It joins its standard streams to a port on its loopback."""

import os
import socket
import sys
import threading
import time
from contextlib import suppress


def pass_on_input(connection: socket.socket) -> None:
    try:
        while data := os.read(0, 2**16):
            connection.sendall(data)
    finally:
        os._exit(0)


def connect(port: int) -> socket.socket:
    """The engine may take a while to listen."""
    for _ in range(150):
        with suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port))
        time.sleep(0.1)
    raise TimeoutError


def main() -> None:
    connection = connect(int(sys.argv[1]))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=pass_on_input, args=(connection,)).start()
    while data := connection.recv(2**18):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


try:
    main()
finally:
    os._exit(0)
