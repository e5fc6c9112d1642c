#include "pose/recipe.h"

#include "pose/model_space.h"

typedef struct {
    const Evaluator *evaluator;
    const Skeleton *skeleton;
    const bool *wanted;
    Arena *scratch;
    BlendTerm *bottom, *top; /* of the stack; the top is one past its last term */
    Row *result;             /* NULL while it is the rest pose */
} Machine;

static const bool *groups_of(const Machine *machine, const Op *op)
{
    const bool *masked =
        op->layer == NO_LAYER ? NULL : machine->evaluator->library->layers[op->layer].groups;
    if (!masked || !machine->wanted)
        return masked ? masked : machine->wanted;
    bool *both = ARENA_TAKE(machine->scratch, bool, machine->skeleton->group_count + 1);
    for (int group = 0; group <= machine->skeleton->group_count; group++)
        both[group] = masked[group] && machine->wanted[group];
    return both;
}

/* The results of OP_BLEND are the machine's own, so it may change them. */
static Row *top_pose(const Machine *machine)
{
    return (Row *)machine->top[-1].pose;
}

static void blend(Machine *machine, const Op *op)
{
    BlendTerm *terms = machine->top - op->index;
    float total = 0;
    for (int i = 0; i < op->index; i++)
        total += terms[i].weight;
    for (int i = 0; i < op->index; i++)
        terms[i].weight /= total;
    Row *pose = arena_take(machine->scratch, pose_size(machine->skeleton));
    machine->evaluator->kernels->blend(machine->skeleton, groups_of(machine, op), terms, op->index,
                                       pose);
    *terms = (BlendTerm){.pose = pose, .weight = op->weight};
    machine->top = terms + 1;
}

static Row *result_pose(Machine *machine)
{
    if (!machine->result)
        machine->result = pose_copy(machine->scratch, machine->skeleton, machine->skeleton->rest);
    return machine->result;
}

static Row *latest_pose(Machine *machine)
{
    return machine->top > machine->bottom ? top_pose(machine) : result_pose(machine);
}

static void replace_rotations(Machine *machine, const Op *op)
{
    const Row *rotations = pool_pose(machine->evaluator->pool, op->index);
    Row *pose = latest_pose(machine);
    FOR_EACH_JOINT (joint, machine->skeleton, machine->wanted) {
        Quat rotation = pose_rotation(rotations, joint);
        if (!quat_is_zero(rotation))
            pose_set_rotation(pose, joint, rotation);
    }
}

static void lay_over(Machine *machine, const Op *op)
{
    const PoseLayer *layer = &machine->evaluator->library->layers[op->layer];
    Row *pose = top_pose(machine);
    machine->top--;
    if (!layer->additive && !layer->mask && op->weight == 1) {
        machine->result = pose;
        return;
    }
    const Skeleton *skeleton = machine->skeleton;
    const PoseKernels *kernels = machine->evaluator->kernels;
    const bool *groups = groups_of(machine, op);
    Row *below = result_pose(machine);
    const Quat *turned = layer->model_space ? model_space_blend(skeleton, groups, below, pose,
                                                                layer, op->weight, machine->scratch)
                                            : NULL;
    (layer->additive ? kernels->add : kernels->override)(skeleton, groups, below, pose, layer->mask,
                                                         op->weight);
    if (!turned)
        return;
    FOR_EACH_JOINT (joint, skeleton, groups)
        pose_set_rotation(below, joint, turned[joint]);
}

static void push_pose(Machine *machine, const Row *pose, float weight)
{
    *machine->top++ = (BlendTerm){.pose = pose, .weight = weight};
}

