#include "save/tagged.h"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"

typedef enum {
    TYPE_NODE = 1,
    TYPE_TEXT,
    TYPE_BYTES,
    TYPE_INTEGERS,
    TYPE_FLOATS,
    TYPE_DOUBLES,
} FieldType;

typedef struct {
    const char *key;
    uint8_t type;
    Bytes payload;
} Field;

enum { MAX_INTEGER_LENGTH = 10 };

static const size_t SIZES[] = {
    [AS_BOOL] = sizeof(bool),
    [AS_U8] = 1,
    [AS_I16] = 2,
    [AS_I32] = 4,
    [AS_U32] = 4,
    [AS_I64] = 8,
    [AS_FLOAT] = 4,
    [AS_DOUBLE] = 8,
};

static FieldType type_for(NumberType type)
{
    return type == AS_FLOAT ? TYPE_FLOATS : type == AS_DOUBLE ? TYPE_DOUBLES : TYPE_INTEGERS;
}

static char *place_of(const SavedMember *member, StridedArray span, int item, int component)
{
    return (char *)span.first + span.stride * (size_t)item + member->offset +
           SIZES[member->type] * (size_t)component;
}

static size_t open_field(Buffer *out, const char *key, FieldType type)
{
    size_t key_size = strlen(key) + 1;
    uint8_t *head = buffer_reserve(out, key_size + 1 + sizeof(uint32_t));
    memcpy(head, key, key_size);
    head[key_size] = (uint8_t)type;
    return out->size += key_size + 1 + sizeof(uint32_t);
}

size_t node_open(Buffer *out, const char *key)
{
    return open_field(out, key, TYPE_NODE);
}

void node_close(Buffer *out, size_t opened)
{
    assert(opened <= out->size);
    uint32_t size = (uint32_t)(out->size - opened);
    memcpy(out->data + opened - sizeof size, &size, sizeof size);
}

static void put_payload(Buffer *out, const char *key, FieldType type, const void *data, size_t size)
{
    size_t opened = open_field(out, key, type);
    buffer_add(out, data, size);
    node_close(out, opened);
}

void put_text(Buffer *out, const char *key, const char *text)
{
    if (text)
        put_payload(out, key, TYPE_TEXT, text, strlen(text) + 1);
}

void put_bytes(Buffer *out, const char *key, Bytes bytes)
{
    if (bytes.size)
        put_payload(out, key, TYPE_BYTES, bytes.data, bytes.size);
}

static int64_t load_integer(const void *from, NumberType type)
{
    int64_t wide;
    switch (type) {
    case AS_BOOL:
        return *(const bool *)from;
    case AS_U8:
        return *(const uint8_t *)from;
    case AS_I16:
        return *(const int16_t *)from;
    case AS_I32:
        return *(const int32_t *)from;
    case AS_U32:
        return *(const uint32_t *)from;
    default:
        memcpy(&wide, from, sizeof wide);
        return wide;
    }
}

/* Advances `*to`, and returns whether any bit was set. */
static inline bool pack_number(uint8_t **to, const void *from, NumberType type)
{
    uint64_t bits = 0;
    if (type == AS_FLOAT || type == AS_DOUBLE) {
        type == AS_FLOAT ? memcpy(&bits, from, sizeof(float)) : memcpy(&bits, from, sizeof bits);
        memcpy(*to, &bits, sizeof bits);
        *to += SIZES[type];
        return bits != 0;
    }
    int64_t integer = load_integer(from, type);
    for (bits = (uint64_t)integer << 1 ^ (integer < 0 ? UINT64_MAX : 0); bits > 0x7f; bits >>= 7)
        *(*to)++ = (uint8_t)(bits | 0x80);
    *(*to)++ = (uint8_t)bits;
    return integer != 0;
}

/* Zeroes at the end are left off. */
void put_member(Buffer *out, const SavedMember *member, StridedArray span)
{
    size_t before = out->size, opened = open_field(out, member->key, type_for(member->type));
    uint8_t *next =
        buffer_reserve(out, MAX_INTEGER_LENGTH * (size_t)span.count * (size_t)member->width);
    const uint8_t *end = next;
    for (int item = 0; item < span.count; item++) {
        for (int i = 0; i < member->width; i++) {
            if (pack_number(&next, place_of(member, span, item, i), member->type))
                end = next;
        }
    }
    out->size = (size_t)(end - out->data);
    node_close(out, opened);
    if (out->size == opened)
        out->size = before;
}

void put_members(Buffer *out, const SavedMember *table, StridedArray span)
{
    for (; table->key; table++)
        put_member(out, table, span);
}

void put_integer(Buffer *out, const char *key, int64_t integer)
{
    put_member(out, &(SavedMember){key, 0, AS_I64, 1, 0}, ONE(&integer));
}

bool node_require(Fields node, bool holds, const char *key)
{
    if (!holds && !node.fault->found) {
        node.fault->found = true;
        error_format(&node.fault->error, "the field '%.100s' is not valid", key);
    }
    return !node.fault->found;
}

