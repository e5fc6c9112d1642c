/* A world at some time in its history, as a client would have shown it. */
#pragma once
#include "world/page.h"

typedef struct {
    World *world;
    const Page *from; /* NULL if the world keeps no pages */
    const Page *to;   /* the frame that it is on the way to, or NULL */
    float amount;
    int64_t tick; /* of `from` */
    double time;
    bool is_present; /* so those that have despawned since the tick are gone */
    bool has_moves;  /* and those that have been moved since are where they were put */
} Moment;

/* One actor at a moment. */
typedef struct {
    const Moment *moment;
    const Record *from;
    const Record *to; /* NULL if it holds its pose */
    Placement placement;
} Sighting;

/* The times that can be asked for. */
typedef struct {
    double earliest, latest;
} Span;

Span world_span(const World *world);

/* `time` and `rate` are in seconds and frames a second. With both NULL it is the present, which has
 * moves only between ticks. A moment is valid until the world next changes. */
bool moment_find(World *world, const double *time, const double *rate, Moment *moment, Error *err);

/* For a record of the moment's `from`. Returns false if the actor has gone by then. */
bool moment_sight(const Moment *moment, const Record *record, Sighting *sighting);

/* For a moment with a page. An actor that has since despawned is found too. */
bool moment_find_actor(const Moment *moment, const char *name, Sighting *found, Error *err);

/* Valid until the world next changes. */
const char *moment_actor_name(const Moment *moment, uint32_t id);

static inline const Character *sighting_character(const Sighting *sighting)
{
    return record_character(sighting->moment->from, sighting->from);
}

/* The local pose with at most `sets` of physics, and cells for the sizes of shapes, in `scratch`.
 */
Row *sighting_pose(const Sighting *sighting, int sets, const bool *groups, Arena *scratch);
const double *sighting_cells(const Sighting *sighting, Arena *scratch);

/* A transform for each joint of `groups`, in `scratch`. */
Transform *sighting_transforms(const Sighting *sighting, const Row *pose, const bool *groups,
                               Space space, Arena *scratch);

Placement placement_between(Placement from, Placement to, float amount);
