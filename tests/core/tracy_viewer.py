"""Plays with the real Tracy client, and connects to it as a viewer does. Only for a network namespace of its own."""

import socket
import struct
import subprocess
import sys

import psutil

import cinder
from cinder.core.tracy import _location

PROTOCOL = 76  # of Tracy 0.13


def unpack_lz4(block, out):
    """Appends one block to `out`, which holds the blocks that it may refer to."""
    data = iter(block)

    def length(start):
        more = 255 if start == 15 else 0
        while more == 255:
            start += (more := next(data))
        return start

    for token in data:
        out.extend([next(data) for _ in range(length(token >> 4))])
        if (low := next(data, None)) is not None:
            distance = low + 256 * next(data)
            for _ in range(length(token & 15) + 4):
                out.append(out[-distance])


assert [name for _, name in socket.if_nameindex()] == ["lo"], "the client broadcasts, so it is not loaded here"
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
with cinder.App(render=False, tracy=sys.argv[1]) as app:
    with app.profiler.zone("mine"):
        app.log.info("héllo, viewer")
    app.profiler.count("coins", 1234.5678)
    while not (listening := [each.laddr for each in psutil.Process().net_connections() if each.status == "LISTEN"]):
        app.run(1)
    app.run(3)
    print("listening on", *(address.ip for address in listening))
    with socket.create_connection(listening[0], timeout=30) as link, link.makefile("rb") as stream:
        link.sendall(b"TracyPrf" + struct.pack("<I", PROTOCOL))
        assert stream.read(1) == b"\1", "the client speaks another version of the protocol"
        stream.read(1170)  # its WelcomeMessage
        wanted = [struct.pack("<Q", _location(name)) for name in ("mine", "Frame", "Tick", "Engine::Init::MakeWorld")]
        wanted += ["info: héllo, viewer".encode(), struct.pack("<d", 1234.5678)]
        received = bytearray()
        while not all(each in received for each in wanted):
            unpack_lz4(stream.read(*struct.unpack("<I", stream.read(4))), received)
print("received the zones, the message and the counter")
