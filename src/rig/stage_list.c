#include "rig/stage_list.h"

#include <assert.h>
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
    assert(joint >= 0 && joint < skeleton->joint_count);
    stage_read_joint(skeleton, stage, joint);
    stage->writes[joint / LANES] = true;
}

void stage_write_scalars(const Skeleton *skeleton, PoseStage *stage)
{
    stage->reads[skeleton->group_count] = stage->writes[skeleton->group_count] = true;
}

StageList stage_list_prepare(PoseStage *stages, int count)
{
    StageList list = {.stages = stages, .stage_count = count};
    for (int i = 0; i < count; i++) {
        PoseStage *stage = &stages[i];
        assert(stage->state_size % sizeof(float) == 0);
        assert(i == 0 || stage->kind->after_physics || !stages[i - 1].kind->after_physics);
        if (!stage->state_size)
            stage->state_size = sizeof(float) * (size_t)stage->input_count;
        stage->first_input = list.input_count;
        stage->offset = list.latched_size;
        list.input_count += stage->input_count;
        list.latched_size += stage->state_size;
        list.reads_world |= stage->reads_world;
    }
    return list;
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

StagePlan stage_list_plan(const StageList *list, int stage_count, const Skeleton *skeleton,
                          const bool *groups, const bool *joints, Arena *scratch)
{
    ptrdiff_t flags = skeleton->group_count + 1;
    bool *runs = ARENA_TAKE(scratch, bool, list->stage_count);
    for (int i = 0; i < list->stage_count; i++)
        runs[i] = !groups && i < stage_count;
    if (!groups)
        return (StagePlan){.runs = runs};
    /* What is read from each stage on, and then after the last. */
    bool *sets = ARENA_TAKE(scratch, bool, (stage_count + 1) * flags);
    for (int group = 0; group < flags; group++)
        sets[flags * stage_count + group] = groups[group] && !joints;
    for (int i = stage_count - 1; i >= 0; i--) {
        const PoseStage *stage = &list->stages[i];
        bool *before = sets + flags * i, *after = before + flags, is_run = false;
        for (int group = 0; !is_run && group < flags; group++)
            is_run = (after[group] | groups[group]) & stage->writes[group];
        for (int group = 0; group < flags; group++)
            before[group] = after[group] | (is_run & stage->reads[group]);
        runs[i] = is_run;
    }
    for (int group = 0; joints && group < flags; group++)
        sets[group] |= groups[group];
    return (StagePlan){sets, runs, {sets + flags, joints}};
}

void stage_list_apply(const StageList *list, StagePlan plan, bool after_physics,
                      const void *latched, const PoseContext *context)
{
    PoseContext own = *context;
    for (ptrdiff_t i = 0; i < list->stage_count; i++) {
        const PoseStage *stage = &list->stages[i];
        if (!plan.runs[i] || stage->kind->after_physics != after_physics)
            continue;
        ArenaMark mark = arena_mark(own.scratch);
        own.wanted = plan.wanted;
        if (own.wanted.groups)
            own.wanted.groups += i * (own.skeleton->group_count + 1);
        stage->kind->apply(stage, (const char *)latched + stage->offset, &own);
        arena_rewind(own.scratch, mark);
    }
}

static bool any_float_jumps(const float *last, const float *now, size_t size, float limit)
{
    bool any = false;
    for (size_t i = 0; i < size / sizeof(float); i++)
        any |= fabsf(now[i] - last[i]) > limit;
    return any;
}

bool stage_list_has_jumped(const StageList *list, const void *last, const void *latched,
                           float limit)
{
    for (int i = 0; i < list->stage_count && !list->stages[i].kind->after_physics; i++) {
        const PoseStage *stage = &list->stages[i];
        const void *was = (const char *)last + stage->offset,
                   *is = (const char *)latched + stage->offset;
        if (stage->kind->has_jumped ? stage->kind->has_jumped(was, is, limit)
                                    : any_float_jumps(was, is, stage->state_size, limit))
            return true;
    }
    return false;
}

BoundsGrowth stage_list_bounds_growth(const StageList *list, const void *latched)
{
    BoundsGrowth whole = {0, 1};
    for (int i = 0; i < list->stage_count; i++) {
        const PoseStage *stage = &list->stages[i];
        if (!stage->kind->bounds_growth)
            continue;
        BoundsGrowth own = stage->kind->bounds_growth(stage, (const char *)latched + stage->offset);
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
