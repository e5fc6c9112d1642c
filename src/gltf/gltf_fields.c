#include "gltf/gltf_fields.h"

#include <math.h>
#include <string.h>

#include "model/model.h"

/* Sets `value` to NULL for an optional member that is absent. */
static bool find_member(const cJSON *object, const char *key, Presence presence, const char *type,
                        const cJSON **value, Error *err)
{
    *value = json_member(object, key);
    if (!*value)
        return presence == OPTIONAL || FAIL(err, "%s: is missing", key);
    if (strcmp(json_type_name(*value), type) != 0)
        return FAIL(err, "%s: must be %s, not %s", key, type, json_type_name(*value));
    return true;
}

bool field_object(const cJSON *object, const char *key, Presence presence, const cJSON **value,
                  Error *err)
{
    return find_member(object, key, presence, "an object", value, err);
}

bool field_array(const cJSON *object, const char *key, Presence presence, const cJSON **value,
                 Error *err)
{
    return find_member(object, key, presence, "an array", value, err);
}

bool field_text(const cJSON *object, const char *key, Presence presence, const char **value,
                Error *err)
{
    const cJSON *member;
    if (!find_member(object, key, presence, "a string", &member, err))
        return false;
    if (member)
        *value = member->valuestring;
    return true;
}

bool field_flag(const cJSON *object, const char *key, bool *value, Error *err)
{
    const cJSON *member;
    if (!find_member(object, key, OPTIONAL, "a boolean", &member, err))
        return false;
    if (member)
        *value = cJSON_IsTrue(member);
    return true;
}

static bool is_whole_within(double number, double least, double most)
{
    return number >= least && number <= most && number == floor(number);
}

bool field_size(const cJSON *object, const char *key, Presence presence, size_t least,
                size_t *value, Error *err)
{
    const cJSON *member;
    if (!find_member(object, key, presence, "a number", &member, err))
        return false;
    if (!member)
        return true;
    if (!is_whole_within(member->valuedouble, (double)least, UINT32_MAX))
        return FAIL(err, "%s: must be a whole number from %zu to %u, not %.15g", key, least,
                    UINT32_MAX, member->valuedouble);
    *value = (size_t)member->valuedouble;
    return true;
}

bool field_float(const cJSON *object, const char *key, float *value, Error *err)
{
    const cJSON *member;
    if (!find_member(object, key, OPTIONAL, "a number", &member, err))
        return false;
    if (member && fabs(member->valuedouble) > MAX_MODEL_NUMBER)
        return FAIL(err, "%s: %g is too large", key, member->valuedouble);
    if (member)
        *value = (float)member->valuedouble;
    return true;
}

bool field_floats(const cJSON *object, const char *key, int count, float *values, Error *err)
{
    const cJSON *array, *item;
    if (!field_array(object, key, OPTIONAL, &array, err))
        return false;
    if (array && cJSON_GetArraySize(array) != count)
        return FAIL(err, "%s: must have %d numbers, not %d", key, count, cJSON_GetArraySize(array));
    int i = 0;
    cJSON_ArrayForEach (item, array) {
        if (!cJSON_IsNumber(item))
            return FAIL(err, "%s[%d]: must be a number, not %s", key, i, json_type_name(item));
        if (fabs(item->valuedouble) > MAX_MODEL_NUMBER)
            return FAIL(err, "%s[%d]: %g is too large", key, i, item->valuedouble);
        values[i++] = (float)item->valuedouble;
    }
    return true;
}

bool field_choice(const cJSON *object, const char *key, Presence presence, const char *const *words,
                  int count, int *value, Error *err)
{
    const char *word = NULL;
    if (!field_text(object, key, presence, &word, err))
        return false;
    if (!word)
        return true;
    for (*value = 0; *value < count; (*value)++) {
        if (strcmp(word, words[*value]) == 0)
            return true;
    }
    names_report(words, count, key, word, err);
    return FAIL_IN(err, "%s: ", key);
}

bool field_list(Arena *arena, const cJSON *object, const char *key, Presence presence,
                ObjectList *list, Error *err)
{
    const cJSON *array, *item;
    if (!field_array(object, key, presence, &array, err))
        return false;
    *list = (ObjectList){key, ARENA_TAKE(arena, const cJSON *, cJSON_GetArraySize(array)), 0};
    cJSON_ArrayForEach (item, array) {
        if (!cJSON_IsObject(item))
            return FAIL(err, "%s[%d]: must be an object, not %s", key, list->count,
                        json_type_name(item));
        list->items[list->count++] = item;
    }
    return true;
}

bool value_index(const cJSON *value, const ObjectList *list, int *index, Error *err)
{
    if (!cJSON_IsNumber(value))
        return FAIL(err, "must be a number, not %s", json_type_name(value));
    if (!is_whole_within(value->valuedouble, 0, list->count - 1))
        return FAIL(err, "there is no %s[%.15g]; that array has %d", list->name, value->valuedouble,
                    list->count);
    *index = (int)value->valuedouble;
    return true;
}

bool field_index(const cJSON *object, const char *key, Presence presence, const ObjectList *list,
                 int *index, Error *err)
{
    const cJSON *member;
    if (!find_member(object, key, presence, "a number", &member, err))
        return false;
    return !member || value_index(member, list, index, err) || FAIL_IN(err, "%s: ", key);
}
