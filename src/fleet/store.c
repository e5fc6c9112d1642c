#include "fleet/store.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_CHUNK = 256 << 10 };

static const int64_t SECOND = 1000000000, EVENT_SECONDS = 3600, EVENT_BYTES = 256 << 20;

static bool check_up(const NatsLink *link, Error *err)
{
    return link_is_up(link) || FAIL(err, "NATS is out of reach");
}

static bool ensure_stream(NatsLink *link, jsStreamConfig *config, Error *err)
{
    jsStreamInfo *info = NULL;
    natsStatus status = js_GetStreamInfo(&info, link->jetstream, config->Name, NULL, NULL);
    if (status == NATS_NOT_FOUND)
        status = js_AddStream(&info, link->jetstream, config, NULL, NULL);
    jsStreamInfo_Destroy(info);
    return link_succeeded(status, err);
}

static bool ensure_bucket(NatsLink *link, int replicas, Error *err)
{
    kvStore *bucket = NULL;
    natsStatus status = js_KeyValue(&bucket, link->jetstream, link->fleet);
    if (status == NATS_NOT_FOUND)
        status = js_CreateKeyValue(&bucket, link->jetstream,
                                   &(kvConfig){.Bucket = link->fleet, .Replicas = replicas});
    kvStore_Destroy(bucket);
    return link_succeeded(status, err);
}

/* The event stream republishes each message with its sequence number, so readers need no
 * consumers. */
bool store_prepare(NatsLink *link, int replicas, Error *err)
{
    NatsSubject saves = subject_format("%s-saves", link->fleet),
                chunks = subject_format("%s.store.saves.>", link->fleet),
                events = subject_format("%s-events", link->fleet),
                stored = subject_format("%s.store.events.>", link->fleet),
                republished = subject_format("%s.events.>", link->fleet);
    jsStreamConfig for_saves;
    jsStreamConfig_Init(&for_saves);
    for_saves.Replicas = replicas;
    for_saves.SubjectsLen = 1;
    jsStreamConfig for_events = for_saves;
    for_saves.Name = saves.text;
    for_saves.Subjects = (const char *[]){chunks.text};
    for_events.Name = events.text;
    for_events.Subjects = (const char *[]){stored.text};
    for_events.MaxAge = EVENT_SECONDS * SECOND;
    for_events.MaxBytes = EVENT_BYTES;
    for_events.AllowDirect = true;
    for_events.RePublish = &(jsRePublish){.Source = stored.text, .Destination = republished.text};
    return check_up(link, err) &&
           ((ensure_bucket(link, replicas, err) && ensure_stream(link, &for_saves, err) &&
             ensure_stream(link, &for_events, err)) ||
            FAIL_IN(err, "cannot use JetStream, which nats-server needs -js for: "));
}

static NatsSubject bucket_stream(const NatsLink *link)
{
    return subject_format("KV_%s", link->fleet);
}

static NatsSubject key_subject(const NatsLink *link, const char *key)
{
    return subject_format("$KV.%s.%s", link->fleet, key);
}

/* Adds the subject's last message to `out`. With none, `sequence` is 0. */
static bool read_last(NatsLink *link, const char *stream, const char *subject, Buffer *out,
                      uint64_t *sequence, Error *err)
{
    natsMsg *message = NULL;
    jsErrCode code = 0;
    *sequence = 0;
    if (!check_up(link, err))
        return false;
    natsStatus status = js_GetLastMsg(&message, link->jetstream, stream, subject, NULL, &code);
    if (status != NATS_OK)
        return code == JSNoMessageFoundErr || link_succeeded(status, err);
    *sequence = natsMsg_GetSequence(message);
    buffer_add(out, message_body(message).data, message_body(message).size);
    natsMsg_Destroy(message);
    return true;
}

static StoreResult append(NatsLink *link, const char *subject, Bytes body,
                          jsPubOptions *expectation, uint64_t *sequence, Error *err)
{
    jsPubAck *ack = NULL;
    jsErrCode code = 0;
    if (!check_up(link, err))
        return STORE_FAILED;
    natsStatus status =
        js_Publish(&ack, link->jetstream, subject, body.data, (int)body.size, expectation, &code);
    if (!link_succeeded(status, err))
        return code == JSStreamWrongLastSequenceErr ? STORE_CONFLICT : STORE_FAILED;
    *sequence = ack->Sequence;
    jsPubAck_Destroy(ack);
    return STORE_DONE;
}

static void purge(NatsLink *link, const char *stream, const char *subject, uint64_t before)
{
    jsOptions options = {.Stream.Purge = {.Subject = subject, .Sequence = before}};
    if (link_is_up(link))
        js_PurgeStream(link->jetstream, stream, &options, NULL);
}

bool store_get(NatsLink *link, const char *key, Buffer *value, uint64_t *revision, Error *err)
{
    value->size = 0;
    return read_last(link, bucket_stream(link).text, key_subject(link, key).text, value, revision,
                     err);
}

StoreResult store_put(NatsLink *link, const char *key, Bytes value, uint64_t *revision, Error *err)
{
    jsPubOptions expectation = {.ExpectLastSubjectSeq = *revision, .ExpectNoMessage = !*revision};
    return append(link, key_subject(link, key).text, value, &expectation, revision, err);
}

/* Only a write can be made conditional, so the key is emptied first. */
StoreResult store_remove(NatsLink *link, const char *key, uint64_t revision, Error *err)
{
    StoreResult result = store_put(link, key, (Bytes){0}, &revision, err);
    if (result == STORE_DONE)
        purge(link, bucket_stream(link).text, key_subject(link, key).text, revision + 1);
    return result;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool store_list(NatsLink *link, const char *kind, Arena *arena, KeyList *keys, Error *err)
{
    NatsSubject filter = key_subject(link, subject_format("%s.*", kind).text);
    jsOptions options = {.Stream.Info.SubjectsFilter = filter.text};
    jsStreamInfo *info = NULL;
    if (!check_up(link, err) ||
        !link_succeeded(
            js_GetStreamInfo(&info, link->jetstream, bucket_stream(link).text, &options, NULL),
            err))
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
        if (append(link, chunk_subject(link, key, world_record, world_record->chunks).text, chunk,
                   NULL, world_record->chunks ? &later : first, err) != STORE_DONE) {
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
        uint64_t sequence;
        if (!read_last(link, saves_stream(link).text,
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
        purge(link, saves_stream(link).text,
              subject_format("%s.store.saves.%s.>", link->fleet, key).text, before);
}

void store_drop_save(NatsLink *link, const char *key, const FleetId *save)
{
    purge(link, saves_stream(link).text,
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
    StoreResult result =
        store_put(link, subject_format("world.%s", key).text, buffer_bytes(&json), revision, err);
    buffer_free(&json);
    return result;
}
