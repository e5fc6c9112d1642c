"""include/animd/sim.h through ctypes, as a binding in another language would have it."""
import ctypes
import json
from ctypes import (CFUNCTYPE, POINTER, byref, c_char_p, c_double, c_float, c_int32, c_int64,
                    c_size_t, c_uint32, c_uint64, c_void_p)
from pathlib import Path

FLOAT, INT, BOOL, VEC3, TRIGGER = range(5)
SPACES = ["local", "model", "world"]
QUERIES = ["raycast", "sweep", "overlap"]
NUMBERS, TEXTS = POINTER(c_double), POINTER(c_char_p)
READ_FILE = CFUNCTYPE(c_void_p, c_void_p, c_char_p, POINTER(c_size_t))
LOG = CFUNCTYPE(None, c_void_p, c_int32, c_char_p)


def struct(*groups):
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


Options = struct((c_void_p, "user"), (READ_FILE, "read_file"), (LOG, "log"), (c_void_p, "allocate"),
                 (c_char_p, "limits kernels"), (c_int32, "max_instructions flags"))
Param = struct((c_char_p, "name"), (c_int32, "type"), (c_double * 3, "value"))
Change = struct((POINTER(Param), "params"), (c_int32, "param_count teleport"), (c_char_p, "vars"),
                (NUMBERS, "position rotation move time_scale launch"))
Go = struct((c_char_p, "layer curve"), (NUMBERS, "fade time"), (c_int32, "restart"))
Clock = struct((c_int64, "tick"), (c_double, "time tick_rate"))
Rig = struct((c_char_p, "character"), (TEXTS, "joint_names morph_names curve_names layer_names"),
             (POINTER(c_int32), "parents"), (POINTER(Param), "params"),
             (c_int32, "joint_count morph_count curve_count layer_count param_count "
                       "has_root_motion"), (c_float, "scale"))
Actor = struct((c_char_p, "name"), (POINTER(Rig), "rig"), (c_double * 4, "root_motion"),
               (c_float * 3, "position"), (c_float * 4, "rotation"), (c_uint32, "id teleports"))
Motion = struct((c_double, "time_scale"), (c_double * 3, "velocity ground_normal"),
                (c_int32, "grounded"))
State = struct((c_char_p, "layer state"), (c_double, "time phase weight"))
Event = struct((c_int64, "tick"), (c_char_p, "id name actor data"))
Query = struct((c_int32, "kind limit"),
               (NUMBERS, "origin direction distance radius to size rotation time rate"),
               (TEXTS, "ignore tags"), (c_int32, "ignore_count tag_count"), (TEXTS, "levels"),
               (c_int32, "level_count skips"))
Hit = struct((c_char_p, "actor hitbox level"), (TEXTS, "tags"), (c_int32, "tag_count"),
             (c_double, "distance"), (c_double * 3, "position normal"))


class Refused(Exception):
    pass


def native(value):
    """A float or a list becomes a pointer. An int stays one."""
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, float):
        value = [value]
    if isinstance(value, list):
        kind = {str: c_char_p, Param: Param}.get(type(value[0]), c_double)
        return (kind * len(value))(*(native(item) if kind is c_char_p else item for item in value))
    return value


def fill(kind, /, **members):
    return byref(kind(**{name: native(value) for name, value in members.items()}))


def param(name, kind, *value):
    return Param(name.encode(), kind, (c_double * 3)(*value))


def text(value):
    return value and value.decode()


class Sim:
    """`sim.despawn("a")` is animd_sim_despawn. `files` are read in place of those on the disk."""

    def __init__(self, library, files=None, **options):
        self.library, self.files, self.logs, self.reads = library, files or {}, [], []
        library.animd_sim_new.restype, library.animd_sim_error.restype = c_void_p, c_char_p
        self.options = fill(Options, read_file=READ_FILE(self.read_file), **options, log=LOG(
            lambda _, level, message: self.logs.append((level, message.decode()))))
        self.handle = c_void_p(library.animd_sim_new(self.options))

    def read_file(self, _, path, size):
        path = path.decode()
        self.reads.append(path)
        if path not in self.files and not Path(path).is_file():
            return None
        data = self.files[path].encode() if path in self.files else Path(path).read_bytes()
        self.last_file, size[0] = ctypes.create_string_buffer(data), len(data)
        return ctypes.addressof(self.last_file)

    def __getattr__(self, name):
        def call(*arguments):
            function = getattr(self.library, f"animd_sim_{name}")
            if status := function(self.handle, *map(native, arguments)):
                assert status == 1
                raise Refused(self.library.animd_sim_error(self.handle).decode(errors="replace"))
        return call

    def close(self):
        self.library.animd_sim_free(self.handle)

    def one(self, name, kind, *arguments):
        result = kind()
        getattr(self, name)(*arguments, byref(result))
        return result

    def many(self, name, kind, *arguments):
        items, count = POINTER(kind)(), c_int32()
        getattr(self, name)(*arguments, byref(items), byref(count))
        return items[:count.value]

    def world_hash(self):
        return f"{self.one('hash', c_uint64).value:016x}"

    def vars_of(self, actor):
        return json.loads(self.one("vars", c_char_p, actor).value)

    def events_of_step(self, ticks=1, states=False):
        self.step(ticks)
        return [{"id": text(event.id), "tick": event.tick, "actor": text(event.actor),
                 "name": text(event.name), "data": json.loads(event.data)}
                for event in self.many("events", Event, states)]
