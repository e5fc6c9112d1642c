#include "gltf/glb_text.h"

#include <string.h>

#include "gltf/gltf.h"
#include "io/base64.h"

bool glb_to_text(Buffer *file, Error *err)
{
    static const char FIRST_BUFFER[] = "\"buffers\":[{";
    Bytes json, binary;
    if (!gltf_open_container(buffer_bytes(file), &json, &binary, err))
        return false;
    /* The quotes would be escaped if this were inside a string. */
    const uint8_t *found = memmem(json.data, json.size, FIRST_BUFFER, strlen(FIRST_BUFFER));
    size_t split = found ? (size_t)(found - json.data) + strlen(FIRST_BUFFER) : json.size;
    Buffer text = {0};
    buffer_add(&text, json.data, split);
    if (found) {
        buffer_add_text(&text, "\"uri\":\"data:application/octet-stream;base64,");
        base64_encode(&text, binary);
        buffer_add_text(&text, "\",");
    }
    buffer_add(&text, json.data + split, json.size - split);
    buffer_free(file);
    *file = text;
    return true;
}
