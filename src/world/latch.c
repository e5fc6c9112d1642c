#include "world/latch.h"

#include "world/poses.h"

typedef struct {
    Actor *actor;
    Arena *scratch;
} Latcher;

static Posing pose_before(void *owner, const PoseStage *stage)
{
    const Latcher *latcher = owner;
    PoseInputs inputs = actor_pose_inputs(latcher->actor, 0);
    return pose_before_stage(&inputs, stage, latcher->scratch);
}

void actor_latch(Actor *actor, float seconds, Arena *scratch)
{
    const Character *character = actor->character;
    const Rigging *rigging = &character->rigging;
    ArenaMark mark = arena_mark(scratch);
    double *inputs = ARENA_TAKE(scratch, double, rigging->input_count);
    for (int i = 0; i < rigging->input_count; i++)
        inputs[i] = value_get(&character->stage_inputs[i], actor->run.state->cells);
    Latching latching = {.placement = actor->posed_at,
                         .seconds = seconds,
                         .owner = &(Latcher){actor, scratch},
                         .pose_before = pose_before};
    for (int i = 0; i < rigging->stage_count; i++) {
        latching.inputs = inputs + rigging->stages[i].first_input;
        stage_latch(&rigging->stages[i], actor->rig->latched, &latching);
    }
    arena_rewind(scratch, mark);
}
