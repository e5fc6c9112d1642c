#include "stream/played_recipe.h"

#include "graph/write_recipe.h"
#include "world/attach.h"
#include "world/bodies.h"
#include "world/poses.h"

void actor_prepare_recipe(Actor *actor)
{
    pool_keep_origins(actor->run.pool);
    actor->world->logs_part_commands = true;
}

/* No clip has a rate while time is stopped, or if an input since the tick has changed the graph. */
static const Op *earlier_ops(const Actor *actor, Arena *scratch)
{
    if (actor->time.is_stopped)
        return actor->ops;
    Op *ops = ARENA_TAKE(scratch, Op, actor->run.graph->max_ops);
    bool is_same =
        graph_write_earlier_recipe(actor->run.graph, actor->run.state, ops) == actor->op_count;
    for (int i = 0; is_same && i < actor->op_count; i++)
        is_same = ops[i].kind == actor->ops[i].kind && ops[i].index == actor->ops[i].index;
    return is_same ? ops : actor->ops;
}

static void add_commands(PlayedRecipe *played, const PartCommandLog *log, uint64_t seen,
                         Arena *scratch)
{
    _Static_assert((int)LOGGED_COMMANDS <= MAX_RECORD_COMMANDS, "a record holds them all");
    played->commands_seen = log->count;
    played->command_count = seen < log->count ? (int)MIN(log->count - seen, LOGGED_COMMANDS) : 0;
    CodedCommand *coded = ARENA_TAKE(scratch, CodedCommand, played->command_count);
    played->commands = coded;
    for (uint64_t at = log->count - (uint64_t)played->command_count; at < log->count; at++) {
        const PartCommand *command = &log->ring[at % LOGGED_COMMANDS].command;
        *coded = (CodedCommand){(uint32_t)(command->part + 1), .is_reset = command->is_reset};
        _Static_assert(sizeof coded->impulse == sizeof(Impulse), "as in a record");
        memcpy(coded++->impulse, &command->impulse, sizeof(Impulse));
    }
}

PlayedRecipe actor_played_recipe(const EncodedActor *encoded, uint64_t seen, Arena *scratch)
{
    const Actor *actor = encoded->source, *parent = actor_parent(actor);
    PlayedRecipe played = {actor_pose_inputs(actor, PHYSICS_COSMETIC),
                           earlier_ops(actor, scratch),
                           actor->run.state->cells,
                           actor->world->tick,
                           actor->time.is_stopped ? 0 : actor->run.state->time_scale,
                           .parent = parent ? parent->public_id : 0,
                           .joint = parent ? (uint32_t)(actor->rig->attachment.joint + 1) : 0};
    if (actor->part_commands)
        add_commands(&played, actor->part_commands, seen, scratch);
    return played;
}
