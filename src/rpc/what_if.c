/* world.what_if: what inputs would lead to, without changing the world. */
#include <inttypes.h>
#include <string.h>

#include "base/json_write.h"
#include "rollback/what_if.h"
#include "rpc/input_json.h"
#include "rpc/method.h"

/* The world's own clock waits meanwhile. */
enum { MAX_TICKS = 3600 };

static bool read_request(const cJSON *request, Arena *arena, Input *input, Error *err)
{
    static const char *const keys[] = {"method", "params", "jsonrpc", "id"};
    for (const cJSON *member = request->child; member; member = member->next) {
        int key = 0;
        while (key < COUNT_OF(keys) && strcmp(keys[key], member->string) != 0)
            key++;
        if (key == COUNT_OF(keys))
            return names_report(keys, COUNT_OF(keys), "member", member->string, err);
    }
    const char *name = cJSON_GetStringValue(json_member(request, "method"));
    if (!name)
        return FAIL(err, "an input needs a string as its method");
    const Method *method = method_find(name, err);
    const cJSON *args = json_member(request, "params");
    if (!method || !method_check_input(method, args, err))
        return false;
    *input = input_from_json(method->input, args, arena);
    return true;
}

static bool read_input(Call *call, const cJSON *request, int64_t last_tick, Input *input)
{
    if (!read_request(request, call->scratch, input, &call->err))
        return false;
    const char *world = cJSON_GetStringValue(json_member(json_member(request, "params"), "world"));
    if (world && strcmp(world, call->session->name) != 0)
        return FAIL(&call->err, "it is for another world than '%s'", call->session->name);
    int64_t present = call->session->world->tick, tick = input_tick(input, present);
    return (tick >= present && tick <= last_tick) ||
           FAIL(&call->err, "argument 'tick' must be from %" PRId64 " to %" PRId64, present,
                last_tick);
}

static bool read_what_if(Call *call, WhatIf *what_if)
{
    const double *ticks = call_numbers(call, "ticks");
    const cJSON *requests = call_arg(call, "inputs");
    if (ticks && (*ticks < 0 || *ticks > MAX_TICKS))
        return FAIL(&call->err, "argument 'ticks' must be from 0 to %d", MAX_TICKS);
    Input *inputs = ARENA_TAKE(call->scratch, Input, cJSON_GetArraySize(requests));
    what_if->inputs = inputs;
    what_if->last_tick = call->session->world->tick + (ticks ? (int64_t)*ticks : 1);
    for (const cJSON *request = requests ? requests->child : NULL; request;
         request = request->next, what_if->input_count++) {
        if (!read_input(call, request, what_if->last_tick, &inputs[what_if->input_count]))
            return FAIL_IN(&call->err, "inputs[%d]: ", what_if->input_count);
    }
    return true;
}

static bool check_room(Call *call)
{
    if (call->result->size <= MAX_REPLY)
        return true;
    call->code = RPC_WRONG_STATE;
    return FAIL(&call->err, "the reply would pass 32 MiB; ask for fewer ticks, actors or joints");
}

static bool write_events(void *context)
{
    Call *call = context;
    call_write_events(call, &call->session->world->events, NULL);
    return check_room(call);
}

static bool write_pose(Call *call, const char *actor)
{
    ArenaMark mark = arena_mark(call->scratch);
    json_open_object(call->result, actor);
    bool done = call_write_pose(call, actor) && check_room(call);
    json_close_object(call->result);
    arena_rewind(call->scratch, mark);
    return done;
}

static bool write_poses(Call *call)
{
    const World *world = call->session->world;
    const cJSON *names = call_arg(call, "actors");
    bool done = true;
    json_open_object(call->result, "actors");
    for (const cJSON *name = names ? names->child : NULL; name && done; name = name->next)
        done = write_pose(call, name->valuestring);
    for (int i = 0; !names && i < world->actors.count && done; i++)
        done = !world->actors.items[i]->started || write_pose(call, world->actors.items[i]->name);
    json_close_object(call->result);
    return done;
}

static bool write_outcome(void *context)
{
    Call *call = context;
    json_close_array(call->result);
    call_write_hash(call);
    return call_write_clock(call) && write_poses(call);
}

HANDLER(world_what_if)
{
    WhatIf what_if = {.on_tick = write_events, .on_end = write_outcome, .context = call};
    json_open_array(call->result, "events");
    return read_what_if(call, &what_if) &&
           what_if_run(&what_if, call->session->world, &call->session->rollback->pending,
                       &call->err);
}
