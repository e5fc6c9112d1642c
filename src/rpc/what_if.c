/* world.what_if: what inputs would lead to, without changing the world. */
#include <inttypes.h>
#include <string.h>

#include "base/json_write.h"
#include "rollback/rollback.h"
#include "rpc/method.h"
#include "step/tick.h"
#include "world/actor.h"

/* The world's own clock waits meanwhile. */
enum { MAX_TICKS = 3600 };

typedef struct {
    Input input;
    int64_t tick;
    int index;
} WhatIfInput;

typedef struct {
    WhatIfInput *inputs; /* in the order in which they take effect */
    int count;
    int64_t last_tick;
} Plan;

static bool read_input(const cJSON *request, Input *input, Error *err)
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
    *input = (Input){method_find(name, err), json_member(request, "params"), {0}};
    return input->method && method_check_input(input->method, input->args, err);
}

static bool read_supposed(Call *call, const cJSON *request, int64_t last_tick,
                          WhatIfInput *supposed)
{
    if (!read_input(request, &supposed->input, &call->err))
        return false;
    const char *world = cJSON_GetStringValue(json_member(supposed->input.args, "world"));
    if (world && strcmp(world, call->session->name) != 0)
        return FAIL(&call->err, "it is for another world than '%s'", call->session->name);
    int64_t present = call->session->world->tick;
    supposed->tick = input_tick(&supposed->input, present);
    return (supposed->tick >= present && supposed->tick <= last_tick) ||
           FAIL(&call->err, "argument 'tick' must be from %" PRId64 " to %" PRId64, present,
                last_tick);
}

static int compare_supposed(const void *left, const void *right)
{
    const WhatIfInput *a = left, *b = right;
    return a->tick != b->tick ? (a->tick < b->tick ? -1 : 1) : a->index - b->index;
}

static bool read_plan(Call *call, Plan *plan)
{
    const double *ticks = call_numbers(call, "ticks");
    const cJSON *requests = call_arg(call, "inputs");
    if (ticks && (*ticks < 0 || *ticks > MAX_TICKS))
        return FAIL(&call->err, "argument 'ticks' must be from 0 to %d", MAX_TICKS);
    *plan = (Plan){ARENA_TAKE(call->scratch, WhatIfInput, cJSON_GetArraySize(requests)), 0,
                   call->session->world->tick + (ticks ? (int64_t)*ticks : 1)};
    for (const cJSON *request = requests ? requests->child : NULL; request;
         request = request->next, plan->count++) {
        plan->inputs[plan->count].index = plan->count;
        if (!read_supposed(call, request, plan->last_tick, &plan->inputs[plan->count]))
            return FAIL_IN(&call->err, "inputs[%d]: ", plan->count);
    }
    qsort(plan->inputs, (size_t)plan->count, sizeof(WhatIfInput), compare_supposed);
    return true;
}

static bool suppose(Call *call, const WhatIfInput *supposed)
{
    size_t size = call->result->size;
    bool done = input_run(&supposed->input, call);
    call->result->size = size;
    return done || FAIL_IN(&call->err, "inputs[%d]: ", supposed->index);
}

static bool check_room(Call *call)
{
    if (call->result->size <= MAX_REPLY)
        return true;
    call->code = RPC_WRONG_STATE;
    return FAIL(&call->err, "the reply would pass 32 MiB; ask for fewer ticks, actors or joints");
}

static bool run_plan(Call *call, const Plan *plan)
{
    World *world = call->session->world;
    json_open_array(call->result, "events");
    for (const WhatIfInput *next = plan->inputs;;) {
        for (; next < plan->inputs + plan->count && next->tick == world->tick; next++) {
            if (!suppose(call, next))
                return false;
        }
        if (world->tick == plan->last_tick)
            break;
        world_tick(world);
        call_write_events(call, &world->events, NULL);
        inputs_run(buffer_bytes(&call->session->rollback->waiting), call->session);
        if (!check_room(call))
            return false;
    }
    json_close_array(call->result);
    return true;
}

/* Asks actor.pose, with this call's own `joints` and `space`. */
static bool write_pose(Call *call, const Method *pose, const char *actor)
{
    ArenaMark mark = arena_mark(call->scratch);
    Input question = {pose, call->args, {0}};
    input_set_text(&question, "actor", actor, call->scratch);
    json_open_object(call->result, actor);
    bool done = input_run(&question, call) && check_room(call);
    json_close_object(call->result);
    arena_rewind(call->scratch, mark);
    return done;
}

static bool write_poses(Call *call)
{
    const World *world = call->session->world;
    const Method *pose = method_find("actor.pose", &call->err);
    const cJSON *names = call_arg(call, "actors");
    bool done = true;
    json_open_object(call->result, "actors");
    for (const cJSON *name = names ? names->child : NULL; name && done; name = name->next)
        done = write_pose(call, pose, name->valuestring);
    for (int i = 0; !names && i < world->actors.count && done; i++)
        done = !world->actors.items[i]->started ||
               write_pose(call, pose, world->actors.items[i]->name);
    json_close_object(call->result);
    return done;
}

static bool write_outcome(Call *call)
{
    call_write_hash(call);
    return call_write_clock(call) && write_poses(call);
}

HANDLER(world_what_if)
{
    Plan plan;
    if (!read_plan(call, &plan))
        return false;
    World *world = call->session->world;
    Snapshot *before = snapshot_new();
    snapshot_take(before, world, true);
    /* No client learns the ids that are issued meanwhile, so they can be issued again. */
    PublicIds ids = public_ids_copy(&world->public_ids);
    bool done = run_plan(call, &plan) && write_outcome(call);
    snapshot_restore(before, world);
    snapshot_free(before);
    public_ids_free(&world->public_ids);
    world->public_ids = ids;
    return done;
}
