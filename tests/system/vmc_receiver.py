"""A VMC receiver, whose OSC is decoded by liblo."""
import ctypes
import ctypes.util
import socket
import tempfile
from ctypes import POINTER, c_char_p, c_float, c_int, c_int32, c_size_t, c_void_p

import numpy as np

from gltf_reference import matrix_of
from harness import TIMEOUT

HANDLER = ctypes.CFUNCTYPE(c_int, c_char_p, c_char_p, POINTER(c_void_p), c_int, c_void_p, c_void_p)
READERS = {"s": lambda at: ctypes.string_at(at).decode(),
           "f": lambda at: c_float.from_address(at).value,
           "i": lambda at: c_int32.from_address(at).value}
LO_UNIX = 2


class Frame:
    def __init__(self, messages):
        self.messages = messages
        self.loaded, = self.of("OK")[0]
        self.time, = self.of("T")[0]
        self.root = self.placements("Root/Pos").get("root")
        self.bones = self.placements("Bone/Pos")
        self.expressions = dict(self.of("Blend/Val"))

    def of(self, name):
        return [values for address, _, values in self.messages if address == f"/VMC/Ext/{name}"]

    def placements(self, name):
        return {each[0]: matrix_of(each[1:4], each[4:], 1) for each in self.of(name)}


class Receiver:
    """liblo's own UDP server would listen on every interface, so it is handed the datagrams."""

    def __init__(self):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(TIMEOUT)
        self.address = "%s:%d" % self.socket.getsockname()
        self.datagrams, self.messages = [], []
        self.folder, self.handler = tempfile.TemporaryDirectory(), HANDLER(self.handle)
        self.lo = ctypes.CDLL(ctypes.util.find_library("lo") or "liblo.so.7")
        self.lo.lo_server_new_with_proto.restype = c_void_p
        path = f"{self.folder.name}/lo".encode()
        self.server = c_void_p(self.lo.lo_server_new_with_proto(path, LO_UNIX, None))
        self.lo.lo_server_add_method(self.server, None, None, self.handler, None)

    def close(self):
        self.lo.lo_server_free(self.server)
        self.socket.close()
        self.folder.cleanup()

    def handle(self, address, types, values, *_):
        arguments = [READERS[kind](values[i]) for i, kind in enumerate(types.decode())]
        self.messages.append((address.decode(), types.decode(), arguments))
        return 0

    def next_frame(self):
        self.messages = []
        while not self.messages or self.messages[-1][0] != "/VMC/Ext/T":
            data = self.socket.recv(65536)
            self.datagrams.append(data)
            assert self.lo.lo_server_dispatch_data(self.server, data, c_size_t(len(data))) > 0
        return Frame(self.messages)

    def frame_after(self, client, ticks):
        """Steps a tick at a time, so that the socket's buffer never fills."""
        for _ in range(ticks):
            time = np.float32(client.call("world.step")["time"])
            while (frame := self.next_frame()).time != time:
                pass
        return frame
