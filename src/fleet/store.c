#include "fleet/store.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_CHUNK = 256 << 10 };

static const int64_t SECOND = 1000000000, EVENT_SECONDS = 3600, EVENT_BYTES = 256 << 20;

/* The servers keep each entry's id in memory for this long. Only writes that race need it. */
static const int64_t LOG_ID_SECONDS = 20;

static bool ensure_stream(NatsLink *link, jsStreamConfig *config, Error *err)
{
    jsStreamInfo *info = NULL;
    natsStatus status = js_GetStreamInfo(&info, link->jetstream, config->Name, NULL, NULL);
    if (status == NATS_NOT_FOUND)
        status = js_AddStream(&info, link->jetstream, config, NULL, NULL);
    jsStreamInfo_Destroy(info);
    return link_succeeded(status, err);
}

static NatsSubject bucket_stream(const NatsLink *link)
{
    return subject_format("KV_%s", link->fleet);
}

static bool ensure_bucket(NatsLink *link, int *replicas, Error *err)
{
    kvStore *bucket = NULL;
    jsStreamInfo *info = NULL;
    natsStatus status =
        js_GetStreamInfo(&info, link->jetstream, bucket_stream(link).text, NULL, NULL);
    if (status == NATS_OK)
        *replicas = (int)info->Config->Replicas;
    if (status == NATS_NOT_FOUND)
        status = js_CreateKeyValue(&bucket, link->jetstream,
                                   &(kvConfig){.Bucket = link->fleet, .Replicas = *replicas});
    jsStreamInfo_Destroy(info);
    kvStore_Destroy(bucket);
    return link_succeeded(status, err);
}

/* The event stream republishes each message with its sequence number, so readers need no
 * consumers. */
static bool ensure_streams(NatsLink *link, int replicas, Error *err)
{
    NatsSubject saves = subject_format("%s-saves", link->fleet),
                chunks = subject_format("%s.store.saves.>", link->fleet),
                logs = subject_format("%s-logs", link->fleet),
                entries = subject_format("%s.store.logs.>", link->fleet),
                events = subject_format("%s-events", link->fleet),
                stored = subject_format("%s.store.events.>", link->fleet),
                republished = subject_format("%s.events.>", link->fleet);
    jsStreamConfig for_saves;
    jsStreamConfig_Init(&for_saves);
    for_saves.Replicas = replicas;
    for_saves.SubjectsLen = 1;
    jsStreamConfig for_logs = for_saves, for_events = for_saves;
    for_saves.Name = saves.text;
    for_saves.Subjects = (const char *[]){chunks.text};
    for_logs.Name = logs.text;
    for_logs.Subjects = (const char *[]){entries.text};
    for_logs.Duplicates = LOG_ID_SECONDS * SECOND;
    for_events.Name = events.text;
    for_events.Subjects = (const char *[]){stored.text};
    for_events.MaxAge = EVENT_SECONDS * SECOND;
    for_events.MaxBytes = EVENT_BYTES;
    for_events.AllowDirect = true;
    for_events.RePublish = &(jsRePublish){.Source = stored.text, .Destination = republished.text};
    return ensure_stream(link, &for_saves, err) && ensure_stream(link, &for_logs, err) &&
           ensure_stream(link, &for_events, err);
}

bool store_prepare(NatsLink *link, int *replicas, Error *err)
{
    return (link_is_up(link) || FAIL(err, "NATS is out of reach")) &&
           ((ensure_bucket(link, replicas, err) && ensure_streams(link, *replicas, err)) ||
            FAIL_IN(err, "cannot use JetStream, which nats-server needs -js for: "));
}

static NatsSubject key_subject(const NatsLink *link, const char *key)
{
    return subject_format("$KV.%s.%s", link->fleet, key);
}

bool store_get(NatsLink *link, const char *key, Buffer *value, uint64_t *revision, Error *err)
{
    value->size = 0;
    *revision = 0;
    return jetstream_read(link, bucket_stream(link).text, key_subject(link, key).text, value,
                          revision, err);
}

/* A write that was tried again may have conflicted with its own first attempt. */
StoreResult store_put(NatsLink *link, const char *key, Bytes value, const char *creator,
                      uint64_t *revision, Error *err)
{
    StoreResult result =
        jetstream_append_after(link, key_subject(link, key).text, value, creator, revision, err);
    if (result != STORE_CONFLICT || !link->patience)
        return result;
    Buffer found = {0};
    uint64_t found_at;
    if (!store_get(link, key, &found, &found_at, err)) {
        result = STORE_FAILED;
    } else if (found_at > *revision && found.size == value.size &&
               (!value.size || memcmp(found.data, value.data, value.size) == 0)) {
        result = STORE_DONE;
        *revision = found_at;
    }
    buffer_free(&found);
    return result;
}

