#include "rpc/model_files.h"

#include <string.h>

static const char PREFIX[] = "/models/";

/* Resolves "." and ".." as a browser does before it asks. */
static void remove_dots(char *path)
{
    char *out = path;
    for (const char *in = path; *in;) {
        size_t length = 1 + strcspn(in + 1, "/");
        if (length == 3 && strncmp(in, "/..", 3) == 0) {
            while (out > path && *--out != '/') {
            }
        } else if (length > 2 || (length == 2 && in[1] != '.')) {
            memmove(out, in, length);
            out += length;
        }
        in += length;
    }
    *out = 0;
}

const char *model_route(Arena *arena, const char *world, const Character *character,
                        const char *reference)
{
    const char *slash = strrchr(character->model_path, '/');
    if (!reference)
        reference = slash ? slash + 1 : character->model_path;
    char *route = arena_format(arena, "%s%s/%s/%s", PREFIX, world, character->name, reference);
    remove_dots(route);
    return reference[0] != '/' && strncmp(route, PREFIX, strlen(PREFIX)) == 0 ? route : NULL;
}

const char *model_url(Arena *arena, const char *world, const Character *character)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    const char *route = model_route(arena, world, character, NULL);
    Buffer url = {0};
    for (const char *at = route; at && *at; at++)
        buffer_add_format(&url, strchr(plain, *at) ? "%c" : "%%%02X", (unsigned char)*at);
    const char *text = route ? arena_text(arena, buffer_text(&url)) : NULL;
    buffer_free(&url);
    return text;
}
