#include "stream/played_recipe.h"

#include "graph/write_recipe.h"
#include "world/attach.h"
#include "world/poses.h"

void actor_prepare_recipe(Actor *actor)
{
    pool_keep_origins(actor->run.pool);
}

/* An input since the tick may have changed the graph's state, and then no clip has a rate. */
static const Op *earlier_ops(const Actor *actor, Arena *scratch)
{
    Op *ops = ARENA_TAKE(scratch, Op, actor->run.graph->max_ops);
    bool is_same =
        graph_write_earlier_recipe(actor->run.graph, actor->run.state, ops) == actor->op_count;
    for (int i = 0; is_same && i < actor->op_count; i++)
        is_same = ops[i].kind == actor->ops[i].kind && ops[i].index == actor->ops[i].index;
    return is_same ? ops : actor->ops;
}

PlayedRecipe actor_played_recipe(const EncodedActor *encoded, int64_t since, Arena *scratch)
{
    (void)since;
    const Actor *actor = encoded->source, *parent = actor_parent(actor);
    return (PlayedRecipe){actor_pose_inputs(actor, PHYSICS_COSMETIC),
                          earlier_ops(actor, scratch),
                          actor->run.state->cells,
                          actor->world->tick,
                          .parent = parent ? parent->public_id : 0,
                          .joint = parent ? (uint32_t)(actor->rig->attachment.joint + 1) : 0};
}
