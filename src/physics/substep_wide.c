/* One substep: damped Verlet, then relaxation over the body's constraints in its order. */
#include "physics/solver.h"

WIDE_INLINE WideVec air_step(const Solver *solver, const Particle *particle, const WindSample *air)
{
    Vec3 wind = glms_vec3_add(
        air->wind, glms_vec3_add(glms_vec3_scale(air->flutter[0], particle->flutter[0]),
                                 glms_vec3_scale(air->flutter[1], particle->flutter[1])));
    return wvec_scale(wvec_of(wind), solver_setting(solver, SETTING_WIND, particle->along) *
                                         solver->substeps->seconds);
}

/* Cloth resists the air that meets its face, in proportion to the square of the speed. */
WIDE_INLINE WideVec after_lift(const Solver *solver, const Particle *particle, WideVec through_air)
{
    const ParticleState *all = solver->particles;
    const int *around = particle->around;
    WideVec normal =
        wvec_normalize(wvec_cross(wvec_sub(all[around[1]].previous, all[around[0]].previous),
                                  wvec_sub(all[around[3]].previous, all[around[2]].previous)));
    Wide drag = wide_max(solver_setting(solver, SETTING_LIFT, particle->along), wide(0)) *
                wvec_length(through_air);
    return wvec_add_scaled(through_air, normal,
                           -wvec_dot(normal, through_air) * drag / (1.0f + drag));
}

static void integrate(Solver *solver, const WindSample *air)
{
    const Body *body = solver->body;
    float seconds = solver->substeps->seconds;
    WideVec fall = wvec_of(glms_vec3_scale(solver->substeps->gravity, seconds * seconds));
    for (ParticleState *p = solver->particles; p < solver->particles + body->particle_count; p++) {
        p->older = p->previous;
        p->previous = p->at;
        p->stretched = p->length;
    }
    Wide pin_speed = wide(0);
    for (int i = 0; i < body->particle_count; i++) {
        const Particle *particle = &body->particles[i];
        ParticleState *p = &solver->particles[i];
        const Material *material = material_of(solver, i);
        if (particle->pinned) {
            p->at = animated_now(solver, p);
            WideVec step = wvec_add_scaled(wvec_sub(p->at, p->previous),
                                           wvec_sub(p->older, p->previous), material->kept);
            pin_speed = wide_max(pin_speed, wvec_dot(step, step));
            continue;
        }
        WideVec wind = air ? air_step(solver, particle, air) : wvec(0, 0, 0);
        WideVec through_air = wvec_sub(wvec_sub(p->previous, p->older), wind);
        if (body->is_cloth)
            through_air = after_lift(solver, particle, through_air);
        WideVec step = wvec_add_scaled(wvec_add_scaled(wind, through_air, material->kept), fall,
                                       material->fall);
        p->at = wvec_add(p->previous, step);
    }
    solver->pin_speed = wide_sqrt(pin_speed);
}

/* Draws the tips to their pin, as far as they reach. */
static void keep_pin(const Solver *solver, bool first)
{
    const Body *body = solver->body;
    Wide weight = wide_clamp(solver->at_root[SETTING_PIN_WEIGHT], 0, 1);
    /* A firm pin holds in every pass; a soft one pulls once, whatever the number of passes. */
    Wide pull = first ? weight * weight : wide_if_less(weight, wide(1), wide(0), wide(1));
    for (int i = 0; i < body->particle_count; i++) {
        if (!body->particles[i].is_tip)
            continue;
        ParticleState *p = &solver->particles[i];
        WideVec root = solver->particles[body->particles[i].root].at;
        WideVec way = wvec_sub(body->pins_in_place ? animated_now(solver, p) : solver->pin, root);
        Wide reach =
            p->reach *
            (1.0f + wide_max(solver_setting(solver, SETTING_STRETCH, 0.5f), wide(0)) * 1e6f);
        Wide fits = wide_min(reach / wide_max(wvec_length(way), wide(1e-9f)), wide(1));
        p->at = wvec_lerp(p->at, wvec_add_scaled(root, way, fits), pull);
    }
}

