#include "world/pairs.h"

#include <string.h>

#include "math/exact.h"
#include "world/attach.h"
#include "world/movers.h"
#include "world/time_scale.h"

static const double DEFAULT_EASE = 0.2, MAX_OFFSET = 1e4;
static const char *const ANCHORS[] = {"self", "partner"};

bool pair_check(const Character *character, const PairRequest *request, Error *err)
{
    int layer, state;
    const char *anchor = request->anchor;
    const double *offset = request->offset;
    if (anchor && strcmp(anchor, ANCHORS[0]) != 0 && strcmp(anchor, ANCHORS[1]) != 0)
        return names_report(ANCHORS, COUNT_OF(ANCHORS), "anchor", anchor, err);
    if (offset && !(fabs(offset[0]) <= MAX_OFFSET && fabs(offset[2]) <= MAX_OFFSET))
        return FAIL(err, "offset must be finite, and within %g m", MAX_OFFSET);
    if (request->turn && !(fabs(*request->turn) <= 360))
        return FAIL(err, "turn must be a number of degrees from -360 to 360");
    return seconds_check("ease", request->ease, err) && seconds_check("fade", request->fade, err) &&
           graph_find_state(&character->graph, request->layer, request->state, &layer, &state, err);
}

static LayerState *layer_of(const Actor *actor, int index)
{
    return layer_state(actor->run.state, &actor->run.graph->layers[index]);
}

/* The layer that plays its part, or with `or_asked` is about to; or -1. */
static int paired_layer(const Actor *actor, bool or_asked)
{
    for (int i = 0; i < actor->run.graph->layer_names.count; i++) {
        const LayerState *live = layer_of(actor, i);
        if ((or_asked && live->request.paired) ||
            (live->source_count && layer_current(&actor->run.graph->layers[i], live)->paired))
            return i;
    }
    return -1;
}

/* Its state plays on, at its own pace. */
static void leave_pair(Actor *actor)
{
    Pairing *pairing = actor->pairing;
    for (int i = 0; i < actor->run.graph->layer_names.count; i++) {
        const Layer *layer = &actor->run.graph->layers[i];
        LayerState *live = layer_of(actor, i);
        live->request.paired = false;
        for (int j = 0; j < live->source_count; j++)
            layer_source(layer, live, j)->paired = false;
        if (pairing->role == PAIR_FOLLOWS && pairing->has_begun && live->leader == pairing->partner)
            live->leader = 0;
        layer_weight_cache(actor->run.state, layer)->is_valid = false;
    }
    *pairing = (Pairing){0};
}

static void end_pair(Actor *actor)
{
    Actor *partner = actor_partner(actor);
    if (partner)
        leave_pair(partner);
    if (actor->pairing->role)
        leave_pair(actor);
}

static void ask_for_state(Actor *actor, const GoRequest *request, Pairing pairing)
{
    int layer, state;
    graph_find_state(actor->run.graph, request->layer, request->state, &layer, &state, &(Error){0});
    actor_go(actor, request, &(Error){0});
    layer_of(actor, layer)->request.paired = true;
    *actor->pairing = pairing;
    /* Even from its own on_enter, since its partner does. */
    actor_choose_again(actor);
}

bool actor_pair(Actor *actor, Actor *partner, const PairRequest *request, Error *err)
{
    int layer, state;
    if (!world_interact(actor->world, actor->id, partner->id))
        return FAIL(err, OUTSIDE_SUBSET);
    if (actor == partner)
        return FAIL(err, "actor '%s' cannot be its own partner", actor->name);
    if (!pair_check(actor->character, request, err))
        return false;
    if (!graph_find_state(partner->run.graph, request->partner_layer, request->partner_state,
                          &layer, &state, err))
        return FAIL_IN(err, "partner '%s': ", partner->name);
    end_pair(actor);
    end_pair(partner);
    actor->world->has_pairs = true;
    float ease = (float)(request->ease ? *request->ease : DEFAULT_EASE);
    bool stays = request->anchor && strcmp(request->anchor, ANCHORS[0]) == 0;
    ask_for_state(
        actor, &(GoRequest){request->state, request->layer, .fade = request->fade, .restart = true},
        (Pairing){partner->id, PAIR_LEADS, .stays = stays, .ease = ease});
    ask_for_state(partner,
                  &(GoRequest){request->partner_state, request->partner_layer,
                               .fade = request->fade, .restart = true},
                  (Pairing){actor->id, PAIR_FOLLOWS, .stays = request->anchor && !stays,
                            .x = request->offset ? (float)request->offset[0] : 0,
                            .z = request->offset ? (float)request->offset[2] : 1,
                            .yaw = (float)((request->turn ? *request->turn : 180) * (PI / 180)),
                            .ease = ease});
    return true;
}

