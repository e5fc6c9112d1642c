/* The events that `actor:after` has put off. A tick pays only for those that are due, and a despawn
 * for those of its actor. */
#pragma once
#include "world/world.h"

struct Timer {
    DueEntry entry;
    Timer *older, **link; /* its place among its actor's */
    Actor *actor;
    int64_t due; /* may have passed, if it was set with no delay after that tick's were raised */
    Bytes data;
    /* These three rise from each timer to the next, so a subset's can be merged with the others. */
    int64_t set_tick;
    Moment set_at;
    uint64_t serial;
    double early; /* the part of a tick by which its time comes before `due` */
    char name[];
};

/* In the order in which they were set. */
#define FOR_EACH_TIMER(timer, world)                                                               \
    for (Timer * (timer) = (Timer *)(world)->timers.queue.first; (timer);                          \
         (timer) = (Timer *)(timer)->entry.next)

/* Copies the name and the data, which is a datum. */
void actor_add_timer(Actor *actor, int64_t due, const char *name, Bytes data);
void actor_cancel_timers(Actor *actor);
void actor_cancel_named_timers(Actor *actor, const char *name);

/* Makes this tick count as `scale` of one for the actor's timers. */
void actor_scale_timers(Actor *actor, double scale);

/* In the order in which they were set. */
void world_raise_due_timers(World *world);
