"""Calls a server of the tests' as the account `nobody`, and prints what became of each call.

It starts as root, which may read this Python's files, and gives that up before it connects.
"""

import json
import os
import sys
import threading

import grpc
import grpc._channel

os.setgroups([])
os.setgid(65534)
os.setuid(65534)

address, *methods = sys.argv[1:]
channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
never = threading.Event()
# These calls send no request, and would each hold a thread of a server that waits for one.
stalled = [channel.stream_unary(methods[0]).future(iter(never.wait, True), 60) for _ in range(80)]
calls = [channel.unary_unary(method).future(b"", 60) for method in methods]
print(json.dumps(sorted({call.code().name for call in (*stalled, *calls)})), flush=True)
os._exit(0)
