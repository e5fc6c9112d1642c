#include "rpc/packed_json.h"

#include <math.h>

/* Recordings hold these, so they keep their numbers. */
typedef enum { TAG_NULL, TAG_FALSE, TAG_TRUE, TAG_NUMBER, TAG_TEXT, TAG_ARRAY, TAG_OBJECT } Tag;

/* As deep as a request may be. */
enum { DEEPEST = 256 };

static void pack_items(Buffer *out, const cJSON *value)
{
    buffer_add_byte(out, cJSON_IsObject(value) ? TAG_OBJECT : TAG_ARRAY);
    write_varint(out, (uint32_t)cJSON_GetArraySize(value));
    for (const cJSON *item = value->child; item; item = item->next) {
        if (cJSON_IsObject(value))
            write_text(out, item->string);
        json_pack(out, item);
    }
}

void json_pack(Buffer *out, const cJSON *value)
{
    if (!value || cJSON_IsNull(value)) {
        buffer_add_byte(out, TAG_NULL);
    } else if (cJSON_IsBool(value)) {
        buffer_add_byte(out, cJSON_IsTrue(value) ? TAG_TRUE : TAG_FALSE);
    } else if (cJSON_IsNumber(value)) {
        buffer_add_byte(out, TAG_NUMBER);
        buffer_add(out, &value->valuedouble, sizeof value->valuedouble);
    } else if (cJSON_IsString(value)) {
        buffer_add_byte(out, TAG_TEXT);
        write_text(out, value->valuestring);
    } else {
        pack_items(out, value);
    }
}

static cJSON *unpack_value(ByteReader *reader, Arena *arena, int depth);

static void unpack_items(ByteReader *reader, cJSON *value, Arena *arena, int depth)
{
    cJSON **link = &value->child;
    for (int left = read_count(reader, 1); left > 0 && !reader->failed; left--) {
        char *key = value->type == cJSON_Object ? read_text_into(reader, arena) : NULL;
        *link = unpack_value(reader, arena, depth + 1);
        (*link)->string = key;
        link = &(*link)->next;
    }
}

static cJSON *unpack_value(ByteReader *reader, Arena *arena, int depth)
{
    static const int types[] = {cJSON_NULL,   cJSON_False, cJSON_True,  cJSON_Number,
                                cJSON_String, cJSON_Array, cJSON_Object};
    cJSON *value = ARENA_NEW(arena, cJSON, 1);
    uint8_t tag = read_u8(reader);
    reader->failed |= tag > TAG_OBJECT || depth > DEEPEST;
    if (reader->failed)
        return value;
    value->type = types[tag];
    if (tag == TAG_NUMBER)
        value->valuedouble = read_f64(reader);
    else if (tag == TAG_TEXT)
        value->valuestring = read_text_into(reader, arena);
    else if (tag >= TAG_ARRAY)
        unpack_items(reader, value, arena, depth);
    reader->failed |= isnan(value->valuedouble) != 0;
    return value;
}

cJSON *json_unpack(ByteReader *reader, Arena *arena)
{
    return unpack_value(reader, arena, 0);
}
