#include "rollback/input.h"

#include <string.h>

#include "base/datum.h"
#include "rpc/bulk.h"
#include "rpc/packed_json.h"
#include "wire/fields.h"

int64_t input_tick(const Input *input, int64_t otherwise)
{
    BulkHeader header;
    Error err;
    if (!input->method)
        return bulk_read_header(input->bulk, &header, &err) && header.stamped ? header.tick
                                                                              : otherwise;
    const cJSON *tick = json_member(input->args, "tick");
    return cJSON_IsNumber(tick) ? (int64_t)tick->valuedouble : otherwise;
}

bool input_is_spawn(const Input *input)
{
    return input->method && strcmp(input->method->name, "actor.spawn") == 0;
}

bool input_run(const Input *input, Call *call)
{
    if (!input->method)
        return bulk_apply(call->session->world, input->bulk, &call->err);
    Call own = *call;
    own.args = input->args;
    if (input->method->handle(&own))
        return true;
    call->code = own.code;
    call->err = own.err;
    return false;
}

void input_set_text(Input *input, const char *key, const char *text, Arena *arena)
{
    cJSON *args = ARENA_NEW(arena, cJSON, 1), *last = ARENA_NEW(arena, cJSON, 1);
    *args = (cJSON){.type = cJSON_Object, .child = last};
    *last = (cJSON){.type = cJSON_String,
                    .string = arena_text(arena, key),
                    .valuestring = arena_text(arena, text)};
    for (const cJSON *arg = input->args ? input->args->child : NULL; arg; arg = arg->next) {
        if (strcmp(arg->string, key) != 0)
            last = last->next = arena_copy(arena, arg, sizeof *arg);
    }
    last->next = NULL;
    input->args = args;
}

/* A bulk message goes under the empty name. */
void input_pack(const Input *input, Buffer *out)
{
    write_text(out, input->method ? input->method->name : "");
    if (input->method)
        json_pack(out, input->args);
    else
        buffer_add(out, input->bulk.data, input->bulk.size);
}

bool input_unpack(Bytes packed, Input *input, Arena *arena, Error *err)
{
    ByteReader reader = {.rest = packed};
    const char *name = read_text_into(&reader, arena);
    *input = (Input){.bulk = reader.rest};
    if (*name)
        *input = (Input){.args = json_unpack(&reader, arena)};
    if (reader.failed)
        return FAIL(err, "an input is malformed");
    if (!*name)
        return true;
    input->method = method_find(name, err);
    return input->method && method_check_input(input->method, input->args, err);
}

void inputs_add(Buffer *list, int64_t tick, const Input *input)
{
    buffer_add(list, &tick, sizeof tick);
    buffer_add_u32(list, 0);
    size_t start = list->size;
    input_pack(input, list);
    uint32_t size = (uint32_t)(list->size - start);
    memcpy(list->data + start - sizeof size, &size, sizeof size);
}

bool inputs_next(Bytes *list, int64_t *tick, Bytes *packed)
{
    uint32_t size;
    if (!bytes_take(list, tick, sizeof *tick) || !bytes_take(list, &size, sizeof size))
        return false;
    *packed = (Bytes){list->data, size};
    *list = (Bytes){list->data + size, list->size - size};
    return true;
}

void inputs_move(Buffer *list, int64_t tick, Buffer *to)
{
    Bytes rest = buffer_bytes(list), packed;
    list->size = 0;
    int64_t stamp;
    for (const uint8_t *start = rest.data; inputs_next(&rest, &stamp, &packed); start = rest.data) {
        size_t size = (size_t)(rest.data - start);
        if (stamp == tick) {
            buffer_add(to, start, size);
            continue;
        }
        if (start != list->data + list->size)
            memmove(list->data + list->size, start, size);
        list->size += size;
    }
}

static void report_failure(World *world, const Input *input, const Error *err)
{
    const char *const entries[] = {"method", input->method ? input->method->name : "bulk",
                                   "message", err->message};
    world->scratch_datum.size = 0;
    datum_add_text_map(&world->scratch_datum, entries, COUNT_OF(entries));
    world_raise(world, NULL, EVENT_ERROR, "input.failed", buffer_bytes(&world->scratch_datum));
}

void inputs_run(Bytes list, Session *session)
{
    Buffer ignored = {0};
    Call call = {.session = session, .scratch = world_scratch(session->world), .result = &ignored};
    int64_t tick;
    for (Bytes packed; inputs_next(&list, &tick, &packed);) {
        if (tick != session->world->tick)
            continue;
        ArenaMark mark = arena_mark(call.scratch);
        Input input;
        if (!input_unpack(packed, &input, call.scratch, &call.err) || !input_run(&input, &call))
            report_failure(session->world, &input, &call.err);
        arena_rewind(call.scratch, mark);
        ignored.size = 0;
    }
    buffer_free(&ignored);
}
