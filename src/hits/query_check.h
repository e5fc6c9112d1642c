/* A hit query's arguments, and the check that turns them into a shape to search with. */
#pragma once
#include "history/history_time.h"

typedef enum { QUERY_RAY, QUERY_SWEEP, QUERY_OVERLAP } QueryKind;

/* Members that are NULL were not given. */
typedef struct {
    QueryKind kind;
    const double *origin;               /* an overlap's `position` */
    const double *direction, *distance; /* of a ray or sweep */
    const double *radius;
    const double *to, *size, *rotation; /* of an overlap's capsule or box */
    const double *time, *rate;
    bool as_recipes;     /* see history_time_use_recipes */
    const double *limit; /* on the number of hits */
    Names ignore, tags;
    const Names *levels; /* only these */
    bool skips_hitboxes;
    const HistoryTime *moment;                              /* in place of `time` and `rate` */
    bool (*admits)(const void *context, const char *actor); /* whether it may be hit */
    const void *context;
} Query;

/* A shape that travels `length` along `direction`. An overlap's goes nowhere. */
typedef struct {
    Convex shape;
    DVec3 origin, direction;
    double length;
} QueryShape;

bool query_check(const World *world, const Query *query, QueryShape *volume, int *limit,
                 Error *err);
