#include "rollback/pending_inputs.h"

#include <string.h>

#include "base/json_write.h"
#include "rpc/bulk.h"
#include "rpc/state_json.h"

enum { MAX_WAITING_MIB = 64 };

static const char *text_arg(const Input *input, const char *name)
{
    return cJSON_GetStringValue(json_member(input->args, name));
}

/* The character of the last waiting spawn that gives this name by `tick`, or NULL. */
static const Character *awaited_character(Bytes waiting, const char *name, int64_t tick, Call *call)
{
    const Character *character = NULL;
    int64_t stamp;
    for (Bytes packed; inputs_next(&waiting, &stamp, &packed);) {
        ArenaMark mark = arena_mark(call->scratch);
        Input input;
        Error err;
        if (stamp <= tick && memmem(packed.data, packed.size, name, strlen(name)) &&
            input_unpack(packed, &input, call->scratch, &err) && input_is_spawn(&input) &&
            strcmp(text_arg(&input, "name"), name) == 0)
            character =
                world_find_character(call->session->world, text_arg(&input, "character"), &err);
        arena_rewind(call->scratch, mark);
    }
    return character;
}

static const Character *find_character(Bytes waiting, const Input *input, int64_t tick, Call *call)
{
    const World *world = call->session->world;
    if (input_is_spawn(input))
        return world_find_character(world, call_text(call, "character", NULL), &call->err);
    const char *name = call_text(call, "actor", NULL);
    const Actor *actor = world_actor_named(world, name);
    if (actor)
        return actor->character;
    world_find_actor(world, name, &call->err);
    return awaited_character(waiting, name, tick, call);
}

static bool check_request(Bytes waiting, const Input *input, int64_t tick, Call *call)
{
    if (!input_is_spawn(input) && !call_arg(call, "actor"))
        return true;
    const Character *character = find_character(waiting, input, tick, call);
    const char *state = call_text(call, "state", NULL), *name = call_text(call, "name", NULL);
    ActorChange change;
    int layer_index, state_index;
    return character && call_actor_change(call, character, &change) &&
           actor_check_change(character, &change, &call->err) &&
           (!name || name_check("argument 'name'", name, &call->err)) &&
           (!state || graph_find_state(&character->graph, call_text(call, "layer", NULL), state,
                                       &layer_index, &state_index, &call->err));
}

static void promise_spawn(const Input *input, int64_t tick, Call *call)
{
    const char *name = text_arg(input, "name");
    uint64_t key = spawn_key(tick, text_arg(input, "character"), name);
    json_text(call->result, "actor", name);
    json_integer(call->result, "id", public_ids_reserve(&call->session->world->public_ids, key));
}

bool early_input_keep(Buffer *waiting, const Input *input, int64_t tick, Call *call)
{
    if (input->method ? !check_request(buffer_bytes(waiting), input, tick, call)
                      : !bulk_check(call->session->world, input->bulk, &call->err))
        return false;
    if (waiting->size > MAX_WAITING_MIB << 20) {
        call->code = RPC_WRONG_STATE;
        return FAIL(&call->err, "the world already has %d MiB of inputs waiting for their ticks",
                    MAX_WAITING_MIB);
    }
    inputs_add(waiting, tick, input);
    if (input_is_spawn(input))
        promise_spawn(input, tick, call);
    return true;
}
