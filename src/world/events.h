/* A list of events, which owns their text and data. All zeroes is empty. */
#pragma once
#include "base/buffer.h"
#include "base/hash_index.h"
#include "base/memory.h"
#include "world/interactions.h"

typedef enum {
    EVENT_PLAIN,
    EVENT_ERROR, /* script.error: on_event does not get it, or a failing one would feed itself */
    EVENT_STATE, /* state.change: only for those who ask */
} EventKind;

/* A step of a tick, and then an actor's id. It rises through the tick, and is the same whichever
 * other actors are simulated, so it says where a subset's events and timers go among the others'.
 */
typedef uint64_t Moment;

/* The pointers are valid until the list next changes. */
typedef struct {
    EventKind kind;
    uint32_t actor_id; /* 0 for the world's own */
    const char *actor; /* NULL for the world's own */
    const char *name;
    Bytes data;  /* a datum */
    int ordinal; /* among the list's events with this actor and name, from 0 */
    Moment moment;
} Event;

typedef struct {
    EventKind kind;
    uint32_t actor_id;
    size_t actor, name, data, data_size; /* within `bytes` */
    int ordinal;
    int next_ordinal; /* in the record with the ordinal 0: the one that its next namesake gets */
    Moment moment;
} EventRecord;

typedef struct {
    LIST(EventRecord) records;
    Buffer bytes;
    HashIndex index; /* by actor, name and ordinal */
} EventList;

/* Copies `event`, which must not point into this list, and gives it its ordinal. */
void event_list_add(EventList *list, const Event *event);

/* The same, but it keeps the ordinal that it has. A list takes events in only one of these ways. */
void event_list_add_numbered(EventList *list, const Event *event);

/* Whether one has the same actor, name, ordinal and data. */
bool event_list_has(const EventList *list, const Event *event);

/* Replaces the events of the subset's actors with `fresh`. */
void event_list_amend(EventList *list, const Subset *subset, const EventList *fresh);

/* Takes out one actor's events, but for errors. */
void event_list_drop_actor(EventList *list, uint32_t actor_id);

void event_list_copy(EventList *to, const EventList *from);
Event event_list_get(const EventList *list, int index);
void event_list_clear(EventList *list);
void event_list_free(EventList *list);
uint64_t event_list_hash(const EventList *list, uint64_t hash);

/* Adds `tick:actor:name:ordinal`. */
void event_add_id(Buffer *out, const Event *event, int64_t tick);

/* Writes the members id, tick, actor, name and data into an open JSON object. */
void event_write_json(Buffer *out, const Event *event, int64_t tick);
