/* Reads a world at a past time, interpolated as a client would have shown it. */
#pragma once
#include "character/pose_between.h"
#include "history/history_frame.h"

typedef struct {
    World *world;
    const HistoryFrame *from; /* NULL if the world keeps no frames */
    const HistoryFrame *to;   /* the frame that it is on the way to, or NULL */
    float amount;
    int64_t tick;     /* of `from` */
    int64_t interval; /* ticks between the frames that it is made from */
    double time;
    bool is_present; /* so those that have despawned since the tick are gone */
    bool has_moves;  /* and those that have been moved since are where they were put */
    /* It is interpolated as a client of recipes does it, which needs the frames before and after
     * `from`, and then `to`. Any of them may be NULL. */
    bool as_recipes;
    const HistoryFrame *beside[4];
} HistoryTime;

/* One actor at a moment. */
typedef struct {
    const HistoryTime *moment;
    const ActorRecord *from;
    const ActorRecord *to; /* NULL if it holds its pose */
    Placement placement;
} ActorSample;

/* The times that can be asked for. */
typedef struct {
    double earliest, latest;
} TimeRange;

TimeRange world_history_range(const World *world);
int64_t history_oldest_tick(const World *world);

/* `time` and `rate` are in seconds and frames a second. With both NULL it is the present, which has
 * moves only between ticks. A moment is valid until the world next changes. */
bool history_time_find(World *world, const double *time, const double *rate, HistoryTime *moment,
                       Error *err);

/* Makes it interpolate recipes, and not poses. */
void history_time_use_recipes(HistoryTime *moment);

/* The same time, for what was sent only at the ticks `from` and `to`. Both must be kept, and `from`
 * not later than the moment's. Where they are one tick, the pose is held. */
HistoryTime history_time_between(const HistoryTime *moment, int64_t from, int64_t to);

/* For a record of the moment's `from`. Returns false if the actor has gone by then. */
bool history_time_sample(const HistoryTime *moment, const ActorRecord *record, ActorSample *sample);

/* For a moment with a frame. An actor that has since despawned is found too. */
bool history_time_seek_actor(const HistoryTime *moment, const char *name, ActorSample *found);
bool history_time_find_actor(const HistoryTime *moment, const char *name, ActorSample *found,
                             Error *err);

/* Valid until the world next changes. */
const char *history_time_actor_name(const HistoryTime *moment, uint32_t id);

static inline const Character *actor_sample_character(const ActorSample *sample)
{
    return record_character(sample->moment->from, sample->from);
}

/* The local pose with at most `sets` of physics, and cells for the sizes of shapes, in `scratch`.
 */
Row *actor_sample_pose(const ActorSample *sample, int sets, const bool *groups, Arena *scratch);
const double *actor_sample_cells(const ActorSample *sample, Arena *scratch);

/* A transform for each joint of `groups`, in `scratch`. */
Transform *actor_sample_transforms(const ActorSample *sample, const Row *pose, const bool *groups,
                                   Space space, Arena *scratch);

/* recipe_sample.c has the rest. */

/* For a sample that is on its way to another record. With at most `sets` of physics. */
PoseKey actor_sample_key(const ActorSample *sample, int sets, Arena *scratch);

/* Keeps such a sample on the joint that it is attached to. History does not have attachments, so
 * this goes by the present one, if the records bear it out. It needs the world. */
void actor_sample_follow_parent(ActorSample *sample);
