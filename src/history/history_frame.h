/* What history keeps of one tick: for each actor, all that its pose and hitboxes depended on.
 *
 * Snapshots share frames, so one is changed only by whoever has all its references. A frame points
 * to no actor and into no pool. */
#pragma once
#include "base/hash_index.h"
#include "world/poses.h"

typedef struct DefinitionRef DefinitionRef;
typedef struct Bounds Bounds;
typedef struct BoundsTree BoundsTree;

/* A copy of a pose from a pool, shared by the frames of all the ticks that used it. */
typedef struct {
    int references, character, slot;
    bool measured;
    BoundsPadding padding;
    Row rows[];
} SharedPose;

typedef struct {
    uint32_t id, teleports;
    Placement placement;
    int32_t character;
    int32_t op_count;
    uint32_t body : 29; /* where the rest is in the frame's bytes, in doubles */
    uint32_t sets : 2;  /* of physics that were running */
    uint32_t uses_pool : 1;
} ActorRecord;

typedef struct {
    uint32_t id;
    size_t name; /* within the frame's bytes */
} DespawnRecord;

/* What a frame is searched together with: another frame, or the world as it has since moved. */
typedef struct {
    const void *other;
    uint64_t other_revision, revision;
} SearchKey;

/* For hits/culling.h and hits/broad_phase.h. */
typedef struct {
    Bounds *blocks;
    int capacity;
    bool is_valid;
    LIST(int) stale;   /* but for the records at these indexes */
    uint64_t revision; /* changes with the records, and never goes back */
    SearchKey key;     /* of the last searches, which the next two are for */
    int searches;
    BoundsTree *tree;
} BoundsCache;

struct HistoryFrame {
    int references;
    DefinitionRef *definition_ref;
    int64_t tick;
    LIST(ActorRecord) records;    /* by id */
    LIST(DespawnRecord) despawns; /* of those that despawned before the next frame was written */
    HashIndex despawned_ids, despawned_names;
    PosePool pool; /* the rows of SharedPoseList, which its recipes name */
    Buffer bytes;
    BoundsCache bounds;
    int replaced; /* records, whose old bodies are still in `bytes` */
};

/* One version of the script, kept alive for as long as a frame uses its definitions. */
DefinitionRef *definition_ref_new(const World *world);
void definition_ref_release(DefinitionRef *definition_ref);

/* Empty, with one reference. Frames are recycled by their DefinitionRef. */
HistoryFrame *history_frame_new(DefinitionRef *definition_ref, int64_t tick);
HistoryFrame *history_frame_copy(const HistoryFrame *frame);
void history_frame_release(HistoryFrame *frame);

/* Adds all the started actors. `before` is the frame of the last tick, or NULL. */
void history_frame_write(HistoryFrame *frame, const World *world, const HistoryFrame *before);

/* Adds one actor, or replaces its pose. */
void history_frame_amend(HistoryFrame *frame, const Actor *actor);

/* Replaces records with those of a frame of the same tick that has only some of the actors. */
void history_frame_replace(HistoryFrame *frame, const HistoryFrame *from);

/* For reading a save. The first returns the pose's slot. The second adds a record after the others,
 * with its recipe and zeroes for the rest of its body. */
int history_frame_hold_pose(HistoryFrame *frame, SharedPose *shared);
void history_frame_add_record(HistoryFrame *frame, ActorRecord record, const Op *ops);

void history_frame_add_despawn(HistoryFrame *frame, uint32_t id, const char *name);

/* The index of that actor's despawn, or -1. */
int history_frame_find_despawn(const HistoryFrame *frame, uint32_t id);

/* NULL if it has no such actor. */
ActorRecord *history_frame_find(const HistoryFrame *frame, uint32_t id);

/* The same actor as a record of `from`, or NULL if the frame lacks it or it has teleported
 * between. */
const ActorRecord *history_frame_follow(const HistoryFrame *frame, const HistoryFrame *from,
                                        const ActorRecord *record);

static inline const char *history_frame_despawned_name(const HistoryFrame *frame, int despawn)
{
    return (const char *)frame->bytes.data + frame->despawns.items[despawn].name;
}

const WorldDefinition *history_frame_definition(const HistoryFrame *frame);
const Character *record_character(const HistoryFrame *frame, const ActorRecord *record);

/* The parts of a record's body. They point into the frame. */
typedef struct {
    Recipe recipe;
    const double *live_numbers; /* one for each of its hitboxes' live cells */
    const void *latched;
    const float *results[PHYSICS_SETS]; /* RESULT_FLOATS for each */
    const bool *switches;
} RecordBody;

RecordBody record_body(const HistoryFrame *frame, const ActorRecord *record);
bool record_has_on(const HistoryFrame *frame, const ActorRecord *record, const Hitbox *hitbox);
SharedPose *history_frame_shared_pose(const HistoryFrame *frame, int slot);

/* With at most `sets` of physics. They point to `evaluator`, which this fills. */
PoseInputs record_pose_inputs(const HistoryFrame *frame, const ActorRecord *record, int sets,
                              Evaluator *evaluator);

/* The local pose with at most `sets` of physics, and cells for the sizes of shapes, in `scratch`.
 */
Row *record_pose(const HistoryFrame *frame, const ActorRecord *record, int sets, const bool *groups,
                 Arena *scratch);
double *record_cells(const HistoryFrame *frame, const ActorRecord *record, Arena *scratch);
