#include "rig/rigging.h"

#include <string.h>

Vec3 inputs_vector(const double *inputs)
{
    return VEC3((float)inputs[0], (float)inputs[1], (float)inputs[2]);
}

Quat inputs_rotation(const double *inputs)
{
    return quat_normalize(
        (Quat){{(float)inputs[0], (float)inputs[1], (float)inputs[2], (float)inputs[3]}});
}

void stage_init_groups(Arena *arena, const Skeleton *skeleton, PoseStage *stage)
{
    stage->reads = ARENA_NEW(arena, bool, skeleton->group_count + 1);
    stage->writes = ARENA_NEW(arena, bool, skeleton->group_count + 1);
}

void stage_read_joint(const Skeleton *skeleton, PoseStage *stage, int joint)
{
    if (!stage->reads[joint / LANES])
        skeleton_want_joint(skeleton, stage->reads, joint);
}

void stage_write_joint(const Skeleton *skeleton, PoseStage *stage, int joint)
{
    stage_read_joint(skeleton, stage, joint);
    stage->writes[joint / LANES] = true;
}

void stage_write_scalars(const Skeleton *skeleton, PoseStage *stage)
{
    stage->reads[skeleton->group_count] = stage->writes[skeleton->group_count] = true;
}

Rigging rigging_prepare(PoseStage *stages, int count)
{
    Rigging rigging = {.stages = stages, .stage_count = count};
    for (int i = 0; i < count; i++) {
        PoseStage *stage = &stages[i];
        if (!stage->state_size)
            stage->state_size = sizeof(float) * (size_t)stage->input_count;
        stage->first_input = rigging.input_count;
        stage->offset = rigging.latched_size;
        rigging.input_count += stage->input_count;
        rigging.latched_size += stage->state_size;
        rigging.looks_outside |= stage->looks_outside;
    }
    return rigging;
}

void stage_latch(const PoseStage *stage, void *latched, const Latching *latching)
{
    void *state = (char *)latched + stage->offset;
    if (stage->kind->latch) {
        stage->kind->latch(stage, state, latching);
        return;
    }
    for (int i = 0; i < stage->input_count; i++)
        ((float *)state)[i] = (float)latching->inputs[i];
}

StagePlan rigging_plan(const Rigging *rigging, int stage_count, const Skeleton *skeleton,
                       const bool *groups, Arena *scratch)
{
    int flags = skeleton->group_count + 1;
    bool *runs = ARENA_NEW(scratch, bool, rigging->stage_count);
    bool *needed = groups ? arena_copy(scratch, groups, sizeof(bool) * (size_t)flags) : NULL;
    for (int i = stage_count - 1; i >= 0; i--) {
        const PoseStage *stage = &rigging->stages[i];
        runs[i] = !needed;
        for (int group = 0; !runs[i] && group < flags; group++)
            runs[i] = needed[group] && stage->writes[group];
        for (int group = 0; needed && runs[i] && group < flags; group++)
            needed[group] |= stage->reads[group];
    }
    return (StagePlan){needed, runs};
}

void rigging_apply(const Rigging *rigging, StagePlan plan, bool after_physics, const void *latched,
                   const Posing *posing)
{
    for (int i = 0; i < rigging->stage_count; i++) {
        const PoseStage *stage = &rigging->stages[i];
        if (!plan.runs[i] || stage->kind->after_physics != after_physics)
            continue;
        ArenaMark mark = arena_mark(posing->scratch);
        stage->kind->apply(stage, (const char *)latched + stage->offset, posing);
        arena_rewind(posing->scratch, mark);
    }
}

static bool any_float_jumps(const float *last, const float *now, size_t size, float limit)
{
    bool any = false;
    for (size_t i = 0; i < size / sizeof(float); i++)
        any |= fabsf(now[i] - last[i]) > limit;
    return any;
}

bool rigging_has_jumped(const Rigging *rigging, const void *last, const void *latched, float limit)
{
    for (int i = 0; i < rigging->stage_count && !rigging->stages[i].kind->after_physics; i++) {
        const PoseStage *stage = &rigging->stages[i];
        const void *was = (const char *)last + stage->offset,
                   *is = (const char *)latched + stage->offset;
        if (stage->kind->has_jumped ? stage->kind->has_jumped(was, is, limit)
                                    : any_float_jumps(was, is, stage->state_size, limit))
            return true;
    }
    return false;
}

Stretch rigging_stretch(const Rigging *rigging, const void *latched)
{
    Stretch whole = {0, 1};
    for (int i = 0; i < rigging->stage_count; i++) {
        const PoseStage *stage = &rigging->stages[i];
        if (!stage->kind->stretch)
            continue;
        Stretch own = stage->kind->stretch(stage, (const char *)latched + stage->offset);
        whole = (Stretch){whole.shift + own.shift / whole.growth, whole.growth * own.growth};
    }
    return whole;
}

void rigging_migrate(const Rigging *old, const void *old_latched, const Rigging *next,
                     void *latched)
{
    for (int i = 0; i < next->stage_count; i++) {
        const PoseStage *stage = &next->stages[i];
        for (int j = 0; j < old->stage_count; j++) {
            const PoseStage *was = &old->stages[j];
            if (was->kind == stage->kind && was->state_size == stage->state_size &&
                strcmp(was->name, stage->name) == 0)
                memcpy((char *)latched + stage->offset, (const char *)old_latched + was->offset,
                       stage->state_size);
        }
    }
}
