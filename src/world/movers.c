#include "world/movers.h"

#include "base/datum.h"
#include "math/exact.h"
#include "world/actor_block.h"
#include "world/mover_grid.h"
#include "world/mover_motion.h"
#include "world/prefetch.h"

/* In metres a second: of a fall, of what a user may ask, and of parting two that overlap. */
static const double MAX_FALL_SPEED = 60, MAX_SPEED = 1e6, PARTING_SPEED = 3;

/* Metres of a step that rounding alone does not take. */
static const double MIN_STOPPED = 1e-6;

static inline double input(const Actor *actor, MoverInput which)
{
    return value_get(&actor->character->mover->inputs[which], actor->run.state->cells);
}

static DVec3 vector_of(const double numbers[3])
{
    return (DVec3){numbers[0], numbers[1], numbers[2]};
}

static inline void output(Actor *actor, MoverOutput which, DVec3 numbers)
{
    int param = actor->character->mover->outputs[which];
    if (param >= 0)
        param_write(&actor->run.graph->params[param], actor->run.state->cells,
                    &(ParamValue){.numbers = {numbers.x, numbers.y, numbers.z}}, false);
}

static void output_grounded(Actor *actor)
{
    output(actor, MOVER_GROUNDED, (DVec3){.x = actor->mover->footing != FOOTING_NONE});
}

bool actor_uses_mover(const Actor *actor)
{
    return actor->character->mover && !actor->rig->attachment.parent &&
           input(actor, MOVER_ENABLED) >= 0.5;
}

bool actor_is_aloft(const Actor *actor)
{
    return actor_uses_mover(actor) &&
           (!actor->mover->footing || actor->mover->flags & TRAVEL_CLIMBED);
}

void actor_travel(Actor *actor, const double step[3], unsigned flags)
{
    if (!actor_uses_mover(actor)) {
        actor_displace(actor, &actor->placement.position, step);
        return;
    }
    actor->mover->travel = point_add_scaled(actor->mover->travel, vector_of(step), 1);
    actor->mover->flags |= flags;
}

static void report_landing(Actor *actor, double speed)
{
    const Mover *mover = actor->character->mover;
    int param = mover->outputs[MOVER_LANDED];
    bool takes_speed = param >= 0 && actor->run.graph->params[param].kind == PARAM_FLOAT;
    output(actor, MOVER_LANDED, (DVec3){.x = takes_speed ? speed : 1});
    Buffer *data = &actor->world->scratch_datum;
    data->size = 0;
    datum_add(data, (DatumItem){.kind = DATUM_MAP});
    datum_add_text(data, "speed");
    datum_add(data, (DatumItem){DATUM_NUMBER, .number = speed});
    datum_add(data, (DatumItem){.kind = DATUM_END});
    world_raise(actor->world, actor, EVENT_PLAIN, "mover.land", buffer_bytes(data));
}

/* At the end of the step in which it has left, since the platform has carried it for that tick. One
 * that has come faster than a fall has been put there. */
static void leave_platform(Motion *motion, double seconds)
{
    MoverState *state = motion->state;
    if (point_length(state->carried) * motion->actor->world->definition->tick_rate <=
        MAX_FALL_SPEED)
        state->momentum = point_add_scaled(state->momentum, state->carried, 1 / seconds);
    motion->capsule.footing.level = -1;
}

/* A move, with all that follows from leaving or meeting the ground. */
static void move(Motion *motion, DVec3 step)
{
    MoverState *state = motion->state;
    Capsule *capsule = &motion->capsule;
    bool stood = capsule->footing.kind != FOOTING_NONE;
    int level = capsule->footing.level;
    motion_move(motion, step);
    bool stands = capsule->footing.kind != FOOTING_NONE;
    if (stands && !stood) {
        report_landing(motion->actor, MAX(-state->momentum.y, 0));
        state->momentum = (DVec3){0};
    }
    if (stands || (capsule->hit_ceiling && state->momentum.y > 0))
        state->momentum.y = 0;
    if (!stands)
        capsule->footing.level = level; /* until leave_platform */
    state->lag -= capsule->stepped;
    capsule->stepped = 0;
}

