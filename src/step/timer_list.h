/* A copy of a world's timers, in the order in which they were set. All zeroes is empty. */
#pragma once
#include "world/world.h"

typedef struct {
    int64_t due, set_tick;
    Moment set_at;
    uint64_t serial;
    double early;
    uint32_t actor_id;
    size_t name, data, data_size; /* within `bytes` */
} SavedTimer;

typedef struct {
    LIST(SavedTimer) timers;
    Buffer bytes;
} TimerList;

void timer_list_take(TimerList *list, const World *world);

/* Replaces the world's timers with those of the list whose actors it has. */
void timer_list_restore(const TimerList *list, World *world);

/* Replaces the subset's timers with those of `fresh`. */
void timer_list_amend(TimerList *list, const Subset *subset, const TimerList *fresh);
void timer_list_free(TimerList *list);
