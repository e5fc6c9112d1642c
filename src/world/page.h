/* What history keeps of one tick: for each actor, all that its pose and hitboxes depended on.
 *
 * Snapshots share pages, so one that has more than one reference is not changed. A page points to
 * no actor and into no pool. */
#pragma once
#include "world/poses.h"

typedef struct Era Era;
typedef struct Bounds Bounds;

/* A copy of a pose from a pool, shared by the pages of all the ticks that used it. */
typedef struct {
    int references, character, slot;
    bool measured;
    Excess excess;
    Row rows[];
} KeptPose;

typedef struct {
    uint32_t id, teleports;
    Placement placement;
    int32_t character;
    int32_t op_count;
    uint32_t body : 29; /* where the rest is in the page's bytes, in doubles */
    uint32_t sets : 2;  /* of physics that were running */
    uint32_t uses_pool : 1;
} Record;

typedef struct {
    uint32_t id;
    size_t name; /* within the page's bytes */
} Departure;

/* For world/culling.h. */
typedef struct {
    Bounds *blocks;
    int capacity;
    bool is_valid;
} BoundsCache;

struct Page {
    int references;
    Era *era;
    int64_t tick;
    LIST(Record) records;       /* by id */
    LIST(Departure) departures; /* of those that despawned before the next page was written */
    PosePool pool;              /* the rows of KeptPoses, which its recipes name */
    Buffer bytes;
    BoundsCache bounds;
};

/* One version of the script, kept alive for as long as a page uses its definitions. */
Era *era_open(const World *world);
void era_release(Era *era);

/* Empty, with one reference. Pages are recycled within their era. */
Page *page_new(Era *era, int64_t tick);
Page *page_copy(const Page *page);
void page_release(Page *page);

/* Adds all the started actors. `before` is the page of the last tick, or NULL. */
void page_write(Page *page, const World *world, const Page *before);

/* Adds one actor, or replaces its pose. */
void page_amend(Page *page, const Actor *actor);

/* For reading a save. The first returns the pose's slot. The second adds a record after the others,
 * with its recipe and zeroes for the rest of its body. */
int page_hold_pose(Page *page, KeptPose *kept);
void page_add_record(Page *page, Record record, const Op *ops);

void page_add_departure(Page *page, uint32_t id, const char *name);

/* NULL if it has no such actor. */
Record *page_find(const Page *page, uint32_t id);

/* The same actor as a record of `from`, or NULL if the page lacks it or it has teleported between.
 */
const Record *page_follow(const Page *page, const Page *from, const Record *record);

static inline const char *page_departed_name(const Page *page, int departure)
{
    return (const char *)page->bytes.data + page->departures.items[departure].name;
}

const Character *record_character(const Page *page, const Record *record);

/* The parts of a record's body. They point into the page. */
typedef struct {
    Recipe recipe;
    const double *live_numbers; /* one for each of its hitboxes' live cells */
    const void *latched;
    const float *results[PHYSICS_SETS]; /* RESULT_FLOATS for each */
    const bool *switches;
} RecordBody;

RecordBody record_body(const Page *page, const Record *record);
bool record_has_on(const Page *page, const Record *record, const Hitbox *hitbox);
KeptPose *page_kept_pose(const Page *page, int slot);

/* The local pose with at most `sets` of physics, and cells for the sizes of shapes, in `scratch`.
 */
Row *record_pose(const Page *page, const Record *record, int sets, const bool *groups,
                 Arena *scratch);
double *record_cells(const Page *page, const Record *record, Arena *scratch);
