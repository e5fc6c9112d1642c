#include "rpc/method.h"

#include <math.h>
#include <string.h>

enum { MAX_NAMES = 64 };

const Method *const method_lists[] = {
    world_methods,  actor_methods,    query_methods, physics_methods, rig_methods, hit_methods,
    stream_methods, snapshot_methods, skin_methods,  bake_methods,    NULL};

/* Names that are right elsewhere, mostly in Lua, and whose nearest method is the wrong one. */
static const char *advice_for(const char *name)
{
    static const char *const advice[][2] = {
        {"world.spawn", "did you mean 'actor.spawn'?"},
        {"world.despawn", "did you mean 'actor.despawn'?"},
        {"world.actors", "'world.get' lists the actors"},
        {"actor.emit", "did you mean 'actor.send'?"},
        {"actor.teleport", "'actor.set' takes \"teleport\": true"},
        {"actor.joint", "'actor.pose' gives joints"},
        {"actor.state", "'actor.get' gives each layer's state"},
        {"world.locate", "only a fleet has it, at its nats:// address"}};
    for (int i = 0; i < COUNT_OF(advice); i++) {
        if (strcmp(advice[i][0], name) == 0)
            return advice[i][1];
    }
    return NULL;
}

const Method *method_find(const char *name, Error *err)
{
    const char *names[MAX_NAMES];
    int count = 0;
    for (const Method *const *list = method_lists; *list; list++) {
        for (const Method *method = *list; method->name; method++) {
            if (strcmp(method->name, name) == 0)
                return method;
            if (count < MAX_NAMES)
                names[count++] = method->name;
        }
    }
    if (advice_for(name))
        error_format(err, "no method '%s'; %s", name, advice_for(name));
    else
        names_report(names, count, "method", name, err);
    return NULL;
}

static bool is_finite_number(const cJSON *value)
{
    return cJSON_IsNumber(value) && isfinite(value->valuedouble);
}

static bool is_text(const cJSON *value)
{
    return cJSON_IsString(value);
}

static bool is_object(const cJSON *value)
{
    return cJSON_IsObject(value);
}

/* `length` is -1 for any. */
static bool is_array_of(const cJSON *value, bool (*fits)(const cJSON *), int length)
{
    if (!cJSON_IsArray(value))
        return false;
    int count = 0;
    for (const cJSON *item = value->child; item; item = item->next, count++) {
        if (!fits(item))
            return false;
    }
    return length < 0 || count == length;
}

/* What the value should have been, or NULL if it is. */
static const char *mismatch(const cJSON *value, ArgType type)
{
    switch (type) {
    case ARG_TEXT:
        return cJSON_IsString(value) ? NULL : "a string";
    case ARG_BOOL:
        return cJSON_IsBool(value) ? NULL : "true or false";
    case ARG_NUMBER:
        return is_finite_number(value) ? NULL : "a finite number";
    case ARG_INTEGER:
        return is_finite_number(value) && value->valuedouble == floor(value->valuedouble) &&
                       fabs(value->valuedouble) <= 0x1p53
                   ? NULL
                   : "a whole number";
    case ARG_VECTOR:
        return is_array_of(value, is_finite_number, 3) ? NULL : "[x, y, z], three finite numbers";
    case ARG_QUATERNION:
        return is_array_of(value, is_finite_number, 4) ? NULL : "[x, y, z, w], four finite numbers";
    case ARG_TEXTS:
        return is_array_of(value, is_text, -1) ? NULL : "an array of strings";
    case ARG_OBJECTS:
        return is_array_of(value, is_object, -1) ? NULL : "an array of objects";
    case ARG_OBJECT:
        return cJSON_IsObject(value) ? NULL : "an object";
    default:
        return NULL;
    }
}

/* The common ones come first. NULL just past the last. */
static const Arg *arg_at(const Method *method, int index)
{
    static const Arg common[] = {{"world", ARG_TEXT, false}, {"tick", ARG_INTEGER, false}};
    int count = (method->needs != NEEDS_NOTHING) + (method->needs == CHANGES_WORLD);
    if (index < count)
        return &common[index];
    return method->args && method->args[index - count].name ? &method->args[index - count] : NULL;
}

static const Arg *find_arg(const Method *method, const char *name)
{
    for (int i = 0;; i++) {
        const Arg *arg = arg_at(method, i);
        if (!arg || strcmp(arg->name, name) == 0)
            return arg;
    }
}

bool method_takes(const Method *method, const char *name)
{
    return find_arg(method, name) != NULL;
}

/* With the list too, since an argument is as often misplaced as misspelt. */
static bool report_unknown_arg(const Method *method, const char *name, Error *err)
{
    const char *names[MAX_NAMES];
    int count = 0;
    for (const Arg *arg; (arg = arg_at(method, count));)
        names[count++] = arg->name;
    if (!count)
        return FAIL(err, "no argument '%.200s'; %s takes none", name, method->name);
    Error nearest;
    names_report(names, count, "argument", name, &nearest);
    Buffer list = {0};
    for (int i = 0; i < count; i++)
        buffer_add_format(&list, "%s%s", i ? ", " : "", names[i]);
    error_format(err, "%.300s (%s takes %.200s)", nearest.message, method->name,
                 buffer_text(&list));
    buffer_free(&list);
    return false;
}

static bool check_arg(const Method *method, const cJSON *value, Error *err)
{
    const Arg *found = find_arg(method, value->string);
    if (!found)
        return report_unknown_arg(method, value->string, err);
    const char *wanted = cJSON_IsNull(value) ? NULL : mismatch(value, found->type);
    return !wanted || FAIL(err, "argument '%s' must be %s", found->name, wanted);
}

bool method_check_args(const Method *method, const cJSON *args, Error *err)
{
    if (args && !cJSON_IsObject(args) && !cJSON_IsNull(args) &&
        (!cJSON_IsArray(args) || args->child))
        return FAIL(err, "params must be an object of named arguments, not %s",
                    json_type_name(args));
    for (const cJSON *value = args ? args->child : NULL; value; value = value->next) {
        if (!check_arg(method, value, err))
            return false;
        if (json_member(args, value->string) != value)
            return FAIL(err, "argument '%s' is given twice", value->string);
    }
    for (const Arg *arg = method->args; arg && arg->name; arg++) {
        const cJSON *value = json_member(args, arg->name);
        if (arg->required && (!value || cJSON_IsNull(value)))
            return FAIL(err, "argument '%s' is missing", arg->name);
    }
    return true;
}

bool method_check_input(const Method *method, const cJSON *args, Error *err)
{
    if (method->needs != CHANGES_WORLD)
        return FAIL(err, "%s is not an input, such as actor.set", method->name);
    return method_check_args(method, args, err);
}
