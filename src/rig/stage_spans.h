/* The latched numbers that a pose reads, which a stream of recipes sends and interpolates. */
#pragma once
#include "rig/stage_list.h"

/* A member of a stage's state, as a run of floats in the whole list's. */
typedef struct {
    int first, count, stage;
    FieldRole role; /* never ROLE_MEMORY */
} StateSpan;

/* By stage, and then in the order of its kind's fields and items. */
typedef struct {
    const StateSpan *items;
    int count;
} StateSpans;

StateSpans stage_list_spans(const StageList *list, Arena *arena);

static inline bool span_is_unit(const StateSpan *span)
{
    return span->role == ROLE_ROTATION || span->role == ROLE_OPTIONAL;
}

/* Gives a quaternion or a vector the length 1, unless it is zero. */
void floats_normalize(float *floats, int count);

/* A copy in `arena` that gives the same pose, without what `apply` can work out for itself. */
float *stage_list_reduce(const StageList *list, const void *latched, Arena *arena);

/* The state `amount` of the way from one reduced latch to another, in `arena`. */
float *stage_list_between(const StageList *list, const void *from, const void *to, float amount,
                          Arena *arena);