static bool take_field(Fields *rest, Field *field)
{
    Bytes *bytes = &rest->fields;
    if (!bytes->size)
        return false;
    const uint8_t *zero = memchr(bytes->data, 0, bytes->size);
    size_t key_size = zero ? (size_t)(zero + 1 - bytes->data) : bytes->size;
    uint32_t size = 0;
    field->key = zero ? (const char *)bytes->data : "";
    *bytes = (Bytes){bytes->data + key_size, bytes->size - key_size};
    bool whole = bytes_take(bytes, &field->type, 1) && bytes_take(bytes, &size, sizeof size) &&
                 size <= bytes->size;
    if (!node_require(*rest, whole, field->key) || !whole)
        return false;
    field->payload = (Bytes){bytes->data, size};
    *bytes = (Bytes){bytes->data + size, bytes->size - size};
    return true;
}

static bool take_keyed(Fields *rest, const char *key, Field *field)
{
    while (take_field(rest, field)) {
        if (!key || strcmp(field->key, key) == 0)
            return true;
    }
    return false;
}

static bool take_named(Fields *rest, const char *key, FieldType type, Field *field)
{
    return take_keyed(rest, key, field) && node_require(*rest, field->type == type, field->key);
}

static Bytes payload_of(Fields node, const char *key, FieldType type)
{
    Field field;
    return take_named(&node, key, type, &field) ? field.payload : (Bytes){0};
}

bool node_next(Fields *rest, const char *key, Fields *found, const char **found_key)
{
    Field field;
    bool exists = take_named(rest, key, TYPE_NODE, &field);
    *found = (Fields){exists ? field.payload : (Bytes){0}, rest->fault};
    if (found_key)
        *found_key = exists ? field.key : "";
    return exists;
}

bool node_find(Fields node, const char *key, Fields *found)
{
    return node_next(&node, key, found, NULL);
}

Fields get_node(Fields node, const char *key)
{
    return (Fields){payload_of(node, key, TYPE_NODE), node.fault};
}

const char *get_text(Fields node, const char *key)
{
    Bytes text = payload_of(node, key, TYPE_TEXT);
    bool is_text = text.size && node_require(node, text.data[text.size - 1] == 0, key);
    return is_text ? (const char *)text.data : NULL;
}

Bytes get_bytes(Fields node, const char *key)
{
    return payload_of(node, key, TYPE_BYTES);
}

static bool take_integer(Bytes *rest, int64_t *integer)
{
    uint64_t bits = 0;
    uint8_t byte = 0x80;
    for (int shift = 0; shift < 64 && byte & 0x80 && bytes_take(rest, &byte, 1); shift += 7)
        bits |= (uint64_t)(byte & 0x7f) << shift;
    *integer = (int64_t)(bits >> 1 ^ (bits & 1 ? UINT64_MAX : 0));
    return !(byte & 0x80);
}

/* Takes the next number off `rest`. Returns false if it is malformed, or does not fit. */
static bool unpack_number(Bytes *rest, void *to, const SavedMember *member)
{
    double value;
    if (member->type == AS_FLOAT || member->type == AS_DOUBLE) {
        if (!bytes_take(rest, to, SIZES[member->type]))
            return false;
        value = member->type == AS_FLOAT ? *(const float *)to : *(const double *)to;
    } else {
        int64_t integer;
        if (!take_integer(rest, &integer) || (member->type == AS_BOOL && (uint64_t)integer > 1))
            return false;
        memcpy(to, &integer, SIZES[member->type]);
        if (load_integer(to, member->type) != integer)
            return false;
        value = (double)integer;
    }
    return member->limit == 0 || fabs(value) <= member->limit;
}

static bool unpack_whole_double(Bytes *rest, void *to, const SavedMember *member)
{
    int64_t integer;
    bool is_valid =
        unpack_number(rest, &integer, &(SavedMember){.type = AS_I64, .limit = member->limit});
    *(double *)to = is_valid ? (double)integer : 0;
    return is_valid;
}

/* Doubles may be stored as integers. */
void get_member(Fields node, const SavedMember *member, StridedArray span)
{
    Field field;
    bool found = take_keyed(&node, member->key, &field);
    bool is_whole = found && member->type == AS_DOUBLE && field.type == TYPE_INTEGERS;
    found =
        found && node_require(node, is_whole || field.type == type_for(member->type), member->key);
    Bytes rest = found ? field.payload : (Bytes){0};
    for (int item = 0; item < span.count; item++) {
        for (int i = 0; i < member->width; i++) {
            char *to = place_of(member, span, item, i);
            if (!rest.size ||
                !node_require(node,
                              (is_whole ? unpack_whole_double : unpack_number)(&rest, to, member),
                              member->key))
                memset(to, 0, SIZES[member->type]);
        }
    }
}

void get_members(Fields node, const SavedMember *table, StridedArray span)
{
    for (; table->key; table++)
        get_member(node, table, span);
}

int64_t get_integer(Fields node, const char *key, int64_t least, int64_t most)
{
    int64_t integer = 0;
    get_member(node, &(SavedMember){key, 0, AS_I64, 1, 0}, ONE(&integer));
    return node_require(node, integer >= least && integer <= most, key) ? integer : least;
}

int get_count(Fields node, const char *key)
{
    return (int)get_integer(node, key, 0, (int64_t)MIN(node.fields.size, INT_MAX));
}