/* Only a write can be made conditional, so the key is emptied first. */
StoreResult store_remove(NatsLink *link, const char *key, uint64_t revision, Error *err)
{
    StoreResult result = store_put(link, key, (Bytes){0}, NULL, &revision, err);
    if (result == STORE_DONE)
        jetstream_purge(link, bucket_stream(link).text, key_subject(link, key).text, revision + 1);
    return result;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool store_list(NatsLink *link, const char *kind, Arena *arena, KeyList *keys, Error *err)
{
    NatsSubject filter = key_subject(link, subject_format("%s.*", kind).text);
    jsStreamInfo *info = jetstream_list(link, bucket_stream(link).text, filter.text, err);
    if (!info)
        return false;
    const jsStreamStateSubjects *subjects = info->State.Subjects;
    for (int i = 0; subjects && i < subjects->Count; i++)
        LIST_PUSH(*keys, arena_text(arena, subjects->List[i].Subject + strlen(filter.text) - 1));
    jsStreamInfo_Destroy(info);
    if (keys->count)
        qsort((void *)keys->items, (size_t)keys->count, sizeof *keys->items, compare_keys);
    return true;
}

static NatsSubject saves_stream(const NatsLink *link)
{
    return subject_format("%s-saves", link->fleet);
}

static NatsSubject chunk_subject(const NatsLink *link, const char *key,
                                 const WorldRecord *world_record, int64_t chunk)
{
    return subject_format("%s.store.saves.%s.%s.%" PRId64, link->fleet, key,
                          world_record->save.text, chunk);
}

bool store_write_save(NatsLink *link, const char *key, Bytes save, WorldRecord *world_record,
                      uint64_t *first, Error *err)
{
    size_t room = MIN(link_max_payload(link), (size_t)MAX_CHUNK);
    world_record->save = fleet_id_random();
    for (world_record->chunks = 0; save.size; world_record->chunks++) {
        Bytes chunk = {save.data, MIN(save.size, room)};
        uint64_t later;
        natsMsg *message = message_new(
            &(MessageHeaders){
                .subject = chunk_subject(link, key, world_record, world_record->chunks).text},
            chunk);
        StoreResult result =
            jetstream_publish(link, message, world_record->chunks ? &later : first, err);
        natsMsg_Destroy(message);
        if (result != STORE_DONE) {
            store_drop_save(link, key, &world_record->save);
            return false;
        }
        save = (Bytes){save.data + chunk.size, save.size - chunk.size};
    }
    return true;
}

bool store_read_save(NatsLink *link, const char *key, const WorldRecord *world_record, Buffer *save,
                     Error *err)
{
    for (int64_t i = 0; i < world_record->chunks; i++) {
        uint64_t sequence = 0;
        if (!jetstream_read(link, saves_stream(link).text,
                            chunk_subject(link, key, world_record, i).text, save, &sequence, err))
            return false;
        if (!sequence)
            return FAIL(err, "chunk %" PRId64 " of its save is missing", i);
    }
    return save->size || FAIL(err, "its save is empty");
}

void store_drop_saves(NatsLink *link, const char *key, uint64_t before)
{
    /* To NATS, 0 and 1 mean all. */
    if (before > 1)
        jetstream_purge(link, saves_stream(link).text,
                        subject_format("%s.store.saves.%s.>", link->fleet, key).text, before);
}

void store_drop_save(NatsLink *link, const char *key, const FleetId *save)
{
    jetstream_purge(link, saves_stream(link).text,
                    subject_format("%s.store.saves.%s.%s.*", link->fleet, key, save->text).text, 0);
}

bool store_get_world_record(NatsLink *link, const char *key, WorldRecord *world_record,
                            uint64_t *revision, Error *err)
{
    Buffer json = {0};
    *world_record = (WorldRecord){0};
    bool read = store_get(link, subject_format("world.%s", key).text, &json, revision, err) &&
                (!json.size || world_record_read(buffer_bytes(&json), world_record, err));
    buffer_free(&json);
    return read;
}

StoreResult store_put_world_record(NatsLink *link, const char *key, const WorldRecord *world_record,
                                   uint64_t *revision, Error *err)
{
    Buffer json = {0};
    world_record_write(&json, world_record);
    const char *creator = world_record->creator.text[0] ? world_record->creator.text : NULL;
    StoreResult result = store_put(link, subject_format("world.%s", key).text, buffer_bytes(&json),
                                   creator, revision, err);
    buffer_free(&json);
    return result;
}
