#include "rig/stage_list.h"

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

StageList stage_list_prepare(PoseStage *stages, int count)
{
    StageList rigging = {.stages = stages, .stage_count = count};
    for (int i = 0; i < count; i++) {
        PoseStage *stage = &stages[i];
        if (!stage->state_size)
            stage->state_size = sizeof(float) * (size_t)stage->input_count;
        stage->first_input = rigging.input_count;
        stage->offset = rigging.latched_size;
        rigging.input_count += stage->input_count;
        rigging.latched_size += stage->state_size;
        rigging.reads_world |= stage->reads_world;
    }
    return rigging;
}

void stage_latch(const PoseStage *stage, void *latched, const LatchContext *latching)
{
    void *state = (char *)latched + stage->offset;
    if (stage->kind->latch) {
        stage->kind->latch(stage, state, latching);
        return;
    }
    for (int i = 0; i < stage->input_count; i++)
        ((float *)state)[i] = (float)latching->inputs[i];
}

StagePlan stage_list_plan(const StageList *rigging, int stage_count, const Skeleton *skeleton,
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

void stage_list_apply(const StageList *rigging, StagePlan plan, bool after_physics,
                      const void *latched, const PoseContext *posing)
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

bool stage_list_has_jumped(const StageList *rigging, const void *last, const void *latched,
                           float limit)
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

BoundsGrowth stage_list_stretch(const StageList *rigging, const void *latched)
{
    BoundsGrowth whole = {0, 1};
    for (int i = 0; i < rigging->stage_count; i++) {
        const PoseStage *stage = &rigging->stages[i];
        if (!stage->kind->stretch)
            continue;
        BoundsGrowth own = stage->kind->stretch(stage, (const char *)latched + stage->offset);
        whole = (BoundsGrowth){whole.shift + own.shift / whole.growth, whole.growth * own.growth};
    }
    return whole;
}

void stage_list_migrate(const StageList *old, const void *old_latched, const StageList *next,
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
