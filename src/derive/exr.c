#include "derive/exr.h"

#include <string.h>

enum { MAGIC = 20000630, VERSION = 2, FLOAT_PIXELS = 2, CHANNELS = 4 };

static void add_attribute(Buffer *out, const char *name, const char *type, const void *value,
                          size_t size)
{
    buffer_add(out, name, strlen(name) + 1);
    buffer_add(out, type, strlen(type) + 1);
    buffer_add_u32(out, (uint32_t)size);
    buffer_add(out, value, size);
}

/* The format wants them in alphabetical order, which is that of a pixel backwards. */
static void add_channels(Buffer *out)
{
    Buffer list = {0};
    for (const char *name = "ABGR"; *name; name++) {
        buffer_add(&list, (char[]){*name, 0}, 2);
        buffer_add(&list, (int32_t[]){FLOAT_PIXELS, 0, 1, 1}, 4 * sizeof(int32_t));
    }
    buffer_add_byte(&list, 0);
    add_attribute(out, "channels", "chlist", list.data, list.size);
    buffer_free(&list);
}

static void add_header(Buffer *out, int width, int height)
{
    const int32_t window[] = {0, 0, width - 1, height - 1};
    const float one = 1, centre[2] = {0};
    const uint8_t none = 0, top_down = 0;
    buffer_add_u32(out, MAGIC);
    buffer_add_u32(out, VERSION);
    add_channels(out);
    add_attribute(out, "compression", "compression", &none, sizeof none);
    add_attribute(out, "dataWindow", "box2i", window, sizeof window);
    add_attribute(out, "displayWindow", "box2i", window, sizeof window);
    add_attribute(out, "lineOrder", "lineOrder", &top_down, sizeof top_down);
    add_attribute(out, "pixelAspectRatio", "float", &one, sizeof one);
    add_attribute(out, "screenWindowCenter", "v2f", centre, sizeof centre);
    add_attribute(out, "screenWindowWidth", "float", &one, sizeof one);
    buffer_add_byte(out, 0);
}

void exr_write(Buffer *out, const float *pixels, int width, int height)
{
    size_t start = out->size, row_floats = (size_t)width * CHANNELS;
    add_header(out, width, height);
    uint64_t offset = out->size - start + sizeof offset * (size_t)height;
    for (int y = 0; y < height; y++) {
        buffer_add(out, &offset, sizeof offset);
        offset += 2 * sizeof(uint32_t) + sizeof(float) * row_floats;
    }
    for (int y = 0; y < height; y++, pixels += row_floats) {
        buffer_add_u32(out, (uint32_t)y);
        buffer_add_u32(out, (uint32_t)(sizeof(float) * row_floats));
        for (int channel = CHANNELS - 1; channel >= 0; channel--) {
            for (size_t at = (size_t)channel; at < row_floats; at += CHANNELS)
                buffer_add(out, &pixels[at], sizeof(float));
        }
    }
}
