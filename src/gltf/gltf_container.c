/* The GLB container: a header, a chunk of JSON, and perhaps a chunk of binary data. */
#include "gltf/gltf.h"

#include <string.h>

typedef struct {
    char magic[4];
    uint32_t version, length;
} GlbHeader;

typedef struct {
    uint32_t length;
    char type[4];
} ChunkHeader;

/* Leaves the chunks in `rest`. */
static bool take_header(Bytes *rest, Error *err)
{
    size_t file_size = rest->size;
    GlbHeader header;
    if (!bytes_take(rest, &header, sizeof header))
        return FAIL(err, "GLB header: the file is cut short at %zu bytes", file_size);
    if (header.version != 2)
        return FAIL(err, "GLB header.version: is %u, and only 2 is supported", header.version);
    if (header.length > file_size)
        return FAIL(err,
                    "GLB header.length: is %u, but the file is cut short at %zu bytes; copy or "
                    "export it again",
                    header.length, file_size);
    if (header.length <= sizeof header)
        return FAIL(err, "GLB header.length: is %u, which leaves no room for JSON", header.length);
    rest->size = header.length - sizeof header;
    return true;
}

static bool take_chunk(Bytes *rest, int index, ChunkHeader *header, Bytes *data, Error *err)
{
    if (!bytes_take(rest, header, sizeof *header))
        return FAIL(err, "GLB chunks[%d]: its header is cut short", index);
    if (header->length > rest->size)
        return FAIL(err, "GLB chunks[%d].length: is %u, but only %zu bytes are left", index,
                    header->length, rest->size);
    *data = (Bytes){rest->data, header->length};
    *rest = (Bytes){rest->data + data->size, rest->size - data->size};
    return true;
}

static bool read_chunks(Bytes rest, Bytes *json, Bytes *binary_chunk, Error *err)
{
    ChunkHeader header;
    if (!take_chunk(&rest, 0, &header, json, err))
        return false;
    if (memcmp(header.type, "JSON", sizeof header.type) != 0)
        return FAIL(err, "GLB chunks[0].type: must be JSON");
    /* The padding should be spaces, but some exporters use zeroes. */
    while (json->size && json->data[json->size - 1] == 0)
        json->size--;
    for (int index = 1; rest.size; index++) {
        Bytes data;
        if (!take_chunk(&rest, index, &header, &data, err))
            return false;
        if (!binary_chunk->data && memcmp(header.type, "BIN", sizeof header.type) == 0)
            *binary_chunk = data;
    }
    return true;
}

bool gltf_open_container(Bytes contents, Bytes *json, Bytes *binary_chunk, Error *err)
{
    *json = contents;
    *binary_chunk = (Bytes){0};
    if (!bytes_start_with(contents, "glTF"))
        return true;
    return take_header(&contents, err) && read_chunks(contents, json, binary_chunk, err);
}
