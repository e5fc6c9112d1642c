#include "sim/submit.h"

#include <math.h>

#include "base/text.h"
#include "rollback/input_fields.h"
#include "step/spawn.h"

static bool check_field(AnimdSim *sim, const InputField *field, const void *member)
{
    if (field->type == INPUT_FIELD_STRING) {
        const char *text = *(const char *const *)member;
        if (text && !utf8_is_valid(text, strlen(text)))
            return FAIL(sim_error(sim), "argument '%s' is not UTF-8", field->name);
        return !field->required || sim_require(sim, text, field->name);
    }
    if (field->type != INPUT_FIELD_NUMBER && field->type != INPUT_FIELD_VECTOR &&
        field->type != INPUT_FIELD_QUATERNION)
        return true;
    const double *numbers = *(const double *const *)member;
    for (int i = 0; numbers && i < input_field_width(field); i++) {
        if (!isfinite(numbers[i]))
            return FAIL(sim_error(sim), "argument '%s' must be finite", field->name);
    }
    return !field->required || sim_require(sim, numbers, field->name);
}

bool sim_submit(AnimdSim *sim, Input *input)
{
    for (const InputField *field = input_methods[input->kind].fields; field->name; field++) {
        if (!check_field(sim, field, input_member(input, field)))
            return false;
    }
    Rollback *rollback = sim->rollback;
    Error *err = sim_error(sim);
    SubmitResult result;
    if (!rollback_check_lead(rollback, input, err) ||
        !rollback_check_tick(rollback, input, &result, err) ||
        !input_admit(input, sim->world, rollback->pending.lua_bytes, err))
        return false;
    sim_begin_change(sim);
    bool accepted = rollback_submit(rollback, input, &result, err);
    if (rollback_buffer_is_rewound(rollback->buffer))
        rollback_catch_up(rollback);
    sim_end_change(sim);
    world_drop_despawned(sim->world);
    return accepted;
}
