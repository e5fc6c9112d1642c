#include "history/bounds.h"

#include "character/posed_hitboxes.h"
#include "math/exact.h"

/* For rounding. */
static const float SPARE_PART = 1.001f, SPARE_METRES = 0.001f;

static float largest_part(Vec3 v)
{
    return fmaxf(fabsf(v.x), fmaxf(fabsf(v.y), fabsf(v.z)));
}

static void add_padding(BoundsPadding *sum, BoundsPadding part, float times)
{
    sum->offset += part.offset * times;
    sum->log_scale += part.log_scale * times;
}

typedef enum { POSE_WHOLE, POSE_ADDITIVE, POSE_OFFSET } PoseRole;

static BoundsPadding joint_padding(const JointRange *range, Transform local, PoseRole role)
{
    float span = glms_vec3_norm(local.position), scale = largest_part(local.scale);
    if (role == POSE_ADDITIVE)
        return (BoundsPadding){span * range->above, largest_part(glms_vec3_subs(local.scale, 1))};
    if (role == POSE_OFFSET)
        return (BoundsPadding){span * range->above, scale / fminf(range->scale, 1)};
    return (BoundsPadding){fmaxf(span - range->span, 0) * range->above,
                           fmaxf(scale / range->scale - 1, 0)};
}

static BoundsPadding pose_padding(const HitboxBounds *bounds, const Row *pose, PoseRole role)
{
    BoundsPadding sum = {0};
    for (int i = 0; i < bounds->range_count; i++) {
        const JointRange *range = &bounds->ranges[i];
        add_padding(&sum, joint_padding(range, pose_joint(pose, range->joint), role), 1);
    }
    return sum;
}

static void mark_lineage(const Skeleton *skeleton, int joint, bool *marked)
{
    for (; joint >= 0; joint = skeleton->parents[joint])
        marked[joint] = true;
}

static JointRange *list_joints(Arena *arena, const Character *character, int *count)
{
    const Skeleton *skeleton = character->skeleton;
    bool *marked = ARENA_NEW(arena, bool, skeleton->joint_count);
    for (int i = 0; i < character->hitboxes.names.count; i++) {
        mark_lineage(skeleton, character->hitboxes.items[i].shape.at.frame, marked);
        mark_lineage(skeleton, character->hitboxes.items[i].shape.to.frame, marked);
    }
    /* No scale is quite 0, so that one can be divided by. */
    JointRange *ranges = ARENA_NEW(arena, JointRange, skeleton->joint_count);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        if (marked[joint])
            ranges[(*count)++] = (JointRange){.joint = joint, .scale = 1e-6f};
    }
    return ranges;
}

static void widen_ranges(JointRange *ranges, int count, const Row *pose)
{
    for (int i = 0; i < count; i++) {
        Transform local = pose_joint(pose, ranges[i].joint);
        ranges[i].span = fmaxf(ranges[i].span, glms_vec3_norm(local.position));
        ranges[i].scale = fmaxf(ranges[i].scale, largest_part(local.scale));
    }
}

/* The most that a joint has in model space. */
typedef struct {
    float distance, scale, growth;
} Extreme;

/* Sets each range's `above`. The result has an entry at -1 too, for the actor. */
static const Extreme *walk_ranges(Arena *arena, const Character *character, JointRange *ranges,
                                  int count)
{
    const Skeleton *skeleton = character->skeleton;
    Extreme *extremes = ARENA_NEW(arena, Extreme, skeleton->joint_count + 1) + 1;
    extremes[-1] = (Extreme){0, character->scale, 1};
    for (JointRange *range = ranges; range < ranges + count; range++) {
        Extreme parent = extremes[skeleton->parents[range->joint]];
        float scale = parent.scale * range->scale;
        range->above = parent.scale;
        extremes[range->joint] = (Extreme){parent.distance + parent.scale * range->span, scale,
                                           scale / character->hitboxes.rest_scales[range->joint]};
    }
    return extremes;
}

static void find_usual(Hitboxes *hitboxes, const Extreme *extremes)
{
    HitboxBounds *bounds = &hitboxes->bounds;
    for (int i = 0; i < hitboxes->names.count; i++) {
        const Collider *shape = &hitboxes->items[i].shape;
        Extreme at = extremes[shape->at.frame], to = extremes[shape->to.frame];
        float growth = fmaxf(at.growth, to.growth);
        float far = fmaxf(at.distance, to.distance) + growth * (float)shape_overhang(shape, NULL);
        bounds->usual = fmaxf(bounds->usual, far * SPARE_PART + SPARE_METRES);
        bounds->growth = fmaxf(bounds->growth, growth);
    }
}

static BoundsPadding clip_padding(const HitboxBounds *bounds, const Clip *clip,
                                  const Skeleton *skeleton, Row *pose)
{
    BoundsPadding most = {0};
    for (int frame = 0; frame < clip->frame_count; frame++) {
        clip_unpack_frame(clip, skeleton, frame, pose);
        BoundsPadding padding = pose_padding(bounds, pose, POSE_ADDITIVE);
        most = (BoundsPadding){fmaxf(most.offset, padding.offset),
                               fmaxf(most.log_scale, padding.log_scale)};
    }
    return most;
}

static const JointRange *range_moved_by(const HitboxBounds *bounds, const Result *result)
{
    for (int i = 0; i < bounds->range_count && !result->is_rotation; i++) {
        if (bounds->ranges[i].joint == result->joint)
            return &bounds->ranges[i];
    }
    return NULL;
}

