/* Builds a hair's definition, with its rest shape and springs, from the strands that were read. */
#include "base/hash.h"
#include "base/memory.h"
#include "hair/hair_parts.h"
#include "math/exact.h"
#include "pose/batch.h"

/* Shorter strands get stiffer springs, so that they droop through the same angle as one of this
 * length. At one frequency for all, stubble would lie flat. */
static const float STIFFENED_BELOW = 0.2f;
/* A segment that is shorter than either, the second as a part of its strand, does not rotate. */
static const float SHORTEST = 1e-6f, SHORTEST_PART = 1e-4f;
/* How much harder a fixed point is to move, when a free one lies between it and the root. */
static const float HELD_MASS = 200;
/* Radians of the wind's flutter for each metre across the head. */
static const float FLUTTER_PER_METRE = 30;
static const float FARTHEST = 1e6f;

/* One strand, along the joint's axes. */
typedef struct {
    int count;
    Vec3 at[HAIR_MAX_POINTS];
    bool fixed[HAIR_MAX_POINTS];
} StrandCurve;

typedef struct {
    const HairSource *source;
    Placement joint;   /* at rest */
    const int *starts; /* of each strand in the source, and the end of the last */
} StrandSource;

static Vec3 place_point(const StrandSource *reading, Vec3 point)
{
    const Transform *transform = &reading->source->transform;
    point = placement_apply((Placement){transform->position, transform->rotation},
                            glms_vec3_mul(point, transform->scale));
    point = glms_vec3_clamp(point, -FARTHEST, FARTHEST);
    return reading->source->on_joint ? point : placement_undo(reading->joint, point);
}

/* Spaces `curve->count` points evenly. Only the ends stay fixed. */
static void resample(const StrandPoint *points, int count, StrandCurve *curve)
{
    double length = 0, passed = 0;
    for (int i = 1; i < count; i++)
        length += glms_vec3_distance(points[i - 1].at, points[i].at);
    for (int i = 0, end = 1; i < curve->count; i++) {
        double wanted = length * i / (curve->count - 1);
        double span = glms_vec3_distance(points[end - 1].at, points[end].at);
        for (; end + 1 < count && passed + span < wanted; end++) {
            passed += span;
            span = glms_vec3_distance(points[end].at, points[end + 1].at);
        }
        float part = span > 0 ? (float)MIN((wanted - passed) / span, 1) : 0;
        curve->at[i] = glms_vec3_lerp(points[end - 1].at, points[end].at, part);
        curve->fixed[i] = i + 1 == curve->count && points[count - 1].flags & STRAND_FIXED;
    }
}

static StrandCurve read_curve(const StrandSource *reading, int strand)
{
    const StrandPoint *points = reading->source->points + reading->starts[strand];
    int count = reading->starts[strand + 1] - reading->starts[strand];
    StrandCurve curve = {.count = reading->source->resample ? reading->source->resample
                                                            : MIN(count, HAIR_MAX_POINTS)};
    if (curve.count != count)
        resample(points, count, &curve);
    for (int i = 0; i < curve.count; i++) {
        curve.at[i] = place_point(reading, curve.count == count ? points[i].at : curve.at[i]);
        curve.fixed[i] |= curve.count == count && points[i].flags & STRAND_FIXED;
    }
    return curve;
}

static void write_root(Row *rows, int strand, Vec3 root, float reach)
{
    double phase = FLUTTER_PER_METRE * (root.x + 0.7 * root.y + 0.5 * root.z);
    set_lane_vec3(rows + ROOT_POSITION, strand, root);
    rows[ROOT_REACH].lane[strand % LANES] = reach;
    rows[ROOT_FLUTTER].lane[strand % LANES] = (float)exact_cos(phase);
    rows[ROOT_FLUTTER + 1].lane[strand % LANES] = (float)exact_sin(phase);
}

/* Each segment's springs are as strong as the load on it calls for, as a chain's are, so that the
 * whole strand swings at the hair's `stiffness`. */