static void run_op(Machine *machine, const Op *op)
{
    const Evaluator *evaluator = machine->evaluator;
    const Skeleton *skeleton = machine->skeleton;
    switch ((OpKind)op->kind) {
    case OP_SAMPLE:
        *machine->top++ =
            (BlendTerm){evaluator->library->clips[op->index], NULL, op->time, op->weight};
        break;
    case OP_STORED:
        push_pose(machine, pool_pose(evaluator->pool, op->index), op->weight);
        break;
    case OP_BELOW:
        push_pose(machine, machine->result ? machine->result : skeleton->rest, op->weight);
        break;
    case OP_IDENTITY:
        push_pose(machine, skeleton->identity, op->weight);
        break;
    case OP_BLEND:
        blend(machine, op);
        break;
    case OP_ADD:
        machine->top--;
        evaluator->kernels->add(skeleton, groups_of(machine, op), top_pose(machine),
                                machine->top->pose, NULL, op->weight);
        break;
    case OP_OFFSET:
        evaluator->kernels->offset(skeleton, groups_of(machine, op), top_pose(machine),
                                   pool_pose(evaluator->pool, op->index), op->weight);
        break;
    case OP_LAYER:
        lay_over(machine, op);
        break;
    case OP_ROTATIONS:
        replace_rotations(machine, op);
        break;
    }
}

__attribute__((noinline)) static Row *run_ops(const Evaluator *evaluator, Recipe recipe,
                                              const bool *groups, Arena *scratch)
{
    const Skeleton *skeleton = evaluator->library->skeleton;
    BlendTerm *stack = ARENA_TAKE(scratch, BlendTerm, recipe.count);
    Machine machine = {evaluator, skeleton, groups, scratch, stack, stack, NULL};
    for (int i = 0; i < recipe.count; i++)
        run_op(&machine, &recipe.ops[i]);
    return latest_pose(&machine);
}

/* Whether the ops from `op` on only blend what came before, and make that the whole pose. */
static bool ends_plainly(const PoseLibrary *library, const Op *op, const Op *end)
{
    if (end - op != 2 || op[0].kind != OP_BLEND || op[1].kind != OP_LAYER || op[1].weight != 1)
        return false;
    const PoseLayer *layer = &library->layers[op[1].layer];
    return !layer->additive && !layer->mask;
}

/* The commonest recipe, one layer of blended clips, needs no stack. */
Row *recipe_evaluate(const Evaluator *evaluator, Recipe recipe, const bool *groups, Arena *scratch)
{
    enum { MAX_TERMS = 12 };
    const PoseLibrary *library = evaluator->library;
    int count = 0;
    float total = 0;
    for (; count < recipe.count && recipe.ops[count].kind == OP_SAMPLE; count++)
        total += recipe.ops[count].weight;
    if (!count || count > MAX_TERMS ||
        !ends_plainly(library, recipe.ops + count, recipe.ops + recipe.count))
        return run_ops(evaluator, recipe, groups, scratch);
    BlendTerm terms[MAX_TERMS];
    for (int i = 0; i < count; i++) {
        const Op *op = &recipe.ops[i];
        terms[i] = (BlendTerm){library->clips[op->index], NULL, op->time, op->weight / total};
    }
    Row *pose = arena_take(scratch, pose_size(library->skeleton));
    evaluator->kernels->blend(library->skeleton, groups, terms, count, pose);
    return pose;
}

PoseLayer pose_layer_build(Arena *arena, const Skeleton *skeleton, const float *weights,
                           bool additive, bool model_space)
{
    if (!weights)
        return (PoseLayer){additive, model_space, NULL, NULL};
    Row *mask = ARENA_NEW(arena, Row, skeleton->group_count + skeleton->scalar_rows);
    bool *groups = ARENA_NEW(arena, bool, skeleton->group_count + 1);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        mask[joint / LANES].lane[joint % LANES] = weights[joint];
        if (weights[joint] == 0 || groups[joint / LANES])
            continue;
        groups[joint / LANES] = true;
        if (model_space)
            skeleton_want_joint(skeleton, groups, joint);
    }
    for (int scalar = 0; scalar < skeleton->morphs.count + skeleton->curves.count; scalar++) {
        float weight = weights[skeleton->joint_count + scalar];
        mask[skeleton->group_count + scalar / LANES].lane[scalar % LANES] = weight;
        groups[skeleton->group_count] |= weight > 0;
    }
    return (PoseLayer){additive, model_space, mask, groups};
}
