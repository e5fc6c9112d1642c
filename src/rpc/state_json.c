#include "rpc/state_json.h"

#include "base/datum.h"
#include "base/json_write.h"

void json_names(Buffer *out, const char *key, const Names *names)
{
    json_open_array(out, key);
    for (int i = 0; i < names->count; i++)
        json_text(out, NULL, names->items[i]);
    json_close_array(out);
}

void json_param(Buffer *out, const char *key, ParamKind kind, const double *cells)
{
    if (kind == PARAM_VEC3)
        json_doubles(out, key, cells, 3);
    else if (kind == PARAM_BOOL || kind == PARAM_TRIGGER)
        json_bool(out, key, *cells != 0);
    else
        json_double(out, key, *cells);
}

void json_vars(Buffer *out, World *world, Actor *actor)
{
    world->scratch_datum.size = 0;
    world->script.save_vars(world->script.context, actor, &world->scratch_datum);
    datum_write_json(out, "vars", buffer_bytes(&world->scratch_datum));
}

static bool add_number(Buffer *out, double number, Error *err)
{
    if (!isfinite(number))
        return FAIL(err, "holds a number that is not finite");
    if (number == floor(number) && fabs(number) <= 0x1p53)
        datum_add(out, (DatumItem){DATUM_INTEGER, .integer = (int64_t)number});
    else
        datum_add(out, (DatumItem){DATUM_NUMBER, .number = number});
    return true;
}

static bool add_value(Buffer *out, const cJSON *value, int depth, Error *err)
{
    if (cJSON_IsNumber(value))
        return add_number(out, value->valuedouble, err);
    if (cJSON_IsBool(value)) {
        datum_add(out, (DatumItem){.kind = cJSON_IsTrue(value) ? DATUM_TRUE : DATUM_FALSE});
        return true;
    }
    if (!cJSON_IsArray(value) && !cJSON_IsObject(value)) {
        datum_add_text(out, cJSON_GetStringValue(value));
        return true;
    }
    if (depth >= DATUM_MAX_DEPTH)
        return FAIL(err, "is nested more than %d deep", DATUM_MAX_DEPTH);
    datum_add(out, (DatumItem){.kind = cJSON_IsArray(value) ? DATUM_LIST : DATUM_MAP});
    for (const cJSON *item = value->child; item; item = item->next) {
        if (cJSON_IsObject(value))
            datum_add_text(out, item->string);
        if (!add_value(out, item, depth + 1, err))
            return false;
    }
    datum_add(out, (DatumItem){.kind = DATUM_END});
    return true;
}

bool json_to_datum(Arena *arena, const cJSON *value, const char *what, Bytes *datum, Error *err)
{
    Buffer packed = {0};
    bool fits = !value || add_value(&packed, value, 0, err) || FAIL_IN(err, "argument '%s' ", what);
    *datum = (Bytes){arena_copy(arena, packed.data, packed.size), packed.size};
    buffer_free(&packed);
    return fits;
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

bool json_to_params(Arena *arena, const cJSON *object, const Graph *graph, ActorChange *change,
                    Error *err)
{
    ParamWrite *writes = ARENA_TAKE(arena, ParamWrite, cJSON_GetArraySize(object));
    change->params = writes;
    for (const cJSON *item = object ? object->child : NULL; item; item = item->next) {
        int param = names_require(&graph->param_names, "param", item->string, err);
        if (param < 0)
            return false;
        writes[change->param_count++] = (ParamWrite){param, param_value_of(item)};
    }
    return true;
}
