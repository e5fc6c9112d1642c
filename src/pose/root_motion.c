#include "pose/root_motion.h"

#include "base/memory.h"
#include "math/exact.h"

typedef struct {
    RootDelta place; /* the root's spot in model space, and its yaw since frame 0 */
    RootDistance distance;
} RootKey;

struct RootTrack {
    const Clip *clip;
    const RootKey *keys; /* one for each frame */
};

static inline RootDelta turned(RootDelta travel, double yaw)
{
    if (yaw == 0)
        return travel;
    double cosine = exact_cos(yaw), sine = exact_sin(yaw);
    return (RootDelta){travel.x * cosine + travel.z * sine, travel.y,
                       travel.z * cosine - travel.x * sine, travel.yaw};
}

RootDelta root_delta_turned(RootDelta travel, double yaw)
{
    return turned(travel, yaw);
}

RootDelta root_delta_then(RootDelta first, RootDelta second)
{
    return root_delta_add_scaled(first, turned(second, first.yaw), 1);
}

/* The twist of `rotation` about +Y, on the branch nearest to `before`. */
static double twist_near(Quat rotation, double before)
{
    /* Upside down, as in a somersault, the twist means nothing. */
    if (rotation.w * rotation.w + rotation.y * rotation.y < 0.01f)
        return before;
    double twist = 2 * exact_atan2(rotation.y, rotation.w);
    return twist - 2 * PI * floor((twist - before) / (2 * PI) + 0.5);
}

static void hold_root(const Skeleton *skeleton, Row *pose, int joint, Vec3 move, double yaw)
{
    Transform parent = pose_walk_to(skeleton, pose, skeleton->parents[joint]);
    Transform local = pose_joint(pose, joint);
    Quat to_parent = quat_inverse(parent.rotation);
    move = quat_rotate(to_parent, move);
    for (int axis = 0; axis < 3; axis++) {
        if (parent.scale.raw[axis] != 0)
            local.position.raw[axis] += move.raw[axis] / parent.scale.raw[axis];
    }
    Quat unturn = quat_mul(to_parent, quat_mul(quat_from_yaw(-yaw), parent.rotation));
    local.rotation = quat_normalize(quat_mul(unturn, local.rotation));
    pose_set_joint(pose, joint, local);
}

static RootKey key_after(RootKey last, RootDelta place)
{
    RootDelta step = root_delta_add_scaled(place, last.place, -1);
    return (RootKey){place,
                     {last.distance.level + sqrt(step.x * step.x + step.z * step.z),
                      last.distance.vertical + fabs(step.y)}};
}

/* Fills `keys` and holds the root in `poses`. Returns whether it moved at all. */
static bool extract_keys(const Skeleton *skeleton, Row *poses, int count, RootSettings settings,
                         RootKey *keys)
{
    Transform start = pose_walk_to(skeleton, poses, settings.joint);
    bool moves = false;
    double yaw = 0;
    for (size_t frame = 0; frame < (size_t)count; frame++) {
        Row *pose = poses + frame * skeleton->row_count;
        Transform root = pose_walk_to(skeleton, pose, settings.joint);
        if (settings.yaw)
            yaw = twist_near(quat_mul(root.rotation, quat_inverse(start.rotation)), yaw);
        Vec3 back = glms_vec3_sub(start.position, root.position);
        back.y = settings.height ? back.y : 0;
        RootDelta place = {(double)root.position.x * settings.scale,
                           -(double)back.y * settings.scale,
                           (double)root.position.z * settings.scale, yaw};
        keys[frame] = frame ? key_after(keys[frame - 1], place) : (RootKey){.place = place};
        moves |= back.x != 0 || back.y != 0 || back.z != 0 || fabs(yaw) > 1e-7;
        hold_root(skeleton, pose, settings.joint, back, yaw);
    }
    return moves;
}

const Clip *clip_extract_root(Arena *arena, const Skeleton *skeleton, const Clip *clip,
                              RootSettings settings, const RootTrack **track)
{
    Arena scratch = {0};
    Row *poses = clip_unpack(&scratch, clip, skeleton);
    RootKey *keys = ARENA_NEW(arena, RootKey, clip->frame_count);
    *track = NULL;
    if (extract_keys(skeleton, poses, clip->frame_count, settings, keys)) {
        clip = clip_pack(arena, skeleton, skeleton->rest, clip->times, poses, clip->frame_count);
        *track = arena_copy(arena, &(RootTrack){clip, keys}, sizeof(RootTrack));
    }
    arena_free(&scratch);
    return clip;
}

const RootTrack *root_track_copy(Arena *arena, const RootTrack *track, const Clip *clip)
{
    if (!track)
        return NULL;
    const RootKey *keys = arena_copy(arena, track->keys, sizeof *keys * (size_t)clip->frame_count);
    return arena_copy(arena, &(RootTrack){clip, keys}, sizeof(RootTrack));
}

/* Where an actor must be for the held pose to stand where the original did. */
static RootDelta place_at(const RootTrack *track, double phase)
{
    ClipCursor at = clip_locate(track->clip, (float)(phase * track->clip->duration));
    RootDelta a = track->keys[at.frame].place, b = track->keys[at.frame + 1].place;
    RootDelta place = root_delta_add_scaled(a, root_delta_add_scaled(b, a, -1), at.t);
    return root_delta_add_scaled(place, turned(track->keys[0].place, place.yaw), -1);
}

static RootDelta travel_within_loop(const RootTrack *track, double from, double to)
{
    RootDelta a = place_at(track, from), b = place_at(track, to);
    return turned(root_delta_add_scaled(b, a, -1), -a.yaw);
}

RootDelta root_track_travel(const RootTrack *track, double from, double to)
{
    RootDelta total = {0};
    bool forward = to > from;
    while (from != to) {
        double loop = forward ? floor(from) : ceil(from) - 1;
        double stop = CLAMP(to, loop, loop + 1);
        total = root_delta_then(total, travel_within_loop(track, from - loop, stop - loop));
        from = stop;
    }
    return total;
}

RootDistance root_track_distance(const RootTrack *track, double phase)
{
    double loops = floor(phase);
    ClipCursor at = clip_locate(track->clip, (float)((phase - loops) * track->clip->duration));
    RootDistance a = track->keys[at.frame].distance, b = track->keys[at.frame + 1].distance;
    RootDistance whole = track->keys[track->clip->frame_count - 1].distance;
    return (RootDistance){loops * whole.level + a.level + (b.level - a.level) * at.t,
                          loops * whole.vertical + a.vertical + (b.vertical - a.vertical) * at.t};
}

double root_track_height(const RootTrack *track)
{
    double low = 0, high = 0;
    for (int frame = 0; frame < track->clip->frame_count; frame++) {
        low = MIN(low, track->keys[frame].place.y);
        high = MAX(high, track->keys[frame].place.y);
    }
    return high - low;
}
