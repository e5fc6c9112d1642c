#include "world/bodies.h"

#include "hair/hair_state.h"
#include "world/actor.h"
#include "world/poses.h"
#include "world/time_scale.h"

/* Of speeds and accelerations. More is a mistake, and would cost the solver its digits. */
static const double MAX_MAGNITUDE = 1e6;

bool actor_find_body(const Actor *actor, const char *part, LiveBody *found, Error *err)
{
    const char *names[64];
    int count = 0;
    HairPart hair;
    if (character_find_hair(actor->character, part, &hair)) {
        *found = (LiveBody){NULL, actor->physics[hair.set], hair};
        return true;
    }
    for (; count < MIN(character_hair_count(actor->character), COUNT_OF(names)); count++)
        names[count] = character_hair(actor->character, count).name;
    for (int set = 0; set < PHYSICS_SETS; set++) {
        const Physics *physics = &actor->character->physics[set];
        int index = names_find(&physics->body_names, part);
        if (index >= 0) {
            *found = (LiveBody){&physics->bodies[index], .state = actor->physics[set]};
            return true;
        }
        for (int i = 0; i < physics->body_names.count && count < COUNT_OF(names); i++)
            names[count++] = physics->body_names.items[i];
    }
    names_report(names, count, "chain, cloth or hair", part, err);
    return false;
}

typedef void BodyAction(const Actor *actor, LiveBody live, const void *argument);

static bool for_part(const Actor *actor, const char *part, BodyAction *act, const void *argument,
                     Error *err)
{
    LiveBody live;
    if (part && !actor_find_body(actor, part, &live, err))
        return false;
    if (part)
        act(actor, live, argument);
    for (int set = 0; set < PHYSICS_SETS && !part; set++) {
        const Physics *physics = &actor->character->physics[set];
        for (int i = 0; i < physics->body_names.count; i++)
            act(actor, (LiveBody){&physics->bodies[i], .state = actor->physics[set]}, argument);
    }
    for (int i = 0; i < character_hair_count(actor->character) && !part; i++) {
        HairPart hair = character_hair(actor->character, i);
        act(actor, (LiveBody){NULL, actor->physics[hair.set], hair}, argument);
    }
    return true;
}

static bool check_vector(const char *what, const double *numbers, double largest, Vec3 *vector,
                         Error *err)
{
    for (int i = 0; numbers && i < 3; i++) {
        if (!(fabs(numbers[i]) <= largest))
            return FAIL(err, "%s must be finite, with no part larger than %g", what, largest);
        vector->raw[i] = (float)numbers[i];
    }
    return true;
}

static bool is_same_command(const PartCommand *a, const PartCommand *b)
{
    return a->part == b->part && a->is_reset == b->is_reset &&
           glms_vec3_eqv(a->impulse.velocity, b->impulse.velocity) &&
           glms_vec3_eqv(a->impulse.centre, b->impulse.centre) &&
           a->impulse.radius == b->impulse.radius;
}

static void log_command(Actor *actor, const char *part, PartCommand command)
{
    const Physics *physics = &actor->character->physics[PHYSICS_COSMETIC];
    if (!actor->world->logs_part_commands || !physics->state_rows)
        return;
    int hair = part ? names_find(&physics->hair_names, part) : -1;
    command.part = hair >= 0 ? physics->body_names.count + hair
                   : part    ? names_find(&physics->body_names, part)
                             : -1;
    if (part && command.part < 0)
        return;
    if (!actor->part_commands)
        actor->part_commands = memory_new(sizeof *actor->part_commands);
    PartCommandLog *log = actor->part_commands;
    for (uint64_t i = 0; i < MIN(log->count, LOGGED_COMMANDS); i++) {
        if (log->ring[i].tick == actor->world->tick &&
            is_same_command(&log->ring[i].command, &command))
            return;
    }
    log->ring[log->count % LOGGED_COMMANDS].tick = actor->world->tick;
    log->ring[log->count++ % LOGGED_COMMANDS].command = command;
}

static void push(const Actor *actor, LiveBody live, const void *impulse)
{
    float seconds = (float)(1 / actor->world->definition->physics_rate);
    if (live.body)
        physics_impulse(live.body, live.state, impulse, seconds);
    else
        hair_impulse(live.hair.hair, live.state, impulse, seconds);
}

bool actor_impulse(Actor *actor, const ImpulseRequest *request, Error *err)
{
    Impulse impulse = {0};
    if (!request->position != !request->radius)
        return FAIL(err, "position and radius go together");
    if (request->radius && !(*request->radius >= 1e-6 && *request->radius <= MAX_POSITION))
        return FAIL(err, "radius must be a positive number of metres");
    impulse.radius = request->radius ? (float)*request->radius : 0;
    if (!check_vector("velocity", request->velocity, MAX_MAGNITUDE, &impulse.velocity, err) ||
        !check_vector("position", request->position, MAX_POSITION, &impulse.centre, err) ||
        !for_part(actor, request->part, push, &impulse, err))
        return false;
    log_command(actor, request->part, (PartCommand){.impulse = impulse});
    return true;
}

static void reset(const Actor *actor, LiveBody live, const void *unused)
{
    (void)actor;
    (void)unused;
    if (live.body)
        physics_reset(live.body, live.state);
    else
        hair_reset(live.hair.hair, live.state);
}

bool actor_reset_physics(Actor *actor, const char *part, Error *err)
{
    if (!for_part(actor, part, reset, NULL, err))
        return false;
    log_command(actor, part, (PartCommand){.is_reset = true});
    return true;
}

Vec3 *actor_body_points(const Actor *actor, LiveBody live, Arena *scratch)
{
    const Row *pose = actor_local_pose(actor, NULL, scratch);
    const Transform *joints =
        actor_transforms(actor, pose, NULL, SPACE_WORLD, actor->placement, scratch);
    Vec3 *points = ARENA_TAKE(scratch, Vec3, live.body->particle_count);
    for (int i = 0; i < live.body->particle_count; i++) {
        int joint = live.body->particles[i].joint;
        points[i] = joint >= 0
                        ? joints[joint].position
                        : placement_apply(actor->placement, physics_tip(live.body, live.state, i));
    }
    return points;
}

bool world_change_weather(World *world, const WeatherChange *change, Error *err)
{
    if (!world_interact_with_all(world))
        return FAIL(err, OUTSIDE_SUBSET);
    Weather weather = world->weather;
    if (change->gusts && !(*change->gusts >= 0 && *change->gusts <= 10))
        return FAIL(err, "gusts must be a number from 0 to 10");
    weather.gusts = change->gusts ? (float)*change->gusts : weather.gusts;
    if (!time_scale_check(change->time_scale, err) ||
        !check_vector("gravity", change->gravity, MAX_MAGNITUDE, &weather.gravity, err) ||
        !check_vector("wind", change->wind, MAX_MAGNITUDE, &weather.wind, err))
        return false;
    world->weather = weather;
    world->time_scale = change->time_scale ? fabs(*change->time_scale) : world->time_scale;
    world->scales_time |= world->time_scale != 1;
    return true;
}
