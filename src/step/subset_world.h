/* Makes a world hold only a subset of its actors, so that the steps of a tick run over those alone.
 * What belongs to the whole world waits here meanwhile. All zeroes is closed. */
#pragma once
#include "step/timer_list.h"

/* What a member keeps of the present. Its cosmetic physics is not run again. */
typedef struct {
    Timer *timers;
    int sets_running;
    int64_t watched_until;
} MemberPresent;

typedef struct {
    /* While it is closed, these hold the memory that the next subset will use. */
    ActorList actors;
    EventList events, queued;
    Timers timers;
    History history;
    WorldFields fields;
    LIST(MemberPresent) members;
    TimerList own_timers, all_timers;
} SubsetWorld;

/* The world then has no events, timers or history. The subset may grow, but its members stay. */
void subset_world_open(SubsetWorld *part, World *world, const Subset *subset);

/* Gives the world all its actors again. The members stay as they are. */
void subset_world_close(SubsetWorld *part, World *world);

/* The same, once the members are back in the present, from `tick`. Their queued events and
 * timers take the place of those that they had. */
void subset_world_merge(SubsetWorld *part, World *world, int64_t tick);
void subset_world_free(SubsetWorld *part);
