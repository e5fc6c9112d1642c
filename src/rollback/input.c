#include "rollback/input.h"

#include <assert.h>
#include <math.h>

#include "base/datum.h"
#include "save/actor_state.h"
#include "step/spawn.h"
#include "world/attach.h"
#include "world/sequences.h"

/* Decoders let these through, so that a stored input fails at the same point as it first did. */
static bool check_datum(const char *argument, Bytes datum, Error *err)
{
    for (int depth = 0; datum.size;) {
        DatumItem item = datum_next(&datum);
        depth += (item.kind == DATUM_LIST || item.kind == DATUM_MAP) - (item.kind == DATUM_END);
        if (item.kind == DATUM_NUMBER && !isfinite(item.number))
            return FAIL(err, "argument '%s' holds a number that is not finite", argument);
        if (depth > DATUM_MAX_DEPTH)
            return FAIL(err, "argument '%s' is nested more than %d deep", argument,
                        DATUM_MAX_DEPTH);
    }
    return true;
}

/* The result is in the world's scratch memory. */
static bool resolve_change(const ChangeInput *input, World *world, const Character *character,
                           ActorChange *change, Error *err)
{
    ParamWrite *writes = ARENA_TAKE(world_scratch(world), ParamWrite, input->params.count);
    *change = (ActorChange){writes,          input->params.count, input->vars,
                            input->position, input->rotation,     input->teleport,
                            input->move,     input->time_scale,   input->launch};
    for (int i = 0; i < input->params.count; i++) {
        const NamedParam *param = &input->params.items[i];
        writes[i] = (ParamWrite){
            names_require(&character->graph.param_names, "param", param->name, err), param->value};
        if (writes[i].param < 0)
            return false;
    }
    return check_datum("vars", input->vars, err);
}

static bool spawn(const ChangeInput *input, World *world, Error *err)
{
    const Character *character = world_find_character(world, input->character, err);
    ActorChange initial;
    return character && resolve_change(input, world, character, &initial, err) &&
           world_spawn(world, character, input->name, &initial, false, err);
}

static bool follow(const Input *input, Actor *actor, Error *err)
{
    const char *leader = input->actor_follow.leader;
    FollowRequest request = {leader ? world_find_actor(actor->world, leader, err) : NULL,
                             input->actor_follow.layer, input->actor_follow.leader_layer,
                             input->actor_follow.fade};
    return (!leader || request.leader) && actor_follow(actor, &request, err);
}

static bool attach(const Input *input, Actor *actor, Error *err)
{
    AttachRequest request = {world_find_actor(actor->world, input->actor_attach.to, err),
                             input->actor_attach.socket, input->actor_attach.offset,
                             input->actor_attach.rotation, input->actor_attach.stay};
    return request.parent && actor_attach(actor, &request, err);
}

static bool pair(const PairRequest *request, Actor *actor, Error *err)
{
    assert(actor);
    Actor *partner = world_find_actor(actor->world, request->partner, err);
    return partner && actor_pair(actor, partner, request, err);
}

static bool command_sequence(Actor *actor, const char *name,
                             void (*command)(Actor *actor, const Sequence *sequence), Error *err)
{
    assert(actor);
    const Sequence *sequence = character_find_sequence(actor->character, name, err);
    if (sequence)
        command(actor, sequence);
    return sequence != NULL;
}

