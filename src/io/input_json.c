#include "io/input_json.h"

#include <assert.h>

#include "base/datum.h"
#include "io/base64.h"
#include "rollback/input_fields.h"

static void add_value(Buffer *out, const cJSON *value)
{
    if (cJSON_IsNumber(value)) {
        datum_add_number(out, value->valuedouble);
    } else if (cJSON_IsBool(value)) {
        datum_add(out, (DatumItem){.kind = cJSON_IsTrue(value) ? DATUM_TRUE : DATUM_FALSE});
    } else if (cJSON_IsArray(value) || cJSON_IsObject(value)) {
        datum_add(out, (DatumItem){.kind = cJSON_IsArray(value) ? DATUM_LIST : DATUM_MAP});
        for (const cJSON *item = value->child; item; item = item->next) {
            if (cJSON_IsObject(value))
                datum_add_text(out, item->string);
            add_value(out, item);
        }
        datum_add(out, (DatumItem){.kind = DATUM_END});
    } else {
        datum_add_text(out, cJSON_GetStringValue(value));
    }
}

Bytes datum_from_json(const cJSON *value, Arena *arena)
{
    Buffer datum = {0};
    add_value(&datum, value);
    Bytes kept = bytes_copy(arena, buffer_bytes(&datum));
    buffer_free(&datum);
    return kept;
}

static ParamValue param_value_of(const cJSON *value)
{
    if (cJSON_IsNumber(value))
        return (ParamValue){GIVEN_NUMBER, {value->valuedouble}};
    if (cJSON_IsBool(value))
        return (ParamValue){GIVEN_BOOL, {cJSON_IsTrue(value)}};
    ParamValue vector = {.kind = GIVEN_OTHER};
    const cJSON *item = cJSON_IsArray(value) ? value->child : NULL;
    int count = 0;
    for (; count < 3 && item && cJSON_IsNumber(item); item = item->next)
        vector.numbers[count++] = item->valuedouble;
    if (count == 3 && !item)
        vector.kind = GIVEN_VECTOR;
    return vector;
}

static NamedParams params_of(const cJSON *object, Arena *arena)
{
    NamedParam *params = ARENA_TAKE(arena, NamedParam, cJSON_GetArraySize(object));
    int count = 0;
    for (const cJSON *item = object->child; item; item = item->next)
        params[count++] = (NamedParam){item->string, param_value_of(item)};
    return (NamedParams){params, count};
}

static const double *numbers_of(const cJSON *array, int width, Arena *arena)
{
    double *numbers = ARENA_TAKE(arena, double, width);
    const cJSON *item = array->child;
    for (int i = 0; i < width; i++, item = item->next)
        numbers[i] = item->valuedouble;
    return numbers;
}

static void read_member(const cJSON *value, const InputField *field, void *member, Arena *arena)
{
    switch (field->type) {
    case INPUT_FIELD_STRING:
        *(const char **)member = value->valuestring;
        break;
    case INPUT_FIELD_BOOL:
        *(bool *)member = cJSON_IsTrue(value);
        break;
    case INPUT_FIELD_NUMBER:
        *(const double **)member = &value->valuedouble;
        break;
    case INPUT_FIELD_VECTOR:
    case INPUT_FIELD_QUATERNION:
        *(const double **)member = numbers_of(value, input_field_width(field), arena);
        break;
    case INPUT_FIELD_PARAMS:
        *(NamedParams *)member = params_of(value, arena);
        break;
    case INPUT_FIELD_VARS:
    case INPUT_FIELD_DATUM:
        *(Bytes *)member = datum_from_json(value, arena);
        break;
    case INPUT_FIELD_BYTES:
        /* What is not base64 then fails when it is applied, as other wrong bytes do. */
        if (!base64_decode(arena, value->valuestring, member, &(Error){0}))
            *(Bytes *)member = (Bytes){0};
        break;
    }
}

Input input_from_json(InputKind kind, const cJSON *args, Arena *arena)
{
    assert(kind < INPUT_BULK);
    const cJSON *tick = json_member(args, "tick");
    Input input = {kind, .stamped = cJSON_IsNumber(tick)};
    if (input.stamped)
        input.tick = (int64_t)tick->valuedouble;
    for (const InputField *field = input_methods[kind].fields; field->name; field++) {
        const cJSON *value = json_member(args, field->name);
        if (value && !cJSON_IsNull(value))
            read_member(value, field, input_member(&input, field), arena);
    }
    return input;
}
