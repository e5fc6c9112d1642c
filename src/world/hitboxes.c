#include "world/hitboxes.h"

#include "graph/events.h"
#include "pose/batch.h"
#include "world/weapons.h"

/* Columns 0 to 2 are the axes, and 3 the origin. */
static Point matrix_column(const Stance *stance, int frame, int column)
{
    if (frame < 0)
        return (Point){column == 0, column == 1, column == 2};
    const Row *rows = stance->model + frame * MATRIX_ROWS + column * 3;
    return (Point){rows[0].lane[stance->lane], rows[1].lane[stance->lane],
                   rows[2].lane[stance->lane]};
}

static void note_cells(const Value *values, int count, int *cells, int *cell_count)
{
    for (int i = 0; i < count; i++) {
        if (values[i].cell >= 0)
            cells[(*cell_count)++] = values[i].cell;
    }
}

enum { SHAPE_VALUES = 10 };

static void note_shape(Hitboxes *hitboxes, const Collider *shape, const Skeleton *skeleton,
                       bool *groups)
{
    if (shape->at.frame >= 0)
        skeleton_want_joint(skeleton, groups, shape->at.frame);
    if (shape->to.frame >= 0)
        skeleton_want_joint(skeleton, groups, shape->to.frame);
    int *cells = (int *)hitboxes->live_cells, *count = &hitboxes->live_cell_count;
    note_cells(shape->at.offset, 3, cells, count);
    note_cells(shape->to.offset, 3, cells, count);
    note_cells(shape->size, 3, cells, count);
    note_cells(&shape->radius, 1, cells, count);
}

static bool can_be_off(const Hitbox *hitbox)
{
    return hitbox->enabled.cell >= 0 || hitbox->enabled.constant == 0 || hitbox->states.count ||
           hitbox->during.count || hitbox->except.count;
}

static const float *measure_rest(Arena *arena, const Skeleton *skeleton, float scale)
{
    float *scales = ARENA_NEW(arena, float, skeleton->joint_count);
    ArenaMark mark = arena_mark(arena);
    const Row *poses[LANES];
    for (int lane = 0; lane < LANES; lane++)
        poses[lane] = skeleton->rest;
    PoseBatch batch = batch_new(arena, skeleton);
    pose_kernels_scalar.to_model(skeleton, NULL, poses, scale, batch);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        float length =
            (float)point_length(matrix_column(&(Stance){.model = batch.model}, joint, 0));
        scales[joint] = length > 0 ? length : scale;
    }
    arena_rewind(arena, mark);
    return scales;
}

void hitboxes_prepare(Arena *arena, Hitboxes *hitboxes, const Skeleton *skeleton, float scale)
{
    if (!hitboxes->names.count && !hitboxes->weapon_names.count)
        return;
    hitboxes->rest_scales = measure_rest(arena, skeleton, scale);
    bool *groups = ARENA_NEW(arena, bool, skeleton->group_count + 1);
    bool *weapon_groups = ARENA_NEW(arena, bool, skeleton->group_count + 1);
    hitboxes->groups = groups;
    hitboxes->weapon_groups = weapon_groups;
    hitboxes->live_cells = ARENA_NEW(
        arena, int, (hitboxes->names.count + hitboxes->weapon_names.count) * SHAPE_VALUES);
    for (int i = 0; i < hitboxes->names.count; i++) {
        Hitbox *hitbox = (Hitbox *)&hitboxes->items[i];
        hitbox->switch_index = can_be_off(hitbox) ? hitboxes->switch_count++ : -1;
        int live_before = hitboxes->live_cell_count;
        note_shape(hitboxes, &hitbox->shape, skeleton, groups);
        hitbox->overhang = hitboxes->live_cell_count > live_before
                               ? INFINITY
                               : (float)shape_overhang(&hitbox->shape, NULL);
    }
    for (int i = 0; i < hitboxes->weapon_names.count; i++) {
        Weapon *weapon = (Weapon *)&hitboxes->weapons[i];
        weapon->offset = hitboxes->swings_size;
        hitboxes->swings_size += swing_size(weapon);
        note_shape(hitboxes, &weapon->shape, skeleton, weapon_groups);
    }
}

bool cues_hold(Cues cues, const Graph *graph, const GraphState *state)
{
    for (int i = 0; i < cues.count; i++) {
        const Cue *cue = &cues.items[i];
        const Layer *layer = &graph->layers[cue->layer];
        const LayerState *live = layer_state(state, layer);
        if (live->source_count && layer_current(layer, live)->state == cue->state &&
            (cue->slot < 0 || layer_marks(layer, live)[cue->slot] & MARK_OPEN))
            return true;
    }
    return false;
}

