/* What a fleet reads: addresses, tokens of subjects, headers, world records, logs and the envelopes
 * of requests. */
#include "fleet/envelope.h"
#include "fleet/log_entry.h"
#include "fleet/subjects.h"
#include "fleet/world_record.h"
#include "fuzz.h"
#include "rpc/method.h"

static void read_name(const char *text)
{
    WorldName world;
    world_key_parse(text, &world);
    if (name_check("", text, &(Error){0}) &&
        (!world_key_parse(world_key_of(text).text, &world) || strcmp(world.text, text) != 0))
        abort();
}

static void read_world_record(Bytes input)
{
    WorldRecord world_record;
    Buffer written = {0};
    if (!world_record_read(input, &world_record, &(Error){0}))
        return;
    world_record_write(&written, &world_record);
    if (!world_record_read(buffer_bytes(&written), &world_record, &(Error){0}))
        abort();
    buffer_free(&written);
}

/* Each entry follows a byte with its size. */
static void read_log(Bytes input)
{
    RecoveredLog recovered = {.from.position = 2};
    for (uint8_t size; bytes_take(&input, &size, 1) && size <= input.size;) {
        if (!recovered_log_add(&recovered, (Bytes){input.data, size}, &(Error){0}))
            break;
        if (recovered.events.size && recovered.events.data[recovered.events.size - 1] != '\n')
            abort();
        input = (Bytes){input.data + size, input.size - size};
    }
    recovered_log_free(&recovered);
}

/* Whatever the daemon would then run must be about that world. */
static void check_confined(const cJSON *request)
{
    Error err;
    const Method *method = method_find(envelope_method(request), &err);
    if (!method || strcmp(method->name, "hello") == 0 ||
        !method_check_args(method, json_member(request, "params"), &err))
        return;
    const char *world = cJSON_GetStringValue(envelope_param(request, "world"));
    if (method->needs == NEEDS_NOTHING || !world || strcmp(world, "a") != 0)
        abort();
}

static void read_request(Bytes input)
{
    Buffer reply = {0};
    cJSON *message = json_parse(input, &(Error){0});
    envelope_write_error(&reply, message, 1, "no");
    cJSON *parsed = json_parse(buffer_bytes(&reply), &(Error){0});
    if (!parsed)
        abort();
    if (message && envelope_confine(message, "a", &(Error){0})) {
        check_confined(message);
        for (const cJSON *each = message->child; cJSON_IsArray(message) && each; each = each->next)
            check_confined(each);
    }
    cJSON_Delete(parsed);
    cJSON_Delete(message);
    buffer_free(&reply);
}

static void fuzz(Bytes input)
{
    Bytes contents = terminated(input);
    const char *text = (const char *)contents.data;
    fleet_address_parse(text, &(FleetAddress){0}, &(Error){0});
    part_parse(text, &(uint32_t){0}, &(uint32_t){0});
    request_tag_parse(text, &(RequestTag){0});
    read_name(text);
    read_world_record(input);
    read_request(input);
    read_log(input);
    free((void *)contents.data);
}
