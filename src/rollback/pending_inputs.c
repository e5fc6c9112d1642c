#include "rollback/pending_inputs.h"

#include <assert.h>
#include <string.h>

static const Character *find_character(const InputList *pending, const Input *input,
                                       const World *world, Error *err)
{
    if (input->kind == INPUT_ACTOR_SPAWN)
        return world_find_character(world, input->actor_spawn.character, err);
    const Actor *actor = world_actor_named(world, input->actor);
    if (actor)
        return actor->character;
    world_find_actor(world, input->actor, err); /* for its message */
    for (int i = pending->kept.count - 1; i >= 0; i--) {
        const KeptInput *kept = &pending->kept.items[i];
        if (kept->tick <= input->tick && kept->input->kind == INPUT_ACTOR_SPAWN &&
            strcmp(kept->input->actor_spawn.name, input->actor) == 0)
            return world_find_character(world, kept->input->actor_spawn.character, &(Error){0});
    }
    return NULL;
}

bool pending_inputs_check(const InputList *pending, const Input *input, World *world, Error *err)
{
    assert(input->stamped && input->tick > world->tick);
    if (input->kind != INPUT_ACTOR_SPAWN && !input->actor)
        return input_check_early(input, world, NULL, err);
    const Character *character = find_character(pending, input, world, err);
    return character && input_check_early(input, world, character, err);
}
