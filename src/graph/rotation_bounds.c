#include "graph/rotation_bounds.h"

#include "base/memory.h"
#include "graph/node.h"
#include "math/exact.h"

/* The rotations within `radius` radians of `centre`. A negative radius is the empty set. */
typedef struct {
    Quat centre;
    double radius;
} Cone;

static const Cone EMPTY = {.radius = -1};

/* Rotations in such a cone are less than 180 degrees apart, and so are their blends. */
static bool is_narrow(Cone cone)
{
    return cone.radius < PI / 2 - 0.01;
}

static Cone enclose(Cone a, Cone b)
{
    if (a.radius < 0 || b.radius < 0)
        return a.radius < 0 ? b : a;
    double apart = quat_angle_between(a.centre, b.centre);
    if (apart + MIN(a.radius, b.radius) <= MAX(a.radius, b.radius))
        return a.radius < b.radius ? b : a;
    double radius = (apart + a.radius + b.radius) / 2;
    return (Cone){quat_slerp(a.centre, b.centre, (radius - a.radius) / apart), radius};
}

/* One for each joint. */
static const Cone *bound_clip(const Clip *clip, const Skeleton *skeleton, Arena *scratch)
{
    /* Growing by more than a frame needs spares most of the next frames the trigonometry. */
    const double slack = 0.03;
    Cone *cones = ARENA_TAKE(scratch, Cone, skeleton->joint_count);
    float *min_dots = ARENA_TAKE(scratch, float, skeleton->joint_count);
    Row *pose = arena_take(scratch, pose_size(skeleton));
    for (int frame = 0; frame < clip->frame_count; frame++) {
        clip_unpack_frame(clip, skeleton, frame, pose);
        for (int joint = 0; joint < skeleton->joint_count; joint++) {
            Quat rotation = quat_normalize(pose_rotation(pose, joint));
            if (frame && fabsf(quat_dot(rotation, cones[joint].centre)) >= min_dots[joint])
                continue;
            cones[joint] = enclose(frame ? cones[joint] : EMPTY, (Cone){rotation, slack});
            min_dots[joint] = (float)exact_cos(cones[joint].radius / 2);
        }
    }
    return cones;
}

typedef struct {
    const PoseLibrary *library;
    const Cone **clips; /* filled as they are needed */
    Arena *scratch;
} ClipBounds;

static Cone bound_leaf(const ClipBounds *bounds, const ClipNode *leaf, int joint)
{
    if (!bounds->clips[leaf->clip])
        bounds->clips[leaf->clip] = bound_clip(bounds->library->clips[leaf->clip],
                                               bounds->library->skeleton, bounds->scratch);
    return bounds->clips[leaf->clip][joint];
}

/* Sets `*wide` if the node, or one below it, can flip. */
static Cone bound_node(const ClipBounds *bounds, const Tree *tree, int index, int joint, bool *wide)
{
    const Node *node = &tree->nodes[index];
    if (node->kind->mix == MIX_CLIP)
        return bound_leaf(bounds, &tree->leaves[node->leaf], joint);
    Cone cone = bound_node(bounds, tree, index + 1, joint, wide);
    for (int child = tree->nodes[index + 1].end; child < node->end;
         child = tree->nodes[child].end) {
        Cone next = bound_node(bounds, tree, child, joint, wide);
        if (node->kind->mix == MIX_ADDITIVE) {
            double added = quat_angle_between(next.centre, QUAT_IDENTITY) + next.radius;
            *wide |= !is_narrow((Cone){.radius = added / 2});
            const Value *amount = &node->inputs[0];
            cone.radius += added * (amount->cell < 0 ? fabs(amount->constant) : MAX_ADDED);
        } else {
            cone = enclose(cone, next);
            *wide |= !is_narrow(cone);
        }
    }
    return cone;
}

static void add_joint(Arena *arena, const bool **set, int joint, int joint_count)
{
    if (!*set)
        *set = ARENA_NEW(arena, bool, joint_count);
    ((bool *)*set)[joint] = true;
}

/* `common` has a narrow cone for each joint, which grows to take in each state that fits. */
static void bound_state(Arena *arena, const ClipBounds *bounds, const Tree *tree, Cone *common,
                        StateDependencies *dependencies)
{
    int count = bounds->library->skeleton->joint_count;
    for (int joint = 0; joint < count && tree->node_count; joint++) {
        bool wide = false;
        Cone grown = enclose(common[joint], bound_node(bounds, tree, 0, joint, &wide));
        if (wide)
            add_joint(arena, &dependencies->wide, joint, count);
        if (is_narrow(grown))
            common[joint] = grown;
        else
            add_joint(arena, &dependencies->outlying, joint, count);
    }
}

static Cone *bound_pose(const Skeleton *skeleton, const Row *pose, Arena *scratch)
{
    Cone *cones = ARENA_NEW(scratch, Cone, skeleton->joint_count);
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        cones[joint].centre = pose_rotation(pose, joint);
    return cones;
}

static bool has_soft_mask(const PoseLayer *layer, const Skeleton *skeleton)
{
    bool soft = false;
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        soft |= pose_layer_mask(layer, joint) > 0 && pose_layer_mask(layer, joint) < 1;
    return soft;
}

void rotation_bounds_prepare(Arena *arena, const Graph *graph, Layer *layers,
                             const PoseLibrary *library, int clip_count)
{
    Arena scratch = {0};
    const Skeleton *skeleton = library->skeleton;
    ClipBounds bounds = {library, ARENA_NEW(&scratch, const Cone *, clip_count), &scratch};
    Cone *poses = bound_pose(skeleton, skeleton->rest, &scratch);
    Cone *additive_poses = bound_pose(skeleton, skeleton->identity, &scratch);
    for (int index = 0; index < graph->layer_names.count; index++) {
        Layer *layer = &layers[index];
        layer->has_soft_mask = has_soft_mask(&library->layers[index], skeleton);
        layer->can_flip_alone =
            layer->has_soft_mask || layer->weight.cell >= 0 || layer->weight.constant < 1;
        for (int state = 0; state < layer->paths.count; state++) {
            bound_state(arena, &bounds, &layer->states[state].tree,
                        layer->additive ? additive_poses : poses,
                        (StateDependencies *)&layer->dependencies[state]);
            layer->can_flip_alone |= layer->dependencies[state].wide != NULL;
        }
    }
    arena_free(&scratch);
}
