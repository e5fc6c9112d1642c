/* The method that reads the points of chains, cloth and hair. */
#include "base/json_write.h"
#include "hair/hair_state.h"
#include "rpc/method.h"
#include "step/watch.h"
#include "world/bodies.h"

/* In the order of the file, whatever the order of simulation. */
static bool hair_points(Call *call, const Actor *actor, LiveBody live)
{
    const Hair *hair = live.hair.hair;
    const Row *traced =
        hair_trace(hair, live.state, hair->strand_count, actor->world->simd, call->scratch);
    HairPlace place = actor_hair_place(actor, live.hair, call->scratch);
    call_write_clock(call);
    json_bool(call->result, "asleep", hair_is_asleep(hair, live.state));
    json_open_array(call->result, "strands");
    for (int source = 0; source < hair->strand_count; source++) {
        int strand = hair->rank_of_source[source];
        json_open_array(call->result, NULL);
        for (int i = 0; i < hair->strands[strand].points; i++) {
            Vec3 point = glms_vec3_scale(hair_point(hair, traced, strand, i), place.scale);
            point = placement_apply(place.joint, point);
            json_floats(call->result, NULL, point.raw, 3);
        }
        json_close_array(call->result);
    }
    json_close_array(call->result);
    return true;
}

HANDLER(actor_points)
{
    Actor *actor = call_actor(call, "actor");
    LiveBody live;
    if (!actor || !actor_find_body(actor, call_text(call, "part", NULL), &live, &call->err))
        return false;
    actor_watch(actor, 0);
    if (!live.body)
        return hair_points(call, actor, live);
    const Vec3 *positions = actor_body_points(actor, live, call->scratch);
    call_write_clock(call);
    json_bool(call->result, "asleep", physics_is_asleep(live.body, live.state));
    json_open_array(call->result, "strands");
    for (const Strand *strand = live.body->strands;
         strand < live.body->strands + live.body->strand_count; strand++) {
        json_open_array(call->result, NULL);
        for (int i = 0; i < strand->count; i++)
            json_floats(call->result, NULL, positions[strand->particles[i]].raw, 3);
        json_close_array(call->result);
    }
    json_close_array(call->result);
    return true;
}
