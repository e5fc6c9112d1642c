#include "world/events.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/datum.h"
#include "base/hash.h"
#include "base/json_write.h"

static size_t keep(EventList *list, const void *data, size_t size)
{
    size_t offset = list->bytes.size;
    buffer_add(&list->bytes, data, size);
    return offset;
}

static const char *text_at(const EventList *list, size_t offset)
{
    return (const char *)list->bytes.data + offset;
}

static const char *actor_text(const Event *event)
{
    return event->actor ? event->actor : "";
}

static uint32_t hash_of(const Event *event)
{
    return (uint32_t)hash_text(hash_text(0, actor_text(event)), event->name);
}

/* The record with the event's actor and name, and that ordinal; or NULL. */
static EventRecord *find_record(const EventList *list, const Event *event, uint32_t hash,
                                int ordinal)
{
    int at = list->records.count ? hash_index_find(&list->index, hash + (uint32_t)ordinal) : -1;
    for (; at >= 0; at = hash_index_next(&list->index, at)) {
        EventRecord *record = &list->records.items[at];
        if (record->ordinal == ordinal &&
            strcmp(text_at(list, record->actor), actor_text(event)) == 0 &&
            strcmp(text_at(list, record->name), event->name) == 0)
            return record;
    }
    return NULL;
}

static void add_record(EventList *list, const Event *event, uint32_t hash, int ordinal)
{
    EventRecord record = {event->kind, event->actor_id, .ordinal = ordinal, .next_ordinal = 1,
                          .moment = event->moment};
    record.actor = keep(list, actor_text(event), strlen(actor_text(event)) + 1);
    record.name = keep(list, event->name, strlen(event->name) + 1);
    record.data = keep(list, event->data.data, event->data.size);
    record.data_size = event->data.size;
    LIST_PUSH(list->records, record);
    hash_index_add(&list->index, hash + (uint32_t)ordinal);
}

void event_list_add(EventList *list, const Event *event)
{
    uint32_t hash = hash_of(event);
    EventRecord *first = find_record(list, event, hash, 0);
    add_record(list, event, hash, first ? first->next_ordinal++ : 0);
}

void event_list_add_numbered(EventList *list, const Event *event)
{
    add_record(list, event, hash_of(event), event->ordinal);
}

bool event_list_has(const EventList *list, const Event *event)
{
    const EventRecord *record = find_record(list, event, hash_of(event), event->ordinal);
    return record && record->data_size == event->data.size &&
           (!record->data_size ||
            memcmp(list->bytes.data + record->data, event->data.data, record->data_size) == 0);
}

void event_list_copy(EventList *to, const EventList *from)
{
    hash_index_copy(&to->index, &from->index);
    LIST_COPY(to->records, from->records);
    to->bytes.size = 0;
    buffer_add(&to->bytes, from->bytes.data, from->bytes.size);
}

Event event_list_get(const EventList *list, int index)
{
    assert(index >= 0 && index < list->records.count);
    const EventRecord *record = &list->records.items[index];
    return (Event){.kind = record->kind,
                   .actor_id = record->actor_id,
                   .actor = record->actor_id ? text_at(list, record->actor) : NULL,
                   .name = text_at(list, record->name),
                   .data = {list->bytes.data + record->data, record->data_size},
                   .ordinal = record->ordinal,
                   .moment = record->moment};
}

void event_list_amend(EventList *list, const Subset *subset, const EventList *fresh)
{
    bool any = fresh->records.count;
    for (int i = 0; !any && i < list->records.count; i++)
        any = subset_has(subset, list->records.items[i].actor_id);
    if (!any)
        return;
    EventList merged = {0};
    for (int i = 0, j = 0; i < list->records.count || j < fresh->records.count;) {
        bool is_fresh = j < fresh->records.count &&
                        (i == list->records.count ||
                         fresh->records.items[j].moment < list->records.items[i].moment);
        Event event = is_fresh ? event_list_get(fresh, j++) : event_list_get(list, i++);
        if (is_fresh || !subset_has(subset, event.actor_id))
            event_list_add(&merged, &event);
    }
    event_list_free(list);
    *list = merged;
}

static bool is_dropped(const EventRecord *record, uint32_t actor_id)
{
    return record->actor_id == actor_id && record->kind != EVENT_ERROR;
}

void event_list_drop_actor(EventList *list, uint32_t actor_id)
{
    bool any = false;
    for (int i = 0; !any && i < list->records.count; i++)
        any = is_dropped(&list->records.items[i], actor_id);
    if (!any)
        return;
    EventList kept = {0};
    for (int i = 0; i < list->records.count; i++) {
        Event event = event_list_get(list, i);
        if (!is_dropped(&list->records.items[i], actor_id))
            event_list_add(&kept, &event);
    }
    event_list_free(list);
    *list = kept;
}

void event_list_clear(EventList *list)
{
    hash_index_clear(&list->index);
    list->records.count = 0;
    list->bytes.size = 0;
}

void event_list_free(EventList *list)
{
    free(list->records.items);
    hash_index_free(&list->index);
    buffer_free(&list->bytes);
}

uint64_t event_list_hash(const EventList *list, uint64_t hash)
{
    for (int index = 0; index < list->records.count; index++) {
        Event event = event_list_get(list, index);
        /* An error's text holds file paths, which differ between machines. */
        if (event.kind == EVENT_ERROR)
            continue;
        hash = hash_text(hash_word(hash, event.actor_id), event.name);
        hash = hash_bytes(hash, event.data.data, event.data.size);
    }
    return hash;
}

void event_add_id(Buffer *out, const Event *event, int64_t tick)
{
    buffer_add_format(out, "%" PRId64 ":%s:%s:%d", tick, actor_text(event), event->name,
                      event->ordinal);
}

void event_write_json(Buffer *out, const Event *event, int64_t tick)
{
    Buffer id = {0};
    event_add_id(&id, event, tick);
    json_sized_text(out, "id", buffer_bytes(&id));
    buffer_free(&id);
    json_integer(out, "tick", tick);
    json_text(out, "actor", event->actor);
    json_text(out, "name", event->name);
    datum_write_json(out, "data", event->data);
}
