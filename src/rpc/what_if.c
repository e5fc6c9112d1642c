/* world.what_if: what inputs would lead to, without changing the world. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/json_write.h"
#include "io/input_json.h"
#include "os/threads.h"
#include "rollback/what_if.h"
#include "rpc/method.h"

enum { MAX_TICKS = 3600 };

/* Interrupting a run takes about as long as this many of its ticks. */
enum { INTERRUPTION_TICKS = 4 };

/* Outlasts a call, so that a running world can tick in between. */
typedef struct {
    WhatIf what_if;
    Arena arena;
    Script *script;
    Call *call;
    int ticks_run;                   /* in this call */
    uint64_t yielded_at, yield_time; /* of the last interruption, and how long it took */
} WhatIfRequest;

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

static bool read_input(Call *call, const cJSON *request, int64_t last_tick, Arena *arena,
                       Input *input)
{
    if (!read_request(request, arena, input, &call->err))
        return false;
    const char *world = cJSON_GetStringValue(json_member(json_member(request, "params"), "world"));
    if (world && strcmp(world, call->session->name) != 0)
        return FAIL(&call->err, "it is for another world than '%s'", call->session->name);
    int64_t present = call->session->world->tick, tick = input_tick(input, present);
    return (tick >= present && tick <= last_tick) ||
           FAIL(&call->err, "argument 'tick' must be from %" PRId64 " to %" PRId64, present,
                last_tick);
}

static bool read_what_if(Call *call, Arena *arena, WhatIf *what_if)
{
    const double *ticks = call_numbers(call, "ticks");
    const cJSON *requests = call_arg(call, "inputs");
    if (ticks && (*ticks < 0 || *ticks > MAX_TICKS))
        return FAIL(&call->err, "argument 'ticks' must be from 0 to %d", MAX_TICKS);
    Input *inputs = ARENA_TAKE(arena, Input, cJSON_GetArraySize(requests));
    what_if->inputs = inputs;
    what_if->first_tick = call->session->world->tick;
    what_if->last_tick = what_if->first_tick + (ticks ? (int64_t)*ticks : 1);
    for (const cJSON *request = requests ? requests->child : NULL; request;
         request = request->next, what_if->input_count++) {
        if (!read_input(call, request, what_if->last_tick, arena, &inputs[what_if->input_count]))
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
    Call *call = ((WhatIfRequest *)context)->call;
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
    Call *call = ((WhatIfRequest *)context)->call;
    json_close_array(call->result);
    call_write_hash(call);
    return call_write_clock(call) && write_poses(call);
}

static bool is_tick_due(void *context)
{
    WhatIfRequest *request = context;
    const Call *call = request->call;
    if (!call->tick_due_at || ++request->ticks_run < INTERRUPTION_TICKS ||
        request->what_if.last_tick - call->session->world->tick <= INTERRUPTION_TICKS)
        return false;
    request->yielded_at = clock_now();
    return request->yielded_at + request->yield_time >= call->tick_due_at;
}

static void release(void *kept)
{
    WhatIfRequest *request = kept;
    what_if_free_progress(&request->what_if.progress);
    script_free(request->script);
    arena_free(&request->arena);
    free(request);
}

static bool begin(Call *call)
{
    WhatIfRequest *request = memory_new(sizeof *request);
    request->what_if = (WhatIf){.on_tick = write_events,
                                .on_end = write_outcome,
                                .should_yield = is_tick_due,
                                .context = request};
    request->script = call->session->script;
    script_hooks(request->script).retain(request->script);
    *call->continuation = (Continuation){.kept = request, .release = release};
    json_open_array(call->result, "events");
    return read_what_if(call, &request->arena, &request->what_if) &&
           call_make_room(call, 2 * call_snapshot_size(call), FOR_SURVIVAL);
}

HANDLER(world_what_if)
{
    Continuation *continuation = call->continuation;
    if (!continuation->kept && !begin(call))
        return false;
    WhatIfRequest *request = call->continuation->kept;
    assert(request);
    if (request->script != call->session->script) {
        call->code = RPC_WRONG_STATE;
        return FAIL(&call->err, "the world was reloaded meanwhile; ask again");
    }
    request->call = call;
    request->ticks_run = 0;
    bool succeeded = what_if_run(&request->what_if, call->session->world,
                                 &call->session->rollback->pending, &call->err);
    continuation->unfinished = continuation->may_unlock = request->what_if.progress.ahead != NULL;
    request->yield_time = clock_now() - request->yielded_at;
    return succeeded;
}
