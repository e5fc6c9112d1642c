#include "rollback/bulk_input.h"

/* How far a pass over the actors has got. */
typedef struct {
    const BulkInput *bulk;
    const uint8_t *columns;
    const double *numbers;
    int *indexes; /* for each character and column, the param's index plus one, once it is known */
} BulkCursor;

static const double *take_numbers(BulkCursor *cursor, int count)
{
    cursor->numbers += count;
    return cursor->numbers - count;
}

static bool take_param(BulkCursor *cursor, const Actor *actor, ParamWrite *write, Error *err)
{
    const NamedParams *params = &cursor->bulk->params;
    int column = *cursor->columns++;
    int character = (int)(actor->character - actor->world->definition->characters);
    int *known = &cursor->indexes[character * params->count + column];
    if (!*known)
        *known = 1 + names_require(&actor->character->graph.param_names, "param",
                                   params->items[column].name, err);
    *write = (ParamWrite){*known - 1, {.kind = params->items[column].value.kind}};
    for (int i = 0; i < (write->value.kind == GIVEN_VECTOR ? 3 : 1); i++)
        write->value.numbers[i] = *cursor->numbers++;
    return *known;
}

static bool visit_actor(BulkCursor *cursor, const BulkActor *entry, Actor *actor, bool apply,
                        Error *err)
{
    ParamWrite writes[UINT8_MAX];
    ActorChange change = {writes, entry->param_count, .teleport = entry->teleport};
    change.position = entry->has_position ? take_numbers(cursor, 3) : NULL;
    change.rotation = entry->has_rotation ? take_numbers(cursor, 4) : NULL;
    for (int i = 0; i < entry->param_count; i++) {
        if (!take_param(cursor, actor, &writes[i], err))
            return false;
    }
    return apply ? actor_change(actor, &change, err) : actor_can_change(actor, &change, err);
}

bool bulk_input_fail_at(World *world, uint32_t public_id, Error *err)
{
    const Actor *actor = world_actor_with_public_id(world, public_id);
    return actor ? FAIL_IN(err, "actor '%s' (id %u): ", actor->name, public_id)
                 : FAIL(err, "no actor has the id %u", public_id);
}

static bool visit_actors(const BulkInput *bulk, World *world, bool apply, Error *err)
{
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    int pairs = world->definition->character_names.count * bulk->params.count;
    BulkCursor cursor = {bulk, bulk->columns, bulk->numbers, ARENA_NEW(scratch, int, pairs)};
    bool valid = true;
    for (int i = 0; valid && i < bulk->actor_count; i++) {
        const BulkActor *entry = &bulk->actors[i];
        Actor *actor = world_actor_with_public_id(world, entry->public_id);
        valid = (actor && visit_actor(&cursor, entry, actor, apply, err)) ||
                bulk_input_fail_at(world, entry->public_id, err);
    }
    arena_rewind(scratch, mark);
    return valid;
}

bool bulk_input_check(const BulkInput *bulk, World *world, Error *err)
{
    return visit_actors(bulk, world, false, err);
}

bool bulk_input_apply(const BulkInput *bulk, World *world, Error *err)
{
    return bulk_input_check(bulk, world, err) && visit_actors(bulk, world, true, err);
}
