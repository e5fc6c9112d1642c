#include "wire/recipe_encoder_poses.h"

#include <assert.h>

/* Levels above a record's. Errors add up along a limb, and a velocity is multiplied by ticks. */
enum { POSE_SHIFT = 3, VELOCITY_SHIFT = 2, ORIGIN_SHIFT = 4, ALONE_SHIFT = 1 };

/* Below this many steps, a difference from an origin is not worth its bits. */
static const double DERIVED_DEAD_ZONE = 1;

static bool is_same_stretch(const Clip *clip, float a, float b, double unit)
{
    return fabsf(a - b) <= 2 * unit &&
           (!clip->has_steps || clip_locate(clip, a).frame == clip_locate(clip, b).frame);
}

int64_t clip_time_count(const RecipeLayout *layout, const Clip *clip, float time, double loops,
                        int level)
{
    double tick_rate = layout->character->graph.tick_rate;
    double unit = MAX(count_value(1, level + TIME_SHIFT) / tick_rate, 1e-6 * clip->duration);
    int64_t nearest = value_count((time + loops * clip->duration) * tick_rate, level + TIME_SHIFT);
    for (uint64_t i = 0; i < 3; i++) {
        int64_t count = nearest + wide_unzigzag(i);
        if (is_same_stretch(clip, time, record_clip_time(layout, clip, count, level), unit))
            return count;
    }
    return nearest;
}

static CodedPose *find_pose(const CodedOps *ops, int32_t key)
{
    for (int i = 0; i < ops->count; i++) {
        CodedPose *pose = ops->items[i].pose;
        if (pose && pose->key == key && pose->depth < MAX_POSE_DEPTH)
            return pose;
    }
    return NULL;
}

/* An offset or a correction that clients lack is left out, for the elements to make up. */
static bool code_side(const PoseCoder *coder, MovingRecipe side, CodedOrigin *origin, CodedOps *out)
{
    const Character *character = coder->layout->character;
    int level = origin->level;
    for (int i = 0; i < side.count; i++) {
        const Op *op = &side.now[i], *earlier = &side.earlier[i];
        CodedOp coded = {op->kind, op->layer, .index = op_names_slot(op) ? 0 : op->index};
        coded.pose = op_names_slot(op) ? find_pose(coder->before, op->index) : NULL;
        if (op->kind == OP_STORED && !coded.pose)
            return false;
        if (op_names_slot(op) && !coded.pose)
            continue;
        coded.weight.count = weight_count(op->weight, level + WEIGHT_SHIFT);
        coded.weight.velocity = value_count(op->weight - earlier->weight, level + WEIGHT_SHIFT);
        if (op->kind == OP_SAMPLE) {
            coded.time.count = clip_time_count(coder->layout, character->library.clips[op->index],
                                               op->time, 0, level);
            coded.time.velocity =
                value_count(((double)op->time - earlier->time) * character->graph.tick_rate,
                            level + TIME_SHIFT);
        }
        if (coded.pose) {
            coded.pose->references++;
            origin->depth = MAX(origin->depth, coded.pose->depth + 1);
        }
        LIST_PUSH(*out, coded);
    }
    return true;
}

static CodedOrigin *code_origin(const PoseCoder *coder, const OffsetOrigin *found)
{
    CodedOrigin *origin = memory_new(sizeof *origin);
    *origin = (CodedOrigin){.references = 1, .level = coder->level + ORIGIN_SHIFT};
    for (int side = 0; side < ORIGIN_SIDES; side++) {
        if (!code_side(coder, found->sides[side], origin, &origin->sides[side])) {
            coded_origin_release(origin);
            return NULL;
        }
    }
    return origin;
}

/* `base` may be NULL, for zero. Returns roughly the bits that the elements take. */
static int64_t add_elements(CodedPose *pose, const Row *rows, const Row *base, int row_count)
{
    const float *wanted = (const float *)rows, *had = (const float *)base;
    double least = count_value(1, pose->level) * (pose->origin ? DERIVED_DEAD_ZONE : 0.5);
    int64_t bits = 0;
    for (int i = 0; i < LANES * row_count; i++) {
        double missing = had ? (double)wanted[i] - had[i] : wanted[i];
        if (!(fabs(missing) >= least))
            continue;
        PoseElement element = {(uint32_t)i, value_count(missing, pose->level)};
        LIST_PUSH(pose->elements, element);
        bits += 3 + wide_bit_length(wide_zigzag(element.count));
    }
    return bits;
}

static CodedPose *new_pose(PoseBase base, int level, int32_t key)
{
    CodedPose *pose = memory_new(sizeof *pose);
    *pose = (CodedPose){.references = 1, .level = level, .base = base, .key = key};
    return pose;
}

/* NULL if that would take `most` bits or more. */
static CodedPose *derive_pose(PoseCoder *coder, const OffsetOrigin *found, const Row *rows,
                              int level, int64_t most)
{
    enum { BITS_PER_OP = 32 };
    bool is_shared = found->is_velocity && coder->last;
    CodedOrigin *origin = is_shared ? coder->last : code_origin(coder, found);
    if (!origin)
        return NULL;
    CodedPose *pose = new_pose(found->is_velocity ? BASE_VELOCITY : BASE_OFFSET, level, found->key);
    origin->references += is_shared;
    pose->origin = origin;
    pose->depth = origin->depth;
    int64_t ops = origin->sides[ORIGIN_OLD].count + origin->sides[ORIGIN_NEW].count;
    const Row *base = coded_pose_base(pose, coder->layout, coder->scratch);
    if (base && add_elements(pose, rows, base, coder->layout->character->skeleton->row_count) <
                    most - (is_shared ? 0 : BITS_PER_OP * ops))
        return pose;
    coded_pose_release(pose);
    return NULL;
}

CodedPose *pose_coder_code(PoseCoder *coder, OpKind kind, const Row *rows, int32_t key)
{
    const Skeleton *skeleton = coder->layout->character->skeleton;
    const OffsetOrigin *found = kind == OP_OFFSET ? offset_origins_find(coder->origins, key) : NULL;
    int level = coder->level + POSE_SHIFT + (found && found->is_velocity ? VELOCITY_SHIFT : 0);
    CodedPose *plain = new_pose(kind == OP_STORED ? BASE_REST : BASE_ZERO, level, key);
    int64_t bits =
        add_elements(plain, rows, kind == OP_STORED ? skeleton->rest : NULL, skeleton->row_count);
    CodedPose *derived = found ? derive_pose(coder, found, rows, level, bits) : NULL;
    coder->last = derived && !found->is_velocity ? derived->origin : NULL;
    if (derived)
        coded_pose_release(plain);
    return derived ? derived : plain;
}

bool coded_pose_suits(const CodedPose *pose, int level)
{
    int shift = POSE_SHIFT + (pose->base == BASE_VELOCITY ? VELOCITY_SHIFT : 0);
    return pose->level - shift + 2 >= level;
}

CodedPose *coded_pose_alone(const CodedPose *pose)
{
    assert(pose->rows);
    CodedPose *alone = new_pose(BASE_ZERO, pose->level + ALONE_SHIFT, pose->key);
    add_elements(alone, pose->rows, NULL, pose->row_count);
    return alone;
}
