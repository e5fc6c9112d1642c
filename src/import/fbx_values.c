/* The values of FBX records: whole numbers, text and arrays. */
#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"
#include "import/fbx_records.h"

enum { MAX_DEFLATE_RATIO = 1032 };

typedef struct {
    uint32_t count, is_deflated, size;
} ArrayHeader;

/* Only the types that come before, or are, the values that are needed. */
static FbxValue take_binary(Bytes *rest)
{
    FbxValue value = {0};
    char type = 0;
    int32_t word = 0;
    bytes_take(rest, &type, 1);
    if (type == 'L') {
        bytes_take(rest, &value.integer, sizeof value.integer);
    } else if (type == 'I' && bytes_take(rest, &word, sizeof word)) {
        value.integer = word;
    } else if (type == 'S' && bytes_take(rest, &word, sizeof word) &&
               (uint32_t)word <= rest->size) {
        value.text = (Bytes){rest->data, (uint32_t)word};
        *rest = (Bytes){rest->data + value.text.size, rest->size - value.text.size};
    } else {
        rest->size = 0;
    }
    return value;
}

static FbxValue take_ascii(Bytes *rest)
{
    const char *at = (const char *)rest->data, *end = at + rest->size;
    FbxValue value = {.integer = rest->size ? strtoll(at, NULL, 10) : 0};
    for (; at < end && *at != ','; at++) {
        const char *close = *at == '"' ? memchr(at + 1, '"', (size_t)(end - at - 1)) : NULL;
        if (close && !value.text.data)
            value.text = (Bytes){(const uint8_t *)at + 1, (size_t)(close - at - 1)};
        at = close ? close : at;
    }
    at += at < end;
    *rest = (Bytes){(const uint8_t *)at, (size_t)(end - at)};
    return value;
}

FbxValue fbx_value(const FbxFile *fbx, const FbxRecord *record, int index)
{
    Bytes rest = record->values;
    FbxValue value = {0};
    for (int i = 0; i <= index; i++)
        value = fbx->offset_size ? take_binary(&rest) : take_ascii(&rest);
    return value;
}

static bool read_binary_array(Bytes rest, FbxArray *array)
{
    char type;
    ArrayHeader header;
    if (!bytes_take(&rest, &type, 1) || !type || !strchr("ifld", type) ||
        !bytes_take(&rest, &header, sizeof header) || header.size > rest.size)
        return false;
    size_t width = type == 'i' || type == 'f' ? 4 : 8, size = width * header.count;
    if (size > (size_t)header.size * (header.is_deflated ? MAX_DEFLATE_RATIO : 1))
        return false;
    uint8_t *inflated = header.is_deflated && size ? memory_new(size) : NULL;
    uLongf got = size;
    bool done =
        !inflated || (uncompress(inflated, &got, rest.data, header.size) == Z_OK && got == size);
    *array = (FbxArray){memory_new(sizeof(double) * header.count), header.count};
    for (size_t i = 0; i < array->count; i++) {
        union {
            int32_t i;
            float f;
            int64_t l;
            double d;
        } item = {0};
        memcpy(&item, (inflated ? inflated : rest.data) + i * width, width);
        array->items[i] = type == 'i'   ? (double)item.i
                          : type == 'f' ? (double)item.f
                          : type == 'l' ? (double)item.l
                                        : item.d;
    }
    free(inflated);
    return done;
}

static bool read_ascii_array(Bytes text, FbxArray *array)
{
    LIST(double) numbers = {0};
    const char *at = (const char *)text.data, *end = at + text.size;
    for (char *next; (at += strspn(at, " \t\r\n,")) < end; at = next) {
        LIST_PUSH(numbers, strtod(at, &next));
        if (next == at)
            break;
    }
    *array = (FbxArray){numbers.items, (size_t)numbers.count};
    return at >= end;
}

/* ASCII keeps the numbers one level down, as in `Indexes: *2 { a: 4,7 }`. */
static FbxRecord *array_record(const FbxFile *fbx, const FbxRecord *parent, const char *name)
{
    FbxRecord *record = fbx_child(parent, name);
    return fbx->offset_size ? record : fbx_child(record, "a");
}

bool fbx_read_array(const FbxFile *fbx, const FbxRecord *parent, const char *name, FbxArray *array,
                    Error *err)
{
    const FbxRecord *record = array_record(fbx, parent, name);
    *array = (FbxArray){0};
    bool done =
        !record || (fbx->offset_size ? read_binary_array : read_ascii_array)(record->values, array);
    for (size_t i = 0; done && i < array->count; i++)
        done = isfinite(array->items[i]);
    return done || FAIL(err, "%s: is not an array of finite numbers", name);
}

void fbx_replace_array(Arena *arena, const FbxFile *fbx, const FbxRecord *parent, const char *name,
                       FbxArray array)
{
    Buffer out = {0};
    size_t size = sizeof(double) * array.count;
    if (fbx->offset_size) {
        buffer_add_byte(&out, 'd');
        buffer_add(&out, &(ArrayHeader){(uint32_t)array.count, false, (uint32_t)size},
                   sizeof(ArrayHeader));
        buffer_add(&out, array.items, size);
    }
    for (size_t i = 0; !fbx->offset_size && i < array.count; i++)
        buffer_add_format(&out, "%.17g%c", array.items[i], i + 1 < array.count ? ',' : '\n');
    if (array.count)
        array_record(fbx, parent, name)->new_values = bytes_copy(arena, buffer_bytes(&out));
    buffer_free(&out);
}
