#include "hair/hair_state.h"

#include <string.h>

#include "base/memory.h"
#include "hair/hair_parts.h"

/* Over several obstacles, or the faces of a hollow one, each of which may undo the last. */
enum { MAX_PASSES = 3 };

int hair_head_rows(const Hair *hair)
{
    size_t size = sizeof(HairState) + sizeof(StrandObstacle) * (size_t)hair->collider_count;
    return (int)((size + sizeof(Row) - 1) / sizeof(Row));
}

int hair_state_rows(const Hair *hair)
{
    return hair_head_rows(hair) + hair->block_count * MOTION_BLOCK_ROWS(hair->points);
}

HairStep hair_at_rest(const Hair *hair, Row *state)
{
    HairState *head = hair_state(hair, state);
    return (HairStep){
        .hair = hair,
        .state = head,
        .motion = state + hair->first_row + hair_head_rows(hair),
        .blocks = CLAMP(head->blocks, 1, hair->block_count),
        .settings = {hair->points, hair->collider_count, hair->needs_passes ? MAX_PASSES : 1,
                     .radius = head->radius},
        .obstacles = (const StrandObstacle *)(head + 1),
    };
}

bool hair_is_asleep(const Hair *hair, Row *state)
{
    return hair_state(hair, state)->still >= SLEEP_SECONDS;
}

void hair_reset(const Hair *hair, Row *state)
{
    hair_state(hair, state)->started = false;
}

void hair_impulse(const Hair *hair, Row *state, const Impulse *impulse, float substep_seconds)
{
    HairStep rest = hair_at_rest(hair, state);
    if (!rest.state->started)
        return;
    Placement joint = placement_compose(rest.state->actor, rest.state->joint);
    float shrink = 1 / rest.state->growth, radius = impulse->radius * shrink;
    Vec3 centre = glms_vec3_scale(placement_undo(joint, impulse->centre), shrink);
    Vec3 velocity = quat_rotate(quat_inverse(joint.rotation), impulse->velocity);
    for (int strand = 0; strand < MIN(rest.blocks * LANES, hair->strand_count); strand++) {
        Vec3 at = lane_vec3(hair->style + style_row(hair, strand, 0) + ROOT_POSITION, strand);
        for (int i = 1; i < hair->strands[strand].points; i++) {
            Row *rows = rest.motion + motion_row(hair, strand, i);
            float length =
                hair->style[style_row(hair, strand, i) + STYLE_LENGTH].lane[strand % LANES];
            at = glms_vec3_muladds(lane_vec3(rows + MOTION_DIRECTION, strand), length, at);
            float share = radius > 0 ? 1 - glms_vec3_distance(at, centre) / radius : 1;
            if (share <= 0)
                continue;
            set_lane_vec3(rows + MOTION_STEP, strand,
                          glms_vec3_muladds(velocity, share * shrink * substep_seconds,
                                            lane_vec3(rows + MOTION_STEP, strand)));
            rest.state->still = 0;
        }
    }
}

void hair_teleport(const Hair *hair, Row *state, Placement from, Placement to)
{
    HairState *head = hair_state(hair, state);
    if (!head->started)
        return;
    Placement behind = {placement_undo(from, head->actor.position),
                        quat_mul(quat_inverse(from.rotation), head->actor.rotation)};
    head->actor = placement_compose(to, behind);
    head->sweeps = false;
}

/* Hair lies along its joint's axes, velocities too. So the part of those that is the actor's own
 * travel has to be rotated back. */
void hair_skip_jump(const Hair *hair, Row *state, const PoseJump *jump)
{
    HairState *head = hair_state(hair, state);
    if (!head->started)
        return;
    Quat turn = pose_jump_motion(jump, physics_placement(state).rotation, hair->frame).rotation;
    head->joint =
        placement_compose(pose_jump_motion(jump, QUAT_IDENTITY, hair->frame), head->joint);
    head->sweeps = false;
    Vec3 velocity = glms_vec3_scale(glms_vec3_sub(jump->position, head->actor.position),
                                    (float)jump->tick_rate);
    float felt = (float)CLAMP(value_get(&hair->at_root[HAIR_INERTIA], jump->cells), 0, 1);
    Impulse back = {
        .velocity = glms_vec3_scale(glms_vec3_sub(velocity, quat_rotate(turn, velocity)), felt)};
    if (glms_vec3_norm(back.velocity) > STILL_SPEED)
        hair_impulse(hair, state, &back, (float)(1 / jump->physics_rate));
}

static bool same_strands(const Hair *a, const Hair *b)
{
    bool same = a->strand_count == b->strand_count;
    for (int i = 0; same && i < a->strand_count; i++)
        same = a->strands[i].points == b->strands[i].points &&
               a->strands[i].source == b->strands[i].source;
    return same;
}

void hair_migrate(const Physics *old, const Row *old_state, const Physics *next, Row *state)
{
    for (int index = 0; index < next->hair_names.count; index++) {
        int found = names_find(&old->hair_names, next->hair_names.items[index]);
        const Hair *hair = &next->hairs[index], *before = found < 0 ? NULL : &old->hairs[found];
        if (!before || !same_strands(before, hair) ||
            strcmp(physics_frame_name(old, before->frame), physics_frame_name(next, hair->frame)) !=
                0)
            continue;
        HairStep from = hair_at_rest(before, (Row *)old_state), to = hair_at_rest(hair, state);
        memcpy(to.motion, from.motion,
               sizeof(Row) * (size_t)(from.blocks * MOTION_BLOCK_ROWS(hair->points)));
        *to.state = *from.state;
        to.state->sweeps = false;
        to.state->still = 0;
    }
}