static double yaw_of(const Actor *actor)
{
    Vec3 ahead = quat_rotate(actor->placement.rotation, VEC3(0, 0, 1));
    return exact_atan2(ahead.x, ahead.z);
}

static void begin_easing(Actor *actor, Vec3 shift, double yaw)
{
    Pairing *pairing = actor->pairing;
    yaw -= yaw_of(actor);
    pairing->has_begun = true;
    pairing->x = shift.x;
    pairing->z = shift.z;
    pairing->yaw = (float)(yaw - 2 * PI * floor(yaw / (2 * PI) + 0.5));
}

/* With no anchor, the leader turns so that the offset points at its partner, and each goes half of
 * the way. One that is attached cannot move, so it is the anchor. */
static void find_places(Actor *leader, Actor *follower)
{
    const Pairing asked = *follower->pairing;
    Vec3 offset = VEC3(asked.x, 0, asked.z);
    Vec3 apart = glms_vec3_sub(follower->placement.position, leader->placement.position);
    apart.y = 0;
    bool leader_stays = actor_parent(leader) || (leader->pairing->stays && !actor_parent(follower));
    bool follower_stays = !leader_stays && (actor_parent(follower) || asked.stays);
    double yaw = follower_stays ? yaw_of(follower) - asked.yaw : yaw_of(leader);
    if (!leader_stays && !follower_stays && glms_vec3_norm(apart) > 1e-3f &&
        glms_vec3_norm(offset) > 1e-3f)
        yaw = exact_atan2(apart.x, apart.z) - exact_atan2(offset.x, offset.z);
    Vec3 error = glms_vec3_sub(apart, quat_rotate(quat_from_yaw(yaw), offset));
    float share = leader_stays ? 0 : follower_stays ? 1 : 0.5f;
    begin_easing(leader, glms_vec3_scale(error, share), yaw);
    begin_easing(follower, glms_vec3_scale(error, share - 1), yaw + asked.yaw);
}

/* Of the way, after `seconds`: one less a smoothstep. */
static double part_left(const Pairing *pairing, double seconds)
{
    double t = seconds < pairing->ease - TIME_TOLERANCE ? seconds / pairing->ease : 1;
    return 1 - t * t * (3 - 2 * t);
}

static void ease_into_place(Actor *actor)
{
    Pairing *pairing = actor->pairing;
    double seconds = actor_time_step(actor), before = part_left(pairing, pairing->elapsed);
    if (seconds == 0)
        return;
    pairing->elapsed = MIN(pairing->elapsed + seconds, pairing->ease);
    double part = before > 0 ? 1 - part_left(pairing, pairing->elapsed) / before : 1;
    const float x = (float)(pairing->x * part), z = (float)(pairing->z * part),
                yaw = (float)(pairing->yaw * part);
    pairing->x -= x;
    pairing->z -= z;
    pairing->yaw -= yaw;
    if (actor_parent(actor))
        return;
    Placement placement = actor->placement;
    placement.rotation = quat_normalize(quat_mul(quat_from_yaw(yaw), placement.rotation));
    if (yaw != 0)
        actor_place(actor, placement, false);
    actor_travel(actor, (const double[]){x, 0, z}, TRAVEL_STEERS | TRAVEL_PAIRED);
}

static void step_pair(Actor *leader, Actor *follower)
{
    int leading = paired_layer(leader, false), following = paired_layer(follower, false);
    if (leading < 0 || following < 0)
        return;
    if (!follower->pairing->has_begun)
        find_places(leader, follower);
    layer_of(leader, leading)->leader = 0;
    layer_of(follower, following)->leader = leader->id;
    layer_of(follower, following)->leader_layer = leading;
    ease_into_place(leader);
    ease_into_place(follower);
}

void world_step_pairs(World *world)
{
    for (int i = 0; world->has_pairs && i < world->actors.count; i++) {
        Actor *actor = world->actors.items[i];
        if (!actor->pairing->role)
            continue;
        Actor *partner = actor_partner(actor);
        if (!partner || partner->pairing->role == actor->pairing->role ||
            paired_layer(actor, true) < 0 || paired_layer(partner, true) < 0)
            end_pair(actor);
        else if (actor->pairing->role == PAIR_LEADS)
            step_pair(actor, partner);
    }
}
