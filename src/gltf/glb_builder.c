#include "gltf/glb_builder.h"

#include "base/json_write.h"
#include "base/memory.h"
#include "base/version.h"

enum { VERTEX_BUFFER = 34962, INDEX_BUFFER = 34963 };

GlbBuilder glb_begin(void)
{
    GlbBuilder glb = {0};
    json_open_object(&glb.json, NULL);
    json_open_object(&glb.json, "asset");
    json_text(&glb.json, "version", "2.0");
    json_text(&glb.json, "generator", "animd " ANIMD_VERSION);
    json_close_object(&glb.json);
    return glb;
}

static size_t padding_after(size_t size)
{
    return -size % 4;
}

static void add_padded(Buffer *out, Bytes data, uint8_t filler)
{
    buffer_add(out, data.data, data.size);
    for (size_t i = 0; i < padding_after(data.size); i++)
        buffer_add_byte(out, filler);
}

static int add_view(GlbBuilder *glb, Bytes data, GlbUse use)
{
    json_open_object(&glb->views, NULL);
    json_integer(&glb->views, "buffer", 0);
    json_integer(&glb->views, "byteOffset", (int64_t)glb->binary.size);
    json_integer(&glb->views, "byteLength", (int64_t)data.size);
    if (use >= GLB_INDICES)
        json_integer(&glb->views, "target", use == GLB_INDICES ? INDEX_BUFFER : VERTEX_BUFFER);
    json_close_object(&glb->views);
    add_padded(&glb->binary, data, 0);
    return glb->view_count++;
}

int glb_add_view(GlbBuilder *glb, Bytes data)
{
    return add_view(glb, data, GLB_PLAIN);
}

/* `start` is one more element to include. */
static void write_bounds(Buffer *out, const float *start, const float *values, int width,
                         size_t count)
{
    double least[3], most[3];
    for (int i = 0; i < width; i++) {
        least[i] = most[i] = start[i];
        for (size_t element = 0; element < count; element++) {
            least[i] = MIN(least[i], values[element * width + i]);
            most[i] = MAX(most[i], values[element * width + i]);
        }
    }
    json_doubles(out, "min", least, width);
    json_doubles(out, "max", most, width);
}

static void write_type(Buffer *out, GlbComponent component, int width, size_t count)
{
    static const char *const types[] = {"SCALAR", "VEC2", "VEC3", "VEC4"};
    json_integer(out, "componentType", component);
    json_integer(out, "count", (int64_t)count);
    json_text(out, "type", width == 16 ? "MAT4" : types[width - 1]);
}

int glb_add_accessor(GlbBuilder *glb, GlbUse use, GlbComponent component, int width, size_t count,
                     const void *data)
{
    size_t size = count * (size_t)width * (component == GLB_U16 ? 2 : 4);
    Buffer *out = &glb->accessors;
    json_open_object(out, NULL);
    json_integer(out, "bufferView", add_view(glb, (Bytes){data, size}, use));
    write_type(out, component, width, count);
    if (use == GLB_TIMES || use == GLB_POSITIONS)
        write_bounds(out, data, data, width, count);
    json_close_object(out);
    return glb->accessor_count++;
}

int glb_add_sparse_offsets(GlbBuilder *glb, size_t count, const uint32_t *indices,
                           const float *offsets, size_t moved)
{
    Buffer *out = &glb->accessors;
    json_open_object(out, NULL);
    write_type(out, GLB_FLOAT, 3, count);
    write_bounds(out, moved < count ? (const float[3]){0} : offsets, offsets, 3, moved);
    if (moved) {
        json_open_object(out, "sparse");
        json_integer(out, "count", (int64_t)moved);
        json_open_object(out, "indices");
        json_integer(out, "bufferView",
                     glb_add_view(glb, (Bytes){(const uint8_t *)indices, sizeof *indices * moved}));
        json_integer(out, "componentType", GLB_U32);
        json_close_object(out);
        json_open_object(out, "values");
        json_integer(
            out, "bufferView",
            glb_add_view(glb, (Bytes){(const uint8_t *)offsets, 3 * sizeof *offsets * moved}));
        json_close_object(out);
        json_close_object(out);
    }
    json_close_object(out);
    return glb->accessor_count++;
}

void glb_write_list(Buffer *out, const char *key, const Buffer *items)
{
    if (!items->size)
        return;
    json_open_array(out, key);
    json_verbatim(out, NULL, buffer_bytes(items));
    json_close_array(out);
}

void glb_finish(GlbBuilder *glb, Buffer *out)
{
    glb_write_list(&glb->json, "accessors", &glb->accessors);
    glb_write_list(&glb->json, "bufferViews", &glb->views);
    if (glb->binary.size) {
        json_open_array(&glb->json, "buffers");
        json_open_object(&glb->json, NULL);
        json_integer(&glb->json, "byteLength", (int64_t)glb->binary.size);
        json_close_object(&glb->json);
        json_close_array(&glb->json);
    }
    json_close_object(&glb->json);
    glb_write_container(out, buffer_bytes(&glb->json), buffer_bytes(&glb->binary));
    buffer_free(&glb->json);
    buffer_free(&glb->accessors);
    buffer_free(&glb->views);
    buffer_free(&glb->binary);
}

void glb_write_container(Buffer *out, Bytes json, Bytes binary)
{
    size_t json_size = json.size + padding_after(json.size);
    size_t binary_size = binary.size + padding_after(binary.size);
    buffer_add_text(out, "glTF");
    buffer_add_u32(out, 2);
    buffer_add_u32(out, (uint32_t)(12 + 8 + json_size + (binary_size ? 8 + binary_size : 0)));
    buffer_add_u32(out, (uint32_t)json_size);
    buffer_add_text(out, "JSON");
    add_padded(out, json, ' ');
    if (!binary_size)
        return;
    buffer_add_u32(out, (uint32_t)binary_size);
    buffer_add(out, "BIN", 4);
    add_padded(out, binary, 0);
}
