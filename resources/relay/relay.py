"""The program of a relay container, which has no network but its own loopback.

It carries each connection to its port over its standard streams, as messages of a connection's
number, a length and that many bytes. An empty message closes a connection, and the first one says
that the port is open. The agent's processes live in this one's namespace, so when the input ends
and this exits, the system ends them all.
"""

import os
import queue
import signal
import socket
import struct
import sys
import threading
from contextlib import suppress

HEAD = struct.Struct(">II")
PORT, MOST_CONNECTIONS = map(int, sys.argv[1:3])

outboxes: "dict[int, queue.SimpleQueue[bytes]]" = {}
room = threading.Semaphore(MOST_CONNECTIONS)
writing = threading.Lock()


def send(number: int, data: bytes) -> None:
    with writing:
        sys.stdout.buffer.write(HEAD.pack(number, len(data)) + data)
        sys.stdout.buffer.flush()


def to_agent(connection: socket.socket, outbox: "queue.SimpleQueue[bytes]") -> None:
    """On its own thread, so that an agent that does not read cannot hide the end of the input."""
    with suppress(OSError):
        while data := outbox.get():
            connection.sendall(data)
        connection.shutdown(socket.SHUT_RDWR)


def from_agent(number: int, connection: socket.socket) -> None:
    outboxes[number] = queue.SimpleQueue()
    writer = threading.Thread(target=to_agent, args=(connection, outboxes[number]))
    writer.start()
    with suppress(OSError):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := connection.recv(2**16):
            send(number, data)
    send(number, b"")
    outboxes.pop(number).put(b"")
    writer.join()
    connection.close()
    room.release()


def accept(listener: socket.socket) -> None:
    number = 0
    while room.acquire():
        number += 1
        threading.Thread(target=from_agent, args=(number, listener.accept()[0])).start()


def main() -> None:
    if sys.platform != "win32":  # always, in a container
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the agent's orphans come to this process
    listener = socket.create_server(("127.0.0.1", PORT))
    send(0, b"")
    threading.Thread(target=accept, args=(listener,)).start()
    while len(head := sys.stdin.buffer.read(HEAD.size)) == HEAD.size:
        number, length = HEAD.unpack(head)
        data = sys.stdin.buffer.read(length)
        if outbox := outboxes.get(number):
            outbox.put(data)


try:
    main()
finally:
    os._exit(0)
