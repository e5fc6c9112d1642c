#include "fleet/deed.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "base/json_write.h"
#include "base/memory.h"
#include "io/json_read.h"

enum { FORMAT = 1 };

Id id_random(void)
{
    uint64_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        abort();
    Id id;
    snprintf(id.text, sizeof id.text, "%016" PRIx64, number);
    return id;
}

void deed_write(Buffer *out, const Deed *deed)
{
    json_open_object(out, NULL);
    json_integer(out, "format", FORMAT);
    json_text(out, "daemon", deed->daemon.text);
    json_text(out, "script", deed->script);
    json_text(out, "save", deed->save.text);
    json_integer(out, "chunks", deed->chunks);
    json_integer(out, "tick", deed->tick);
    json_text(out, "hash", deed->hash.text);
    json_integer(out, "moves", deed->moves);
    json_bool(out, "exact", deed->exact);
    json_close_object(out);
}

static bool read_text(const cJSON *json, const char *key, char *to, size_t room)
{
    const char *text = cJSON_GetStringValue(json_member(json, key));
    return text && (size_t)snprintf(to, room, "%s", text) < room;
}

/* It will be part of a subject. */
static bool read_id(const cJSON *json, const char *key, Id *id)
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

bool deed_read(Bytes json, Deed *deed, Error *err)
{
    cJSON *root = json_parse(json, err);
    int64_t format = 0;
    *deed = (Deed){.exact = cJSON_IsTrue(json_member(root, "exact"))};
    bool valid = read_count(root, "format", &format) && format == FORMAT &&
                 read_id(root, "daemon", &deed->daemon) && read_id(root, "save", &deed->save) &&
                 read_id(root, "hash", &deed->hash) && read_count(root, "chunks", &deed->chunks) &&
                 read_count(root, "tick", &deed->tick) && read_count(root, "moves", &deed->moves) &&
                 read_text(root, "script", deed->script, sizeof deed->script);
    cJSON_Delete(root);
    if (format > FORMAT)
        return FAIL(err,
                    "its key in NATS is of format %" PRId64
                    ", and this animd reads format %d; upgrade animd",
                    format, FORMAT);
    return valid || FAIL(err, "its key in NATS is damaged");
}