/* One that was given by the user, and so counts towards its velocity. */
static void move_as_asked(Motion *motion, DVec3 step)
{
    DVec3 from = motion->capsule.position;
    move(motion, step);
    motion->state->moved =
        point_add_scaled(motion->state->moved, point_sub(motion->capsule.position, from), 1);
}

void actor_mover_move(Actor *actor, const double step[3])
{
    if (input(actor, MOVER_SOLID) >= 0.5) {
        actor->mover->waiting = point_add_scaled(actor->mover->waiting, vector_of(step), 1);
        return;
    }
    Arena *scratch = world_scratch(actor->world);
    ArenaMark mark = arena_mark(scratch);
    Motion motion;
    motion_begin(&motion, actor, scratch);
    motion_catch_up(&motion);
    move_as_asked(&motion, vector_of(step));
    motion_end(&motion);
    output_grounded(actor);
    arena_rewind(scratch, mark);
}

void actor_mover_placed(Actor *actor, bool teleport)
{
    if (!actor->character->mover)
        return;
    MoverState *state = actor->mover;
    if (teleport)
        *state = (MoverState){.wanted = state->wanted};
    state->is_placed = true;
    state->waiting = (DVec3){0};
    Arena *scratch = world_scratch(actor->world);
    ArenaMark mark = arena_mark(scratch);
    Motion motion;
    motion_begin(&motion, actor, scratch);
    motion_probe(&motion);
    if (state->momentum.y > 0)
        motion.capsule.footing = (Footing){.level = -1};
    motion_end(&motion);
    output_grounded(actor);
    arena_rewind(scratch, mark);
}

bool mover_check_launch(const Character *character, const double *velocity, Error *err)
{
    if (velocity && !character->mover)
        return FAIL(err, "character '%s' has no mover to launch", character->name);
    return !velocity || point_length(vector_of(velocity)) <= MAX_SPEED ||
           FAIL(err, "a launch must be finite, and at most %g m/s", MAX_SPEED);
}

void actor_launch(Actor *actor, const double velocity[3])
{
    MoverState *state = actor->mover;
    state->momentum = vector_of(velocity);
    if (state->footing == FOOTING_NONE || velocity[1] <= 0)
        return;
    state->footing = FOOTING_NONE;
    state->normal = (DVec3){0};
    output_grounded(actor);
}

/* Level, and by at most `most`. */
static inline DVec3 approach(DVec3 from, DVec3 to, double most)
{
    DVec3 gap = {to.x - from.x, 0, to.z - from.z};
    double square = point_dot(gap, gap);
    return square <= most * most ? (DVec3){to.x, from.y, to.z}
                                 : point_add_scaled(from, gap, most / sqrt(square));
}

static void turn(Motion *motion, DVec3 towards, double most)
{
    Vec3 facing = quat_rotate(motion->rotation, motion->actor->character->mover->forward);
    double sine = facing.z * towards.x - facing.x * towards.z;
    double cosine = facing.x * towards.x + facing.z * towards.z;
    if (fabs(sine) <= 1e-5 * cosine || (sine == 0 && cosine == 0))
        return;
    double angle = exact_atan2(sine, cosine);
    motion->rotation =
        quat_normalize(quat_mul(quat_from_yaw(CLAMP(angle, -most, most)), motion->rotation));
}

