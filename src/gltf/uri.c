#include "gltf/uri.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "io/base64.h"

bool uri_is_data(const char *uri)
{
    return strncasecmp(uri, "data:", 5) == 0;
}

bool uri_decode_data(Arena *arena, const char *uri, Bytes *data, Error *err)
{
    static const char marker[] = ";base64,";
    size_t marker_length = sizeof marker - 1, start = strcspn(uri, ",") + 1;
    if (start < marker_length ||
        strncasecmp(uri + start - marker_length, marker, marker_length) != 0)
        return FAIL(err, "embedded data must start with 'data:TYPE;base64,'");
    return base64_decode(arena, uri + start, data, err);
}

/* The byte that "%XX" stands for. Exporters leave a lone '%' in names, so that gives 0. */
static int escaped_byte(const char *at)
{
    int high = *at == '%' ? hex_digit_value(at[1]) : -1;
    int low = high < 0 ? -1 : hex_digit_value(at[2]);
    return low < 0 ? 0 : high * 16 + low;
}

bool uri_decode_path(Arena *arena, const char *uri, const char **path, Error *err)
{
    if (uri[strcspn(uri, ":/")] == ':')
        return FAIL(err, "'%.200s' is not a relative path; put the file beside the model", uri);
    char *out = arena_take(arena, strlen(uri) + 1);
    *path = out;
    while (*uri) {
        int byte = escaped_byte(uri);
        *out++ = (char)(byte ? byte : *uri);
        uri += byte ? 3 : 1;
    }
    *out = 0;
    return true;
}
