/* Helpers for method handlers, to read a request's args and to write its result. */
#include <inttypes.h>
#include <string.h>

#include "base/json_write.h"
#include "rpc/method.h"
#include "step/world_hash.h"

const cJSON *call_arg(const Call *call, const char *name)
{
    const cJSON *value = json_member(call->args, name);
    return cJSON_IsNull(value) ? NULL : value;
}

const char *call_text(const Call *call, const char *name, const char *fallback)
{
    const cJSON *value = call_arg(call, name);
    return value ? value->valuestring : fallback;
}

bool call_bool(const Call *call, const char *name, bool fallback)
{
    const cJSON *value = call_arg(call, name);
    return value ? cJSON_IsTrue(value) : fallback;
}

const double *call_numbers(const Call *call, const char *name)
{
    const cJSON *value = call_arg(call, name);
    if (!value)
        return NULL;
    double *numbers = ARENA_NEW(call->scratch, double, 4), *next = numbers;
    *numbers = value->valuedouble;
    for (const cJSON *item = value->child; item; item = item->next)
        *next++ = item->valuedouble;
    return numbers;
}

Names call_names(const Call *call, const char *name)
{
    const cJSON *list = call_arg(call, name);
    if (!list)
        return (Names){0};
    const char **texts = ARENA_TAKE(call->scratch, const char *, cJSON_GetArraySize(list));
    int count = 0;
    for (const cJSON *item = list->child; item; item = item->next)
        texts[count++] = item->valuestring;
    return names_build(call->scratch, texts, count);
}

int call_choice(Call *call, const char *name, const char *const *choices, int count, int fallback)
{
    const char *text = call_text(call, name, NULL);
    if (!text)
        return fallback;
    for (int i = 0; i < count; i++) {
        if (strcmp(choices[i], text) == 0)
            return i;
    }
    names_report(choices, count, name, text, &call->err);
    return -1;
}

Actor *call_actor(Call *call, const char *name)
{
    return world_find_actor(call->session->world, call_text(call, name, ""), &call->err);
}

const Character *call_character(Call *call)
{
    return world_find_character(call->session->world, call_text(call, "character", NULL),
                                &call->err);
}

bool call_may_change(Call *call)
{
    if (session_check_changeable(call->session, &call->err))
        return true;
    call->code = RPC_WRONG_STATE;
    return false;
}

bool call_make_room(Call *call, size_t bytes, MemoryPurpose purpose)
{
    if (memory_reserve(call->peer->memory, bytes, purpose, &call->err))
        return true;
    call->code = RPC_WRONG_STATE;
    return false;
}

size_t call_snapshot_size(const Call *call)
{
    const World *world = call->session->world;
    size_t bytes = script_memory(call->session->script);
    for (int i = 0; i < world->actors.count; i++) {
        const Actor *actor = world->actors.items[i];
        bytes += sizeof *actor + (size_t)((char *)actor->ops - (char *)actor->run.state);
    }
    return bytes;
}

bool call_write_clock(Call *call)
{
    json_integer(call->result, "tick", call->session->world->tick);
    json_double(call->result, "time", world_time(call->session->world));
    return true;
}

void call_write_hash(Call *call)
{
    json_text(call->result, "hash",
              arena_format(call->scratch, "%016" PRIx64, world_hash(call->session->world)));
}

void call_write_weather(Call *call)
{
    const World *world = call->session->world;
    json_floats(call->result, "gravity", world->weather.gravity.raw, 3);
    json_floats(call->result, "wind", world->weather.wind.raw, 3);
    json_float(call->result, "gusts", world->weather.gusts);
    json_double(call->result, "time_scale", world->time_scale);
}

void call_write_events(Call *call, const EventList *events, const int64_t *ticks)
{
    const World *world = call->session->world;
    Buffer *out = call->result;
    bool states = call_bool(call, "states", false);
    for (int i = 0; i < events->records.count; i++) {
        Event event = event_list_get(events, i);
        if (event.kind == EVENT_STATE && !states)
            continue;
        if (out->size > MAX_REPLY) {
            call->continuation->left_out++;
            continue;
        }
        json_open_object(out, NULL);
        event_write_json(out, &event, ticks ? ticks[i] : world->tick);
        json_close_object(out);
    }
}