/* Its own step in this tick: root motion, the wanted velocity, momentum and gravity. */
static DVec3 plan_step(Motion *motion, double seconds)
{
    const Actor *actor = motion->actor;
    MoverState *state = motion->state;
    bool stands = motion->capsule.footing.kind != FOOTING_NONE;
    DVec3 wanted = {input(actor, MOVER_VELOCITY_X), 0, input(actor, MOVER_VELOCITY_Z)};
    wanted = approach((DVec3){0}, wanted, MAX_SPEED);
    double acceleration = input(actor, stands ? MOVER_ACCELERATION : MOVER_AIR_ACCELERATION);
    state->wanted = approach(state->wanted, wanted, MAX(acceleration, 0) * seconds);
    if (stands)
        state->momentum = approach((DVec3){state->momentum.x, 0, state->momentum.z}, (DVec3){0},
                                   MAX(input(actor, MOVER_FRICTION), 0) * seconds);
    DVec3 velocity = state->momentum;
    if (state->flags & TRAVEL_STEERS) {
        state->wanted = (DVec3){0};
    } else {
        velocity = point_add_scaled(velocity, state->wanted, 1);
        double turn_speed = input(actor, MOVER_TURN_SPEED);
        if (turn_speed > 0)
            turn(motion, wanted, turn_speed * (PI / 180) * seconds);
    }
    double gravity = actor->world->weather.gravity.y * input(actor, MOVER_GRAVITY);
    double most = MAX(fabs(velocity.y), MAX_FALL_SPEED);
    state->momentum.y = CLAMP(velocity.y + gravity * seconds, -most, most);
    velocity.y = (velocity.y + state->momentum.y) / 2;
    return point_add_scaled((DVec3){state->travel.x, 0, state->travel.z}, velocity, seconds);
}

/* A wall takes the level momentum that it has stopped, which would else hold the mover to it. */
static void take_own_step(Motion *motion, double seconds)
{
    DVec3 step = plan_step(motion, seconds), from = motion->capsule.position;
    move(motion, step);
    DVec3 *momentum = &motion->state->momentum;
    if (momentum->x == 0 && momentum->z == 0)
        return;
    DVec3 stopped = point_sub(step, point_sub(motion->capsule.position, from));
    stopped.y = 0;
    double square = point_dot(stopped, stopped), into = point_dot(*momentum, stopped);
    if (square > MIN_STOPPED * MIN_STOPPED && into > 0)
        *momentum = point_add_scaled(*momentum, stopped, -MIN(into / square, 1 / seconds));
}

/* It stays grounded through a climb, so that a graph does not take a vault for a fall. */
static void climb(Motion *motion)
{
    motion->state->momentum = motion->state->wanted = (DVec3){0};
    motion_slide(motion, motion->state->travel);
    motion->capsule.footing.height = 0;
}

static void ease_body(Actor *actor, double seconds)
{
    const Mover *mover = actor->character->mover;
    double lag = actor->mover->lag, most = mover->shape.step;
    if (lag != 0 && mover->lag_cell >= 0)
        lag = CLAMP(lag, -most, most) * exact_exp(-seconds / mover->smooth);
    actor->mover->lag = fabs(lag) < 1e-5 || mover->lag_cell < 0 ? 0 : lag;
    if (mover->lag_cell >= 0)
        actor->run.state->cells[mover->lag_cell] = actor->mover->lag;
}

static void output_velocity(Actor *actor, DVec3 velocity)
{
    actor->mover->velocity = velocity;
    output(actor, MOVER_ACTUAL_VELOCITY, velocity);
    output(actor, MOVER_SPEED,
           (DVec3){.x = sqrt(velocity.x * velocity.x + velocity.z * velocity.z)});
}

static void advance(Motion *motion)
{
    Actor *actor = motion->actor;
    MoverState *state = motion->state;
    Capsule *capsule = &motion->capsule;
    double seconds = graph_seconds(&actor->run);
    DVec3 from = capsule->position;
    bool climbs = state->flags & TRAVEL_CLIMBS;
    if (climbs)
        climb(motion);
    else
        take_own_step(motion, seconds);
    DVec3 moved = point_add_scaled(point_sub(capsule->position, from), state->moved, 1);
    /* Parting takes no notice of the others, or those in the middle of a heap would stay there. */
    capsule->find_neighbours = NULL;
    if (capsule->crowding.x != 0 || capsule->crowding.z != 0)
        move(motion, approach((DVec3){0}, capsule->crowding, PARTING_SPEED * seconds));
    if (!capsule->footing.kind)
        leave_platform(motion, seconds);
    DVec3 velocity = point_scale(moved, 1 / seconds), normal = capsule->footing.normal;
    /* A step is no rise to speak of, and a fall is at its speed at the tick's end. */
    if (!climbs && capsule->footing.kind)
        velocity.y = 0 - (normal.x * velocity.x + normal.z * velocity.z) / normal.y;
    else if (!climbs)
        velocity.y = state->momentum.y + state->moved.y / seconds;
    output_velocity(actor, velocity);
    ease_body(actor, seconds);
}