void input_raise_failure(World *world, const char *method, const Error *why,
                         const SkippedEntries *skipped)
{
    /* These must leave room for the script's events, however many inputs come between two ticks. */
    const int64_t *limits = world->definition->limits.of;
    if (2 * (int64_t)world->queued.records.count >= limits[LIMIT_EVENTS] ||
        2 * (int64_t)world->queued.bytes.size >= limits[LIMIT_EVENT_DATA])
        return;
    Buffer data = {0};
    datum_add(&data, (DatumItem){.kind = DATUM_MAP});
    const char *const entries[] = {"method", method, "message", why->message};
    for (int i = 0; i < COUNT_OF(entries); i++)
        datum_add_text(&data, entries[i]);
    if (skipped) {
        datum_add_text(&data, "skipped");
        datum_add(&data, (DatumItem){.kind = DATUM_LIST});
        for (int i = 0; i < skipped->count; i++)
            datum_add_number(&data, skipped->ids[i]);
        datum_add(&data, (DatumItem){.kind = DATUM_END});
    }
    datum_add(&data, (DatumItem){.kind = DATUM_END});
    world_raise(world, NULL, EVENT_ERROR, "input.failed", buffer_bytes(&data));
    buffer_free(&data);
}

static bool apply_bulk(const BulkInput *bulk, World *world, SkippedEntries *skipped)
{
    bulk_input_apply(bulk, world, skipped);
    if (skipped->count)
        input_raise_failure(world, "bulk", &skipped->first, skipped);
    return true;
}

static bool apply(const Input *input, World *world, Actor *actor, Error *err)
{
    ActorChange change;
    SkippedEntries skipped;
    switch (input->kind) {
    case INPUT_ACTOR_SPAWN:
        return spawn(&input->actor_spawn, world, err);
    case INPUT_ACTOR_DESPAWN:
        world_despawn(world, actor, false);
        return true;
    case INPUT_ACTOR_SET:
        assert(actor);
        return resolve_change(&input->actor_set, world, actor->character, &change, err) &&
               actor_change(actor, &change, err);
    case INPUT_ACTOR_SEND:
        return check_datum("data", input->actor_send.data, err) &&
               actor_emit(actor, input->actor_send.name, input->actor_send.data, err);
    case INPUT_ACTOR_GO:
        return actor_go(actor, &input->actor_go, err);
    case INPUT_ACTOR_FOLLOW:
        assert(actor);
        return follow(input, actor, err);
    case INPUT_ACTOR_ATTACH:
        assert(actor);
        return attach(input, actor, err);
    case INPUT_ACTOR_DETACH:
        actor_detach(actor);
        return true;
    case INPUT_ACTOR_IMPULSE:
        return actor_impulse(actor, &input->actor_impulse, err);
    case INPUT_ACTOR_RESET_PHYSICS:
        return actor_reset_physics(actor, input->actor_reset_physics.part, err);
    case INPUT_ACTOR_IMPORT:
        return actor_import(actor, input->actor_import.state, err);
    case INPUT_ACTOR_START:
        return command_sequence(actor, input->actor_start.sequence, actor_start_sequence, err);
    case INPUT_ACTOR_STOP:
        return command_sequence(actor, input->actor_stop.sequence, actor_stop_sequence, err);
    case INPUT_ACTOR_PAIR:
        return pair(&input->actor_pair, actor, err);
    case INPUT_WORLD_SET:
        return world_change_weather(world, &input->world_set, err);
    case INPUT_BULK:
        return (!input->bulk.all_or_nothing ||
                (world_interact_with_all(world) && bulk_input_check(&input->bulk, world, err))) &&
               apply_bulk(&input->bulk, world, &skipped);
    case INPUT_UNREADABLE:
        break;
    }
    return FAIL(err, "%s", input->unreadable.reason);
}

bool input_apply(const Input *input, World *world, Error *err)
{
    assert(!world->ticking);
    Actor *actor = input->actor ? world_find_actor(world, input->actor, err) : NULL;
    if (input->actor && !actor)
        return false;
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    bool applied = apply(input, world, actor, err);
    arena_rewind(scratch, mark);
    return applied;
}

bool input_apply_new(const Input *input, World *world, SkippedEntries *skipped, Error *err)
{
    skipped->count = 0;
    if (input->kind != INPUT_BULK)
        return input_apply(input, world, err);
    return bulk_input_check(&input->bulk, world, err) && apply_bulk(&input->bulk, world, skipped);
}

