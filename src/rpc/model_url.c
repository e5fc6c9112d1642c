#include "rpc/model_url.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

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

/* How many folders above the model's own a reference reaches. */
static int levels_above(const char *reference)
{
    int height = 0, highest = 0;
    for (const char *at = reference; *at; at += *at == '/') {
        size_t length = strcspn(at, "/");
        if (length == 2 && strncmp(at, "..", 2) == 0)
            height++;
        else if (length > 1 || (length == 1 && *at != '.'))
            height--;
        highest = MAX(highest, height);
        at += length;
    }
    return highest;
}

/* An untrusted model must not be able to publish any file on the disk. */
static bool may_serve(const char *reference)
{
    static const char *const kinds[] = {".bin", ".png", ".jpg", ".jpeg", ".webp", ".avif", ".ktx2"};
    const char *extension = strrchr(reference, '.');
    bool is_model_data = false;
    for (int i = 0; extension && i < COUNT_OF(kinds); i++)
        is_model_data |= strcasecmp(extension, kinds[i]) == 0;
    return reference[0] != '/' && (is_model_data || !levels_above(reference));
}

/* Percent-encoding does not keep a name to one segment, since paths are tidied after decoding. */
static void add_folder(Buffer *route, const char *name)
{
    for (const char *at = name; *at; at++) {
        bool escaped =
            *at == '/' || *at == '~' || (unsigned char)*at < ' ' || (*at == '.' && at == name);
        buffer_add_format(route, escaped ? "~%02X" : "%c", (unsigned char)*at);
    }
    buffer_add_byte(route, '/');
}

ServedModel character_model(const Character *character)
{
    return (ServedModel){character->name, false, character->model_path,
                         &character->model_references, character->model_glb};
}

ServedModel level_model(const Levels *levels, int level)
{
    int first = levels->items[level].first_with_model;
    const Level *own = &levels->items[first];
    return (ServedModel){levels->names.items[first], true, own->model_path, &own->model_references,
                         own->model_glb};
}

const char *model_route(Arena *arena, const char *world, const ServedModel *model,
                        const char *reference)
{
    if (reference && !may_serve(reference))
        return NULL;
    const char *slash = strrchr(model->path, '/');
    Buffer route = {0};
    buffer_add_text(&route, PREFIX);
    add_folder(&route, world);
    buffer_add_text(&route, model->is_level ? "~level/" : "");
    add_folder(&route, model->owner);
    /* Deep enough that no ".." leads to where another model's files are. */
    int depth = 0;
    for (int i = 0; i < model->references->count; i++)
        depth = MAX(depth, levels_above(model->references->items[i]));
    for (int i = 0; i < depth; i++)
        add_folder(&route, "_");
    buffer_add_text(&route, reference ? reference : slash ? slash + 1 : model->path);
    if (!reference && model->glb.size)
        buffer_add_text(&route, ".glb");
    char *text = arena_text(arena, buffer_text(&route));
    buffer_free(&route);
    remove_dots(text);
    return text;
}

const char *model_url(Arena *arena, const char *key, const char *world, const ServedModel *model)
{
    const char *url = text_percent_encode(arena, model_route(arena, world, model, NULL));
    return *key ? arena_format(arena, MODEL_KEY_PREFIX "%s%s", key, url) : url;
}
