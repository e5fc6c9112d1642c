/* A foot on levels: the ground under it, and going along with one that rides on an actor. */
#include "rig/foot.h"

/* In `max_step`s below the actor. A foot over a deeper drop stays level with the actor. */
static const float DEEPEST = 1.5f;

/* What is further above the actor than a step, such as a table or a roof, is not its ground. */
static bool find_ground(const LegTick *tick, Vec3 point, LevelHit *hit)
{
    float step = tick->feet->max_step;
    DVec3 top = {point.x, (double)tick->latching->placement.position.y + step, point.z};
    return level_ray(tick->levels, top, (DVec3){0, -1, 0}, (1 + DEEPEST) * step, hit);
}

bool foot_find_level_ground(const LegTick *tick, Vec3 point, Ground *found)
{
    LevelHit hit;
    if (!find_ground(tick, point, &hit))
        return false;
    *found = (Ground){(float)hit.position.y,
                      VEC3((float)hit.normal.x, (float)hit.normal.y, (float)hit.normal.z)};
    return true;
}

/* After a reload, which latches with no time passed, the levels may be in another order. */
float foot_follow_carrier(const LegTick *tick, Foot *foot)
{
    bool is_carried = foot->carrier >= 1 && foot->carrier < (float)INT32_MAX;
    const PlacedLevel *level = is_carried && tick->latching->seconds > 0 && !tick->restarts
                                   ? level_set_find(tick->levels, (int)foot->carrier - 1)
                                   : NULL;
    if (!level)
        return 0;
    const Placement was = foot->carrier_at, now = level->placement;
    Quat turn = quat_normalize(quat_mul(now.rotation, quat_inverse(was.rotation)));
    Vec3 travel = glms_vec3_sub(now.position, was.position);
    float height = foot->heel.y;
    Vec3 *points[] = {&foot->ankle, &foot->heel, &foot->toe};
    for (int i = 0; i < COUNT_OF(points); i++) {
        Vec3 arm = glms_vec3_sub(*points[i], was.position);
        Vec3 swing = glms_vec3_sub(quat_rotate(turn, arm), arm);
        *points[i] = glms_vec3_add(*points[i], glms_vec3_add(travel, swing));
    }
    Vec3 *offsets[] = {&foot->slip, &foot->held, &foot->slip_velocity};
    for (int i = 0; i < COUNT_OF(offsets); i++) {
        *offsets[i] = quat_rotate(turn, *offsets[i]);
        offsets[i]->y = 0;
    }
    foot->ground.height += foot->heel.y - height;
    return foot->heel.y - height;
}

void foot_find_carrier(const LegTick *tick, Foot *foot)
{
    LevelHit hit;
    Vec3 ankle = glms_vec3_add(foot->ankle, glms_vec3_add(foot->slip, foot->held));
    bool is_carried = find_ground(tick, ankle, &hit) && hit.actor;
    foot->carrier = is_carried ? (float)hit.level + 1 : 0;
    foot->carrier_at =
        is_carried ? level_set_find(tick->levels, hit.level)->placement : (Placement){0};
}
