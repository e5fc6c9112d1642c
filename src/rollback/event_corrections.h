/* What a rollback changes in the events that have been sent. All zeroes is empty. */
#pragma once
#include "world/events.h"

typedef struct {
    EventList events;
    LIST(int64_t) ticks; /* one for each event */
    int retractions;     /* so far, so that each has an id of its own */
} EventCorrections;

/* Adds event.retracted for each of a tick's `sent` that `actual` lacks or has with other data. */
void corrections_retract(EventCorrections *corrections, const EventList *sent,
                         const EventList *actual, int64_t tick);

/* Adds each of `actual` that `sent` lacks or has with other data. */
void corrections_supply(EventCorrections *corrections, const EventList *sent,
                        const EventList *actual, int64_t tick);

void corrections_clear(EventCorrections *corrections);
void corrections_free(EventCorrections *corrections);
