#include "rollback/event_corrections.h"

#include <limits.h>

#include "base/datum.h"

static void add(EventCorrections *corrections, const Event *event, int64_t tick)
{
    event_list_add_numbered(&corrections->events, event);
    LIST_PUSH(corrections->ticks, tick);
}

static void retract(EventCorrections *corrections, Event event, int64_t tick)
{
    Buffer id = {0}, data = {0};
    event_add_id(&id, &event, tick);
    const char *const entries[] = {"id", buffer_text(&id), "name", event.name};
    datum_add_text_map(&data, entries, COUNT_OF(entries));
    /* It keeps the kind and the actor, and so goes to the subscribers that the event went to. */
    event.name = "event.retracted";
    event.data = buffer_bytes(&data);
    event.ordinal = corrections->retractions;
    corrections->retractions = (corrections->retractions + 1) % INT_MAX;
    add(corrections, &event, tick);
    buffer_free(&id);
    buffer_free(&data);
}

void corrections_retract(EventCorrections *corrections, const EventList *sent,
                         const EventList *actual, int64_t tick)
{
    for (int i = 0; i < sent->records.count; i++) {
        Event event = event_list_get(sent, i);
        if (!event_list_has(actual, &event))
            retract(corrections, event, tick);
    }
}

void corrections_supply(EventCorrections *corrections, const EventList *sent,
                        const EventList *actual, int64_t tick)
{
    for (int i = 0; i < actual->records.count; i++) {
        Event event = event_list_get(actual, i);
        if (!event_list_has(sent, &event))
            add(corrections, &event, tick);
    }
}

void corrections_clear(EventCorrections *corrections)
{
    event_list_clear(&corrections->events);
    corrections->ticks.count = 0;
}

void corrections_free(EventCorrections *corrections)
{
    event_list_free(&corrections->events);
    free(corrections->ticks.items);
}
