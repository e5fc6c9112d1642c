/* The chunk of clips, and the trailer that ends a pack. */
#include "pack/pack.h"

#include <string.h>

#include "base/checksum.h"
#include "base/text.h"
#include "gltf/gltf.h"
#include "pack/pack_clip.h"

enum { VERSION = 1, GLB_LENGTH_AT = 8, GLB_JSON_AT = 20 };

/* Far more than real clips expand by, and little enough that a small file stays small. */
enum { FREE_FLOATS = 1 << 22, FLOATS_PER_BYTE = 2048 };

static const char MAGIC[4] = {'A', 'N', 'P', 'K'};
static const char OPENING[] = "{\"asset\":{\"generator\":\"" PACK_GENERATOR "\"";

/* The last bytes of a pack, in every version. */
typedef struct {
    uint32_t size; /* of what the chunk holds before this */
    uint32_t version;
    char magic[4];
    uint32_t checksum; /* of the whole file before it */
} PackTrailer;

static bool find_trailer(Bytes contents, PackTrailer *trailer)
{
    if (contents.size < GLB_JSON_AT + sizeof *trailer)
        return false;
    memcpy(trailer, contents.data + contents.size - sizeof *trailer, sizeof *trailer);
    return memcmp(trailer->magic, MAGIC, sizeof MAGIC) == 0;
}

bool pack_is_pack(Bytes contents)
{
    PackTrailer trailer;
    return find_trailer(contents, &trailer) ||
           (contents.size >= GLB_JSON_AT + strlen(OPENING) &&
            memcmp(contents.data + GLB_JSON_AT, OPENING, strlen(OPENING)) == 0);
}

static bool find_clips(Bytes contents, Bytes *clips, Error *err)
{
    PackTrailer trailer;
    if (!find_trailer(contents, &trailer))
        return FAIL(err, "the pack is cut short or damaged: its %zu bytes do not end in a checksum",
                    contents.size);
    uint32_t sum = checksum_crc32(0, contents.data, contents.size - sizeof trailer.checksum);
    if (sum != trailer.checksum)
        return FAIL(err, "the pack is damaged: its checksum is %08x, but its bytes give %08x",
                    trailer.checksum, sum);
    if (trailer.version != VERSION)
        return FAIL(
            err, "the pack is of version %u, and this animd reads only version %d; upgrade animd",
            trailer.version, VERSION);
    size_t before = contents.size - sizeof trailer;
    if (trailer.size > before)
        return FAIL(err, "the pack's clips take %u bytes, which is more than the file",
                    trailer.size);
    *clips = (Bytes){contents.data + before - trailer.size, trailer.size};
    return true;
}

static void add_block(Buffer *out, const void *data, size_t size)
{
    buffer_add_u32(out, (uint32_t)size);
    buffer_add(out, data, size);
}

static bool take_block(Bytes *rest, Bytes *block)
{
    uint32_t size;
    if (!bytes_take(rest, &size, sizeof size) || size > rest->size)
        return false;
    *block = (Bytes){rest->data, size};
    *rest = (Bytes){rest->data + size, rest->size - size};
    return true;
}

static void write_clips(Buffer *out, const Model *model, float spare_error, const Buffer *streams)
{
    buffer_add(out, &spare_error, sizeof spare_error);
    buffer_add_u32(out, (uint32_t)model->animation_count);
    buffer_add_u32(out, (uint32_t)model->node_names.count);
    for (int node = 0; node < model->node_names.count; node++)
        buffer_add_byte(out, model->nodes[node].is_animated);
    for (int i = 0; i < model->animation_count; i++) {
        const char *name = model->animations[i].name ? model->animations[i].name : "";
        add_block(out, name, strlen(name));
        add_block(out, streams[i].data, streams[i].size);
    }
    while (out->size % 4)
        buffer_add_byte(out, 0);
}

void pack_add_clips(Buffer *file, const Model *model, float spare_error, const Buffer *streams)
{
    Buffer clips = {0};
    write_clips(&clips, model, spare_error, streams);
    buffer_add_u32(file, (uint32_t)(clips.size + sizeof(PackTrailer)));
    buffer_add(file, MAGIC, sizeof MAGIC);
    buffer_add(file, clips.data, clips.size);
    buffer_add_u32(file, (uint32_t)clips.size);
    buffer_add_u32(file, VERSION);
    buffer_add(file, MAGIC, sizeof MAGIC);
    uint32_t length = (uint32_t)(file->size + sizeof(uint32_t));
    memcpy(file->data + GLB_LENGTH_AT, &length, sizeof length);
    buffer_add_u32(file, checksum_crc32(0, file->data, file->size));
    buffer_free(&clips);
}

static bool read_clip(Model *model, int node_count, Bytes *rest, size_t *allowance,
                      ModelAnimation *animation, Error *err)
{
    Bytes name, stream;
    if (!take_block(rest, &name) || !take_block(rest, &stream))
        return FAIL(err, "is cut short");
    if (memchr(name.data, 0, name.size) || !utf8_is_valid(name.data, name.size))
        return FAIL(err, "its name is not UTF-8 text");
    if (name.size)
        animation->name = memcpy(arena_zeroed(&model->arena, name.size + 1), name.data, name.size);
    return packed_clip_read(&model->arena, model, node_count, stream, allowance, animation, err);
}

/* Also marks the nodes that they move. */
static bool read_clips(Gltf *gltf, void *context, Error *err)
{
    Model *model = gltf->model;
    int node_count = gltf->json.nodes.count;
    Bytes clips = *(const Bytes *)context;
    size_t allowance = FREE_FLOATS + FLOATS_PER_BYTE * clips.size;
    uint32_t count;
    Bytes animated;
    if (!bytes_take(&clips, &model->spare_error, sizeof model->spare_error) ||
        !bytes_take(&clips, &count, sizeof count) || !take_block(&clips, &animated) ||
        count > clips.size / (2 * sizeof(uint32_t)))
        return FAIL(err, "packed clips: are cut short");
    if (animated.size != (size_t)node_count)
        return FAIL(err, "packed clips: are for %zu nodes, but there are %d", animated.size,
                    node_count);
    for (int node = 0; node < node_count; node++)
        gltf->nodes[node].is_animated = animated.data[node];
    ModelAnimation *animations = ARENA_NEW(&model->arena, ModelAnimation, count);
    for (uint32_t i = 0; i < count; i++) {
        if (!read_clip(model, node_count, &clips, &allowance, &animations[i], err))
            return FAIL_IN(err, "packed clips[%u]: ", i);
    }
    model->animations = animations;
    model->animation_count = (int)count;
    return true;
}

bool pack_read(Model *model, const char *path, Bytes contents, Error *err)
{
    Bytes clips;
    return find_clips(contents, &clips, err) &&
           gltf_read_with(model, path, contents, (GltfHooks){read_clips, .context = &clips}, err);
}