static void keep_links(const Solver *solver, bool first)
{
    const DistanceConstraint *link = solver->body->links, *end = link + solver->body->link_count;
    ParticleState *particles = solver->particles;
    for (LinkState *tension = solver->links; link < end; link++, tension++) {
        ParticleState *a = &particles[link->a], *b = &particles[link->b];
        Wide for_a = tension->for_a, for_b = tension->for_b;
        WideVec apart = wvec_sub(b->at, a->at);
        Wide distance = wide_max(wvec_length(apart), wide(1e-9f)),
             before = first ? wide(0) : tension->impulse;
        Wide total = before + (distance - tension->length - tension->compliance * before) /
                                  (for_a + for_b + tension->compliance);
        tension->impulse = link->slack ? wide_max(total, wide(0)) : total;
        Wide pull = (tension->impulse - before) / distance;
        a->at = wvec_add_scaled(a->at, apart, pull * for_a);
        b->at = wvec_add_scaled(b->at, apart, -pull * for_b);
    }
}

static void keep_tethers(const Solver *solver)
{
    const Body *body = solver->body;
    for (int i = 0; i < body->particle_count && !solver_lacks(solver, SETTING_TETHER); i++) {
        const Particle *particle = &body->particles[i];
        if (particle->pinned || !body->particles[particle->root].pinned)
            continue;
        ParticleState *p = &solver->particles[i];
        WideVec root = solver->particles[particle->root].at, away = wvec_sub(p->at, root);
        Wide most = solver_setting(solver, SETTING_TETHER, particle->along) * p->reach,
             distance = wvec_length(away);
        most = wide_if_less(wide(0), most, most, distance);
        p->at = wvec_if_less(most, distance, wvec_add_scaled(root, away, most / distance), p->at);
    }
}

static void move_obstacles(const Solver *solver, float part, float span)
{
    for (int index = 0; index < solver->body->collider_count; index++) {
        ColliderState *obstacle = &solver->obstacles[solver->body->colliders[index]];
        for (int i = 0; i < obstacle->vectors; i++) {
            obstacle->start.v[i] =
                wvec_lerp(obstacle->before.v[i], obstacle->after.v[i], wide(part - span));
            obstacle->end.v[i] = wvec_lerp(obstacle->before.v[i], obstacle->after.v[i], wide(part));
        }
    }
}

/* Its first place in the body's order, or past the end. */
static int rotation_of(const Body *body, Constraint constraint)
{
    int turn = 0;
    while (turn < body->order_count && body->order[turn] != (int)constraint)
        turn++;
    return turn;
}

static void meet_colliders(Solver *solver)
{
    const Body *body = solver->body;
    find_contacts(solver);
    if (!solver_lacks(solver, SETTING_STIFFNESS) &&
        rotation_of(body, CONSTRAINT_SHAPE) < rotation_of(body, CONSTRAINT_COLLIDE))
        ease_shape(solver);
}

typedef struct {
    float part, span;
    bool first, last;
} RelaxPass;

static void relax(Solver *solver, Constraint constraint, RelaxPass pass)
{
    const Body *body = solver->body;
    switch (constraint) {
    case CONSTRAINT_SHAPE:
        if (pass.first)
            keep_shape(solver, pass.part, pass.span);
        break;
    case CONSTRAINT_LINKS:
        keep_links(solver, pass.first);
        break;
    case CONSTRAINT_TETHER:
        keep_tethers(solver);
        break;
    case CONSTRAINT_LIMITS:
        if (body->has_limits)
            keep_limits(solver);
        break;
    case CONSTRAINT_COLLIDE:
        if (pass.first)
            meet_colliders(solver);
        keep_contacts(solver);
        break;
    case CONSTRAINT_LENGTH:
        if (body->has_pin)
            keep_pin(solver, pass.first);
        keep_lengths(solver, pass.first);
        if (pass.last || !body->two_way)
            finish_lengths(solver, body->has_limits &&
                                       rotation_of(body, CONSTRAINT_LIMITS) < body->order_count);
        break;
    }
}

void run_substep(Solver *solver, float part, float span, const WindSample *air)
{
    const Body *body = solver->body;
    solver->part = part;
    solver->contact_count = 0;
    integrate(solver, air);
    move_obstacles(solver, part, span);
    solver->pin = wvec_lerp(solver->pin_before, solver->pin_after, wide(part));
    for (int iteration = 0; iteration < body->iterations; iteration++) {
        RelaxPass pass = {part, span, iteration == 0, iteration == body->iterations - 1};
        for (int i = 0; i < body->order_count; i++)
            relax(solver, (Constraint)body->order[i], pass);
    }
    if (body->collider_count)
        remember_slip(solver);
}