bool input_admit(Input *input, World *world, int64_t waiting, Error *err)
{
    MemoryClaim claim = {.waiting = waiting};
    if (input->kind == INPUT_ACTOR_SPAWN) {
        const Character *character = world_find_character(world, input->actor_spawn.character, err);
        claim.datum = input->actor_spawn.vars;
        if (character && (claim.datum.size || character->on_tick))
            claim.defaults = character->vars;
    } else if (input->kind == INPUT_ACTOR_SET && input->actor_set.vars.size) {
        claim.datum = input->actor_set.vars;
        claim.actor = world_actor_named(world, input->actor);
    } else if (input->kind == INPUT_ACTOR_IMPORT) {
        claim.datum = actor_state_vars(input->actor_import.state);
    } else if (input->kind == INPUT_ACTOR_SEND) {
        const Actor *actor = world_actor_named(world, input->actor);
        bool is_heard =
            !actor || actor->character->on_event || actor->character->sequences.step_count;
        claim.datum = is_heard ? input->actor_send.data : (Bytes){0};
    }
    if ((claim.datum.size || claim.defaults.size) &&
        !world->script.admit_memory(world->script.context, &claim, err))
        return false;
    input->lua_bytes = claim.bytes;
    return true;
}

void input_add_parties(const Input *input, World *world, Subset *subset, int most)
{
    const Actor *actor = input->actor ? world_actor_named(world, input->actor) : NULL;
    switch (input->kind) {
    case INPUT_ACTOR_SET:
    case INPUT_ACTOR_SEND:
    case INPUT_ACTOR_GO:
    case INPUT_ACTOR_IMPULSE:
    case INPUT_ACTOR_RESET_PHYSICS:
    case INPUT_ACTOR_START:
    case INPUT_ACTOR_STOP:
        subset_add(subset, actor && actor->started ? actor->id : PARTY_WORLD);
        break;
    case INPUT_BULK:
        bulk_input_add_parties(&input->bulk, world, subset, most);
        break;
    default:
        subset_add(subset, PARTY_WORLD);
    }
}

static bool check_change(const ChangeInput *input, World *world, const Character *character,
                         Error *err)
{
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    ActorChange change;
    bool valid = resolve_change(input, world, character, &change, err) &&
                 actor_check_change(character, &change, err) &&
                 (!input->name || name_check("argument 'name'", input->name, err));
    arena_rewind(scratch, mark);
    return valid;
}

bool input_check_early(const Input *input, World *world, const Character *character, Error *err)
{
    int layer, state;
    switch (input->kind) {
    case INPUT_ACTOR_SPAWN:
        return check_change(&input->actor_spawn, world, character, err);
    case INPUT_ACTOR_SET:
        return check_change(&input->actor_set, world, character, err);
    case INPUT_ACTOR_SEND:
        return name_check("argument 'name'", input->actor_send.name, err);
    case INPUT_ACTOR_GO:
        return graph_find_state(&character->graph, input->actor_go.layer, input->actor_go.state,
                                &layer, &state, err);
    case INPUT_ACTOR_START:
        return character_find_sequence(character, input->actor_start.sequence, err) != NULL;
    case INPUT_ACTOR_STOP:
        return character_find_sequence(character, input->actor_stop.sequence, err) != NULL;
    case INPUT_ACTOR_PAIR:
        return pair_check(character, &input->actor_pair, err);
    case INPUT_ACTOR_ATTACH:
        return placement_check(NULL, input->actor_attach.rotation, err);
    case INPUT_ACTOR_IMPULSE:
        return placement_check(input->actor_impulse.position, NULL, err);
    case INPUT_ACTOR_IMPORT:
        return actor_import_check(world, character, input->actor_import.state, err);
    case INPUT_BULK:
        return bulk_input_check(&input->bulk, world, err);
    default:
        return true;
    }
}