static void write_style(const Hair *hair, Row *rows, int strand, const StrandCurve *curve)
{
    float lengths[HAIR_MAX_POINTS] = {0}, reach[HAIR_MAX_POINTS] = {0}, load = 0;
    int lane = strand % LANES, first_free = 1;
    for (int i = 1; i < curve->count; i++) {
        lengths[i] = glms_vec3_distance(curve->at[i - 1], curve->at[i]);
        reach[i] = reach[i - 1] + lengths[i];
        first_free += first_free == i && curve->fixed[i];
    }
    float whole = reach[curve->count - 1], shortest = MAX(SHORTEST, SHORTEST_PART * whole);
    write_root(rows, strand, curve->at[0], whole);
    for (int i = hair->points - 1; i > 0; i--) {
        Row *point = rows + i * STYLE_ROWS;
        point[STYLE_DIRECTION + 1].lane[lane] = 1;
        if (i >= curve->count || lengths[i] < 1e-12f)
            continue;
        set_lane_vec3(point + STYLE_DIRECTION, strand,
                      glms_vec3_divs(glms_vec3_sub(curve->at[i], curve->at[i - 1]), lengths[i]));
        point[STYLE_LENGTH].lane[lane] = lengths[i];
        point[STYLE_MASS].lane[lane] = curve->fixed[i] && i >= first_free ? HELD_MASS : 1;
        load += reach[i] - reach[first_free - 1];
        if (i < first_free || lengths[i] < shortest)
            continue;
        point[STYLE_PER_LENGTH].lane[lane] = 1 / lengths[i];
        point[STYLE_LEVERAGE].lane[lane] = load / lengths[i] * MAX(STIFFENED_BELOW / whole, 1);
        point[STYLE_ALONG].lane[lane] =
            (reach[i] - reach[first_free]) / MAX(whole - reach[first_free], SHORTEST);
    }
}

static void order_strands(Arena *arena, Hair *hair, const StrandSource *reading)
{
    StrandKey *keys = ARENA_NEW(arena, StrandKey, hair->strand_count);
    for (int i = 0; i < hair->strand_count; i++) {
        StrandCurve curve = read_curve(reading, i);
        Vec3 root = curve.at[0], tip = curve.at[curve.count - 1];
        keys[i] = (StrandKey){{root.x, root.y, root.z, tip.x, tip.y, tip.z}, .index = i};
        hair->points = MAX(hair->points, curve.count);
    }
    hair_order_keys(keys, hair->strand_count);
    hair->keys = keys;
}

static void choose_guides(const Hair *hair, int rank, HairStrand *strand)
{
    float total = 0;
    hair_find_nearest(hair, rank, rank / LANES * LANES, strand->guides);
    for (int i = 0; i < HAIR_GUIDES; i++) {
        float square = hair_key_distance(&hair->keys[rank], &hair->keys[strand->guides[i]]);
        total += strand->weights[i] = 1 / (square + 1e-10f);
    }
    for (int i = 0; i < HAIR_GUIDES; i++)
        strand->weights[i] /= total;
}

static Row *write_strands(Arena *arena, Hair *hair, const StrandSource *reading)
{
    HairStrand *strands = ARENA_NEW(arena, HairStrand, hair->strand_count);
    int *rank_of_source = ARENA_NEW(arena, int, hair->strand_count);
    Row *style = ARENA_NEW(arena, Row, style_row(hair, hair->block_count * LANES, 0));
    for (int rank = 0; rank < hair->block_count * LANES; rank++) {
        StrandCurve curve = {.count = 1};
        if (rank < hair->strand_count) {
            int source = hair->keys[rank].index;
            curve = read_curve(reading, source);
            strands[rank] = (HairStrand){.source = source, .points = curve.count};
            rank_of_source[source] = rank;
            choose_guides(hair, rank, &strands[rank]);
        }
        write_style(hair, style + style_row(hair, rank, 0), rank, &curve);
    }
    hair->strands = strands;
    hair->rank_of_source = rank_of_source;
    hair->style = style;
    return style;
}