bool hitbox_is_on(const Hitbox *hitbox, const Graph *graph, const GraphState *state)
{
    return value_get(&hitbox->enabled, state->cells) != 0 &&
           (!hitbox->states.count || cues_hold(hitbox->states, graph, state)) &&
           (!hitbox->during.count || cues_hold(hitbox->during, graph, state)) &&
           !cues_hold(hitbox->except, graph, state);
}

bool hitbox_has_tag(const Hitbox *hitbox, const Names *tags)
{
    for (int i = 0; i < hitbox->tags.count && tags->count; i++) {
        if (names_find(tags, hitbox->tags.items[i]) >= 0)
            return true;
    }
    return !tags->count;
}

static double number_of(const Value *value, const double *cells)
{
    return cells || value->cell < 0 ? value_get(value, cells) : 0;
}

static Point vector_of(const Value values[3], const double *cells)
{
    return (Point){number_of(&values[0], cells), number_of(&values[1], cells),
                   number_of(&values[2], cells)};
}

static Point unit(Point direction)
{
    double length = point_length(direction);
    return point_scale(direction, length > 0 ? 1 / length : 0);
}

/* How much larger than at rest the joint is. */
static double growth_of(const Stance *stance, int frame)
{
    if (frame < 0)
        return 1;
    return point_length(matrix_column(stance, frame, 0)) / stance->hitboxes->rest_scales[frame];
}

static Basis frame_basis(const Stance *stance, int frame)
{
    Basis basis = {.origin = matrix_column(stance, frame, 3)};
    double growth = growth_of(stance, frame);
    for (int axis = 0; axis < 3; axis++)
        basis.axes[axis] = point_scale(unit(matrix_column(stance, frame, axis)), growth);
    return basis;
}

static Point anchor_point(const Stance *stance, const Anchor *anchor)
{
    Point offset = vector_of(anchor->offset, stance->cells);
    if (point_dot(offset, offset) == 0)
        return matrix_column(stance, anchor->frame, 3);
    Basis basis = frame_basis(stance, anchor->frame);
    return basis_point(&basis, offset);
}

Convex stance_shape(const Stance *stance, const Collider *shape)
{
    Point centre = anchor_point(stance, &shape->at);
    double radius =
        MAX(number_of(&shape->radius, stance->cells), 0) * growth_of(stance, shape->at.frame);
    if (shape->shape == SHAPE_SPHERE)
        return (Convex){centre, .radius = radius};
    if (shape->shape == SHAPE_CAPSULE)
        return convex_capsule(centre, anchor_point(stance, &shape->to), radius);
    Basis basis = frame_basis(stance, shape->at.frame);
    Convex placed = {.centre = centre};
    if (shape->shape == SHAPE_PLANE) {
        placed.is_half_space = true;
        placed.axes[0] = unit(basis_direction(&basis, point_of(shape->axes[0])));
    }
    for (; shape->shape == SHAPE_BOX && placed.axis_count < 3; placed.axis_count++) {
        int axis = placed.axis_count;
        placed.axes[axis] = point_scale(basis_direction(&basis, point_of(shape->axes[axis])),
                                        MAX(number_of(&shape->size[axis], stance->cells), 0) / 2);
    }
    return placed;
}

/* Under uneven scale a joint's axes are not square, so parts along them are simply added. */
static double sum_of_parts(Point v)
{
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}

double shape_overhang(const Collider *shape, const double *cells)
{
    if (shape->shape == SHAPE_PLANE)
        return INFINITY;
    double offset = sum_of_parts(vector_of(shape->at.offset, cells));
    if (shape->shape == SHAPE_CAPSULE)
        offset = fmax(offset, sum_of_parts(vector_of(shape->to.offset, cells)));
    for (int axis = 0; shape->shape == SHAPE_BOX && axis < 3; axis++)
        offset += sum_of_parts(point_of(shape->axes[axis])) *
                  fabs(number_of(&shape->size[axis], cells)) / 2;
    return offset + fabs(number_of(&shape->radius, cells));
}

Convex stance_bound(const Stance *stance, const Collider *shape)
{
    Point from = matrix_column(stance, shape->at.frame, 3);
    Point to = matrix_column(stance, shape->to.frame, 3);
    double growth = fmax(growth_of(stance, shape->at.frame), growth_of(stance, shape->to.frame));
    double overhang = shape_overhang(shape, stance->cells) * growth;
    return (Convex){point_lerp(from, to, 0.5),
                    .radius = point_length(point_sub(to, from)) / 2 + overhang};
}
