/* Inputs that the host gives as the protocol's JSON. */
#include <math.h>

#include "io/input_json.h"
#include "rollback/input_fields.h"
#include "sim/submit.h"

static bool are_numbers(const cJSON *value, int count)
{
    const cJSON *item = cJSON_IsArray(value) ? value->child : NULL;
    for (; count && item && cJSON_IsNumber(item); count--)
        item = item->next;
    return !count && !item;
}

/* What the value should have been, or NULL if it is. */
static const char *mismatch(const cJSON *value, InputFieldType type)
{
    switch (type) {
    case INPUT_FIELD_BOOL:
        return cJSON_IsBool(value) ? NULL : "true or false";
    case INPUT_FIELD_NUMBER:
        return cJSON_IsNumber(value) ? NULL : "a finite number";
    case INPUT_FIELD_VECTOR:
        return are_numbers(value, 3) ? NULL : "[x, y, z], three finite numbers";
    case INPUT_FIELD_QUATERNION:
        return are_numbers(value, 4) ? NULL : "[x, y, z, w], four finite numbers";
    case INPUT_FIELD_PARAMS:
    case INPUT_FIELD_VARS:
        return cJSON_IsObject(value) ? NULL : "an object";
    case INPUT_FIELD_DATUM:
        return NULL;
    default:
        return cJSON_IsString(value) ? NULL : "a string";
    }
}

static bool is_tick(const cJSON *value)
{
    return cJSON_IsNumber(value) && value->valuedouble == floor(value->valuedouble) &&
           fabs(value->valuedouble) <= 0x1p53;
}

static bool report_unknown_argument(AnimdSim *sim, const InputField *fields, int count,
                                    const char *name)
{
    const char **names = ARENA_TAKE(&sim->scratch, const char *, count + 1);
    for (int i = 0; i < count; i++)
        names[i] = fields[i].name;
    names[count] = "tick";
    return names_report(names, count + 1, "argument", name, sim_error(sim));
}

/* A `world` is let pass, so that one request can go both to a daemon and here. */
static bool check_argument(AnimdSim *sim, const InputField *fields, const cJSON *value)
{
    const char *name = value->string;
    if (strcmp(name, "world") == 0)
        return true;
    if (strcmp(name, "tick") == 0)
        return cJSON_IsNull(value) || is_tick(value) ||
               FAIL(sim_error(sim), "argument 'tick' must be a whole number");
    const InputField *field = fields;
    while (field->name && strcmp(field->name, name) != 0)
        field++;
    if (!field->name)
        return report_unknown_argument(sim, fields, (int)(field - fields), name);
    const char *wanted = cJSON_IsNull(value) ? NULL : mismatch(value, field->type);
    return !wanted || FAIL(sim_error(sim), "argument '%s' must be %s", name, wanted);
}

static bool submit_parsed(AnimdSim *sim, InputKind kind, const cJSON *params)
{
    if (!cJSON_IsObject(params))
        return FAIL(sim_error(sim), "params must be an object of named arguments, not %s",
                    json_type_name(params));
    for (const cJSON *value = params->child; value; value = value->next) {
        if (!check_argument(sim, input_methods[kind].fields, value))
            return false;
        if (json_member(params, value->string) != value)
            return FAIL(sim_error(sim), "argument '%s' is given twice", value->string);
    }
    Input input = input_from_json(kind, params, &sim->scratch);
    return sim_submit(sim, &input);
}

static bool submit_text(AnimdSim *sim, const char *method, const char *text)
{
    const char *methods[INPUT_METHODS];
    int kind = 0;
    for (; kind < INPUT_METHODS && strcmp(input_methods[kind].name, method) != 0; kind++)
        methods[kind] = input_methods[kind].name;
    if (kind == INPUT_METHODS)
        return names_report(methods, INPUT_METHODS, "input", method, sim_error(sim));
    cJSON *params =
        json_parse_within((Bytes){(const uint8_t *)text, strlen(text)},
                          (int)sim->world->definition->limits.of[LIMIT_NESTING], sim_error(sim));
    if (!params)
        return FAIL_IN(sim_error(sim), "argument 'params': ");
    bool accepted = submit_parsed(sim, (InputKind)kind, params);
    json_free(params);
    return accepted;
}

AnimdSimStatus animd_sim_input(AnimdSim *sim, const char *method, const char *params)
{
    SIM_RETURN(sim, sim_require(sim, method, "method") &&
                        submit_text(sim, method, params ? params : "{}"));
}
