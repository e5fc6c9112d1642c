/* The physics step of a tick. It runs whether or not anyone is watching, since it has memory. */
#include "world/lifecycle.h"
#include "world/poses.h"

static void step_batch(void *substeps, const ActorBatch *batch, Arena *scratch)
{
    const Physics *physics = &batch->character->physics;
    PhysicsActor actors[LANES];
    for (int i = 0; i < batch->count; i++) {
        Actor *actor = batch->actors[i];
        actors[i] = (PhysicsActor){actor->physics, actor->run.state->cells, actor->placement};
    }
    PoseBatch poses = batch_model_poses(batch, false, physics->groups, scratch);
    SIMD_PICK(batch->actors[0]->world->simd, physics_kernels)
        ->step(physics, actors, batch->count, poses, substeps, scratch);
}

static Substeps substeps_of(const World *world)
{
    const WorldDefinition *definition = world->definition;
    return physics_substeps(world->tick, definition->tick_rate, definition->physics_rate,
                            definition->gravity);
}

void world_tick_physics(World *world)
{
    bool any = false;
    for (int i = 0; i < world->definition->character_names.count; i++)
        any |= world->definition->characters[i].physics.state_rows > 0;
    Substeps substeps = substeps_of(world);
    if (any)
        world_for_batches(world, true, step_batch, &substeps);
}

void actor_start_physics(Actor *actor)
{
    actor->posed = true;
    if (!actor->character->physics.state_rows)
        return;
    Arena *scratch = world_scratch(actor->world);
    ArenaMark mark = arena_mark(scratch);
    Substeps substeps = substeps_of(actor->world);
    substeps.starting = true;
    substeps.left_over = 0;
    step_batch(&substeps, &(ActorBatch){actor->character, {actor}, .count = 1}, scratch);
    arena_rewind(scratch, mark);
}
