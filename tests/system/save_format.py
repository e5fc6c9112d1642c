"""The fields of a save, read and written from protocol/save.md alone."""
import struct
import zlib

NODE = 1


def read_fields(data, is_save=True):
    """A list of (key, value). A value is such a list, or else (type, bytes)."""
    fields, at, end = [], 20 * is_save, len(data) - 4 * is_save
    while at < end:
        zero = data.index(0, at)
        kind, size = struct.unpack_from("<BI", data, zero + 1)
        payload = data[zero + 6:zero + 6 + size]
        fields.append((data[at:zero].decode(),
                       read_fields(payload, False) if kind == NODE else (kind, payload)))
        at = zero + 6 + size
    return fields


def write_fields(fields):
    parts = []
    for key, value in fields:
        kind, payload = (NODE, write_fields(value)) if isinstance(value, list) else value
        parts += [key.encode(), struct.pack("<BBI", 0, kind, len(payload)), payload]
    return b"".join(parts)


def write_save(fields):
    body = write_fields(fields)
    data = b"ANIMDSAV" + struct.pack("<IQ", 1, len(body) + 24) + body
    return data + struct.pack("<I", zlib.crc32(data))