static void step_mover(Motion *motion)
{
    MoverState *state = motion->state;
    if (point_dot(state->waiting, state->waiting) > 0)
        move_as_asked(motion, state->waiting);
    if (!motion->actor->time.is_stopped)
        advance(motion);
    state->waiting = state->travel = state->moved = state->carried = (DVec3){0};
    state->flags = state->flags & TRAVEL_CLIMBS ? TRAVEL_CLIMBED : 0;
    motion_end(motion);
    output_grounded(motion->actor);
}

/* When it is next enabled, it starts from rest wherever the actor has got to. */
static void rest(Actor *actor)
{
    *actor->mover = (MoverState){
        .normal = actor->mover->normal, .footing = actor->mover->footing, .is_placed = true};
    output_velocity(actor, (DVec3){0});
    ease_body(actor, 0);
}

static bool is_solid(const Actor *actor)
{
    return input(actor, MOVER_SOLID) >= 0.5 && !(actor->mover->flags & TRAVEL_PAIRED);
}

typedef struct {
    Motion motion;
    bool moves; /* in this pass; otherwise it is only in the way */
} SolidMover;

/* In spawn order, each among the others where they are then. */
static void step_solid_movers(World *world, SolidMover *solids, int count, Arena *scratch)
{
    MoverGrid grid = mover_grid_new(world, count, scratch);
    for (int i = 0; i < count; i++)
        mover_grid_add(&grid, solids[i].motion.actor, solids[i].motion.capsule.position);
    for (int i = 0; i < count; i++) {
        Capsule *capsule = &solids[i].motion.capsule;
        capsule->find_neighbours = mover_grid_search;
        capsule->context = &grid;
        mover_grid_begin(&grid, i);
        if (solids[i].moves)
            step_mover(&solids[i].motion);
        mover_grid_end(&grid, i, capsule->position);
    }
}

/* Returns whether it is left to step_solid_movers. */
static bool begin_step(Actor *actor, bool those_waiting, SolidMover *solid, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    bool waits = actor->mover->flags & TRAVEL_WAITS, is_left = is_solid(actor);
    solid->moves = waits == those_waiting;
    if (those_waiting && !waits && !is_left)
        return false;
    motion_begin(&solid->motion, actor, scratch);
    /* Levels move it even while its own time is stopped. */
    if (!those_waiting) {
        motion_catch_up(&solid->motion);
        motion_give_way(&solid->motion);
    }
    if (waits && !those_waiting)
        motion_end(&solid->motion);
    if (is_left)
        return true;
    if (solid->moves)
        step_mover(&solid->motion);
    arena_rewind(scratch, mark);
    return false;
}

void world_step_movers(World *world, bool those_waiting)
{
    bool any = false;
    for (int i = 0; i < world->definition->character_names.count; i++)
        any |= world->definition->characters[i].mover != NULL;
    if (!any)
        return;
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    SolidMover *solids = ARENA_TAKE(scratch, SolidMover, world->actors.count);
    int count = 0;
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world_visit(world, i, NEED_GRAPH);
        if (!actor->started || !actor->character->mover)
            continue;
        if (actor_uses_mover(actor))
            count += begin_step(actor, those_waiting, &solids[count], scratch);
        else
            rest(actor);
    }
    if (count)
        step_solid_movers(world, solids, count, scratch);
    arena_rewind(scratch, mark);
}

void world_movers_follow(World *world, LevelSet before)
{
    Arena *scratch = world_scratch(world);
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world_visit(world, i, NEED_GRAPH);
        if (!actor->started || !actor_uses_mover(actor))
            continue;
        ArenaMark mark = arena_mark(scratch);
        Motion motion;
        motion_begin(&motion, actor, scratch);
        motion_follow(&motion, before);
        motion_end(&motion);
        actor->posed_at = actor->placement;
        arena_rewind(scratch, mark);
    }
}
