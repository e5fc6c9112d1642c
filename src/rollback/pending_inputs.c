#include "rollback/pending_inputs.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"

static PendingInput **bucket_of(const PendingInputs *pending, const char *name)
{
    return &pending->spawns[hash_text(0, name) % (unsigned)pending->bucket_count];
}

static const Character *find_character(const PendingInputs *pending, const Input *input,
                                       const World *world, Error *err)
{
    if (input->kind == INPUT_ACTOR_SPAWN)
        return world_find_character(world, input->actor_spawn.character, err);
    const Actor *actor = world_actor_named(world, input->actor);
    if (actor)
        return actor->character;
    for (const PendingInput *each = pending->spawns ? *bucket_of(pending, input->actor) : NULL;
         each; each = each->older_spawn) {
        const ChangeInput *spawn = &each->kept.input->actor_spawn;
        if (each->entry.tick <= input->tick && strcmp(spawn->name, input->actor) == 0)
            return world_find_character(world, spawn->character, err);
    }
    world_find_actor(world, input->actor, err); /* for its message */
    return NULL;
}

bool pending_inputs_check(const PendingInputs *pending, const Input *input, World *world,
                          Error *err)
{
    assert(input->stamped && input->tick > world->tick);
    if (input->kind != INPUT_ACTOR_SPAWN && !input->actor)
        return input_check_early(input, world, NULL, err);
    const Character *character = find_character(pending, input, world, err);
    return character && input_check_early(input, world, character, err);
}

static void link_spawn(PendingInputs *pending, PendingInput *spawn)
{
    spawn->link = bucket_of(pending, spawn->kept.input->actor_spawn.name);
    spawn->older_spawn = *spawn->link;
    if (spawn->older_spawn)
        spawn->older_spawn->link = &spawn->older_spawn;
    *spawn->link = spawn;
}

static void grow_spawns(PendingInputs *pending)
{
    free(pending->spawns);
    pending->bucket_count = 2 * pending->queue.heap.count + 1;
    pending->spawns = memory_new(sizeof(PendingInput *) * (size_t)pending->bucket_count);
    FOR_EACH_PENDING (each, pending) {
        if (each->link)
            link_spawn(pending, each);
    }
}

void pending_inputs_add(PendingInputs *pending, int64_t tick, const Input *input)
{
    PendingInput *added = memory_resize(NULL, sizeof *added);
    *added = (PendingInput){.kept = input_keep(input)};
    due_queue_add(&pending->queue, &added->entry, tick);
    pending->bytes += sizeof *added + added->kept.size;
    pending->lua_bytes += input->lua_bytes;
    if (input->kind != INPUT_ACTOR_SPAWN)
        return;
    if (pending->queue.heap.count > pending->bucket_count)
        grow_spawns(pending);
    link_spawn(pending, added);
}

static KeptInput remove_input(PendingInputs *pending, PendingInput *removed)
{
    KeptInput kept = removed->kept;
    if (removed->link)
        *removed->link = removed->older_spawn;
    if (removed->older_spawn)
        removed->older_spawn->link = removed->link;
    due_queue_remove(&pending->queue, &removed->entry);
    pending->bytes -= sizeof *removed + kept.size;
    pending->lua_bytes -= kept.input->lua_bytes;
    free(removed);
    return kept;
}

void pending_inputs_take(PendingInputs *pending, int64_t tick, InputList *to)
{
    for (DueEntry *due; (due = due_queue_peek(&pending->queue, tick)) != NULL;)
        input_list_add(to, remove_input(pending, (PendingInput *)due));
}

void pending_inputs_copy(PendingInputs *to, const PendingInputs *from, int64_t tick)
{
    pending_inputs_free(to);
    FOR_EACH_PENDING (each, from) {
        if (each->entry.tick <= tick)
            pending_inputs_add(to, each->entry.tick, each->kept.input);
    }
}

void pending_inputs_free(PendingInputs *pending)
{
    while (pending->queue.last)
        free(remove_input(pending, (PendingInput *)pending->queue.last).input);
    due_queue_free(&pending->queue);
    free(pending->spawns);
    *pending = (PendingInputs){0};
}