/* A head is never quite its collider, so a point may stay as deep in one as it was authored. */
static void measure_clearances(const Hair *hair, Row *style, const HairInputs *rest, Arena *scratch)
{
    HairStep step = {hair, .motion = ARENA_TAKE(scratch, Row, hair_state_rows(hair)),
                     .settings = {.points = hair->points, .obstacle_count = hair->collider_count}};
    Row *positions = ARENA_TAKE(scratch, Row, 3 * hair->points * hair->block_count);
    hair_lay_in_style(hair, step.motion, 0, hair->block_count);
    SIMD_PICK(SIMD_SCALAR, hair_kernels)->trace(&step, (Ramp){1, 0}, hair->block_count, positions);
    for (int i = 0; i < hair->collider_count; i++) {
        StrandObstacle obstacle = hair_obstacle(hair, i, rest);
        /* Where the world's will be is not known, so none is made room for. */
        if (rest->physics->colliders[hair->colliders[i]].at.frame == FRAME_WORLD)
            obstacle = (StrandObstacle){OBSTACLE_SPHERE, 1, .radius = -FARTHEST};
        for (int block = 0; block < hair->block_count; block++)
            SIMD_PICK(SIMD_SCALAR, hair_kernels)
                ->measure(&obstacle, positions + 3 * hair->points * block, hair->points,
                          style + style_row(hair, block * LANES, 0) +
                              STYLE_BLOCK_ROWS(hair->points, i));
    }
}

/* The last collider wins, so those on the hair's own joint go last. */
static void order_colliders(const Physics *physics, Hair *hair)
{
    for (int i = 0, others = 0; i < hair->collider_count; i++) {
        int collider = hair->colliders[i];
        hair->needs_passes |= i > 0 || physics->colliders[collider].inside;
        if (physics->colliders[collider].at.frame != hair->frame) {
            hair->colliders[i] = hair->colliders[others];
            hair->colliders[others++] = collider;
        }
    }
}

static float measure_reach(const Hair *hair, const Row *style)
{
    float most = 0;
    for (int strand = 0; strand < hair->strand_count; strand++) {
        const Row *root = style + style_row(hair, strand, 0);
        float reach = glms_vec3_norm(lane_vec3(root + ROOT_POSITION, strand)) +
                      root[ROOT_REACH].lane[strand % LANES];
        most = MAX(most, reach);
    }
    return most;
}

void hair_prepare(Arena *arena, Physics *physics, Hair *hair, const HairSource *source,
                  const double *cells)
{
    Arena scratch = {0};
    const Skeleton *skeleton = physics->skeleton;
    Transform *joints = ARENA_NEW(&scratch, Transform, skeleton->joint_count);
    pose_to_model(SIMD_PICK(SIMD_SCALAR, pose_kernels), skeleton, NULL, skeleton->rest,
                  physics->scale, joints, &scratch);
    int *starts = ARENA_TAKE(&scratch, int, source->count + 1);
    for (int i = 0; i < source->count; i++) {
        if (source->points[i].flags & STRAND_ROOT)
            starts[hair->strand_count++] = i;
    }
    starts[hair->strand_count] = source->count;
    hair->block_count = (hair->strand_count + LANES - 1) / LANES;

    StrandSource reading = {source, placement_of(hair_frame(physics, hair->frame, joints)), starts};
    order_colliders(physics, hair);
    order_strands(arena, hair, &reading);
    Row *style = write_strands(arena, hair, &reading);
    hair->reach = measure_reach(hair, style);
    HairInputs rest = {
        physics, {.cells = cells, .placement.rotation = QUAT_IDENTITY}, .joints = joints};
    measure_clearances(hair, style, &rest, &scratch);
    hair->style_hash =
        hash_bytes(0, style, sizeof(Row) * (size_t)style_row(hair, hair->block_count * LANES, 0));
    physics->hair_points += (int64_t)hair->block_count * LANES * hair->points;
    hair->first_row = physics->state_rows;
    physics->state_rows += hair_state_rows(hair);
    arena_free(&scratch);
}
