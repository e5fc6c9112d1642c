#include "rpc/method.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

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

static void report_unknown_method(const char *name, Error *err)
{
    LIST(const char *) names = {0};
    for (const Method *method = method_table; method->name; method++)
        LIST_PUSH(names, method->name);
    names_report(names.items, names.count, "method", name, err);
    free(names.items);
}

const Method *method_find(const char *name, Error *err)
{
    for (const Method *method = method_table; method->name; method++) {
        if (strcmp(method->name, name) == 0)
            return method;
    }
    if (advice_for(name))
        error_format(err, "no method '%s'; %s", name, advice_for(name));
    else
        report_unknown_method(name, err);
    return NULL;
}

bool method_check_role(const Method *method, AccessRole role, Error *err)
{
    if (role >= (method ? method->role : ACCESS_CONTROL))
        return true;
    if (role == ACCESS_NONE)
        return FAIL(err, "this daemon needs a token; call hello with it first");
    if (role == ACCESS_PLAYER)
        return FAIL(err,
                    "%s is not for players; a view's token gives only subscriptions and characters",
                    method ? method->name : "a binary message");
    return FAIL(err, "%s needs the control token; this connection may only watch",
                method ? method->name : "a binary message");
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

static const Arg *find_arg(const Method *method, const char *name)
{
    for (const Arg *arg = method->args; arg->name; arg++) {
        if (strcmp(arg->name, name) == 0)
            return arg;
    }
    return NULL;
}

bool method_takes(const Method *method, const char *name)
{
    return find_arg(method, name) != NULL;
}

/* With the list too, since an argument is as often misplaced as misspelt. */
static bool report_unknown_arg(const Method *method, const char *name, Error *err)
{
    if (!method->args->name)
        return FAIL(err, "no argument '%.200s'; %s takes none", name, method->name);
    LIST(const char *) names = {0};
    Buffer list = {0};
    for (const Arg *arg = method->args; arg->name; arg++) {
        buffer_add_format(&list, "%s%s", names.count ? ", " : "", arg->name);
        LIST_PUSH(names, arg->name);
    }
    Error nearest;
    names_report(names.items, names.count, "argument", name, &nearest);
    free(names.items);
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
    for (const Arg *arg = method->args; arg->name; arg++) {
        const cJSON *value = arg->required ? json_member(args, arg->name) : NULL;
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