static bool has_other_padding(const Character *character)
{
    bool has = character->hitboxes.live_cell_count > 0;
    for (int i = 0; i < character->rigging.stage_count; i++)
        has |= character->rigging.stages[i].kind->bounds_growth != NULL;
    const Physics *physics = &character->physics[PHYSICS_AUTHORITATIVE];
    for (int i = 0; i < physics->result_count; i++)
        has |= range_moved_by(&character->hitboxes.bounds, &physics->results[i]) != NULL;
    return has;
}

void bounds_prepare(Arena *arena, Character *character, const bool *additive, int clip_count)
{
    const Skeleton *skeleton = character->skeleton;
    const Clip *const *clips = character->library.clips;
    Hitboxes *hitboxes = &character->hitboxes;
    HitboxBounds *bounds = &hitboxes->bounds;
    if (!hitboxes->names.count)
        return;
    JointRange *ranges = list_joints(arena, character, &bounds->range_count);
    Row *pose = pose_copy(arena, skeleton, skeleton->rest);
    widen_ranges(ranges, bounds->range_count, pose);
    for (int clip = 0; clip < clip_count; clip++) {
        for (int frame = 0; !additive[clip] && frame < clips[clip]->frame_count; frame++) {
            clip_unpack_frame(clips[clip], skeleton, frame, pose);
            widen_ranges(ranges, bounds->range_count, pose);
        }
    }
    find_usual(hitboxes, walk_ranges(arena, character, ranges, bounds->range_count));
    BoundsPadding *added = ARENA_NEW(arena, BoundsPadding, clip_count);
    bounds->ranges = ranges;
    bounds->added = added;
    bounds->varies = has_other_padding(character);
    for (int clip = 0; clip < clip_count; clip++) {
        if (additive[clip])
            added[clip] = clip_padding(bounds, clips[clip], skeleton, pose);
        bounds->varies |= added[clip].offset > 0 || added[clip].log_scale > 0;
    }
}

static BoundsPadding shared_padding(const HistoryFrame *frame, const Character *character,
                                    const Op *op)
{
    SharedPose *shared = history_frame_shared_pose(frame, op->index);
    if (!shared->measured) {
        PoseRole role = op->kind == OP_OFFSET                           ? POSE_OFFSET
                        : character->library.layers[op->layer].additive ? POSE_ADDITIVE
                                                                        : POSE_WHOLE;
        shared->padding = pose_padding(&character->hitboxes.bounds, shared->rows, role);
        shared->measured = true;
    }
    return shared->padding;
}

static void add_recipe(BoundsPadding *sum, const HistoryFrame *frame, const Character *character,
                       Recipe recipe)
{
    BoundsPadding own = {0};
    float times = 1;
    for (const Op *op = recipe.ops; op < recipe.ops + recipe.count; op++) {
        if (op->kind == OP_SAMPLE)
            add_padding(&own, character->hitboxes.bounds.added[op->index], 1);
        else if (op->kind == OP_STORED)
            add_padding(&own, shared_padding(frame, character, op), 1);
        else if (op->kind == OP_OFFSET)
            add_padding(&own, shared_padding(frame, character, op), fabsf(op->weight));
        else if (op->kind == OP_ADD)
            times *= fmaxf(fabsf(op->weight), 1);
    }
    add_padding(sum, own, times);
}

static void add_physics(BoundsPadding *sum, const Character *character, const float *results)
{
    const Physics *physics = &character->physics[PHYSICS_AUTHORITATIVE];
    for (int i = 0; i < physics->result_count; i++) {
        const JointRange *range = range_moved_by(&character->hitboxes.bounds, &physics->results[i]);
        const float *at = results + RESULT_FLOATS * i;
        if (range)
            sum->offset +=
                fmaxf(glms_vec3_norm(VEC3(at[0], at[1], at[2])) - range->span, 0) * range->above;
    }
}

static void add_live_sizes(BoundsPadding *sum, const Hitboxes *hitboxes, const double *cells)
{
    double most = 0;
    for (int i = 0; cells && i < hitboxes->names.count; i++)
        most = fmax(most, shape_overhang(&hitboxes->items[i].shape, cells));
    sum->offset += (float)most * hitboxes->bounds.growth;
}

float bounds_factor(const HistoryFrame *frame, const ActorRecord *record, Arena *scratch)
{
    const Character *character = record_character(frame, record);
    float usual = character->hitboxes.bounds.usual;
    if (usual == 0 || isinf(usual))
        return 1;
    RecordBody body = record_body(frame, record);
    BoundsGrowth stages = stage_list_bounds_growth(&character->rigging, body.latched);
    BoundsPadding padding = {stages.shift, 0};
    ArenaMark mark = arena_mark(scratch);
    add_recipe(&padding, frame, character, body.recipe);
    add_physics(&padding, character, body.results[PHYSICS_AUTHORITATIVE]);
    add_live_sizes(&padding, &character->hitboxes, record_cells(frame, record, scratch));
    arena_rewind(scratch, mark);
    /* For a small log_scale, the first is a little more than the exponential, and much quicker. */
    float growth = padding.log_scale < 0.1f ? 1 / (1 - padding.log_scale)
                                            : (float)exact_exp(padding.log_scale);
    float factor = (1 + padding.offset * SPARE_PART / usual) * growth * stages.growth;
    return isnan(factor) ? INFINITY : factor;
}
