#include "fleet/world_record.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/json_write.h"
#include "base/memory.h"
#include "io/json_read.h"
#include "os/random.h"

enum { FORMAT = 1 };

FleetId fleet_id_random(void)
{
    uint64_t number;
    random_bytes(&number, sizeof number);
    FleetId id;
    snprintf(id.text, sizeof id.text, "%016" PRIx64, number);
    return id;
}

FleetId fleet_id_of(Bytes text)
{
    FleetId id = {0};
    if (text.size)
        memcpy(id.text, text.data, MIN(text.size, sizeof id.text - 1));
    return id;
}

void world_record_write(Buffer *out, const WorldRecord *world_record)
{
    json_open_object(out, NULL);
    json_integer(out, "format", FORMAT);
    json_text(out, "daemon", world_record->daemon.text);
    json_text(out, "script", world_record->script);
    json_text(out, "save", world_record->save.text);
    json_integer(out, "chunks", world_record->chunks);
    json_integer(out, "tick", world_record->tick);
    json_text(out, "hash", world_record->hash.text);
    json_text(out, "creator", world_record->creator.text);
    json_integer(out, "moves", world_record->moves);
    json_bool(out, "exact", world_record->exact);
    json_close_object(out);
}

static bool read_text(const cJSON *json, const char *key, char *to, size_t room)
{
    const char *text = cJSON_GetStringValue(json_member(json, key));
    return text && (size_t)snprintf(to, room, "%s", text) < room;
}

/* It will be part of a subject. */
static bool read_id(const cJSON *json, const char *key, FleetId *id)
{
    return read_text(json, key, id->text, sizeof id->text) &&
           !id->text[strspn(id->text, "0123456789abcdef")];
}

static bool read_count(const cJSON *json, const char *key, int64_t *count)
{
    double number = cJSON_GetNumberValue(json_member(json, key));
    bool valid = number >= 0 && number <= 0x1p53;
    *count = valid ? (int64_t)number : 0;
    return valid;
}

bool world_record_read(Bytes json, WorldRecord *world_record, Error *err)
{
    cJSON *root = json_parse(json, err);
    int64_t format = 0;
    *world_record = (WorldRecord){.exact = cJSON_IsTrue(json_member(root, "exact"))};
    bool valid =
        read_count(root, "format", &format) && format == FORMAT &&
        read_id(root, "daemon", &world_record->daemon) &&
        read_id(root, "save", &world_record->save) && read_id(root, "hash", &world_record->hash) &&
        (!json_member(root, "creator") || read_id(root, "creator", &world_record->creator)) &&
        read_count(root, "chunks", &world_record->chunks) &&
        read_count(root, "tick", &world_record->tick) &&
        read_count(root, "moves", &world_record->moves) &&
        read_text(root, "script", world_record->script, sizeof world_record->script);
    cJSON_Delete(root);
    if (format > FORMAT)
        return FAIL(err,
                    "its key in NATS is of format %" PRId64
                    ", and this animd reads format %d; upgrade animd",
                    format, FORMAT);
    return valid || FAIL(err, "its key in NATS is damaged");
}
