#include "pose/root_motion.h"

#include "base/memory.h"
#include "math/exact.h"

struct RootTrack {
    const Clip *clip;
    const RootDelta
        *keys; /* per frame: the root's spot in model space, and its yaw since frame 0 */
};

static RootDelta turned(RootDelta travel, double yaw)
{
    if (yaw == 0)
        return travel;
    double cosine = exact_cos(yaw), sine = exact_sin(yaw);
    return (RootDelta){travel.x * cosine + travel.z * sine, travel.z * cosine - travel.x * sine,
                       travel.yaw};
}

RootDelta root_delta_then(RootDelta first, RootDelta second)
{
    second = turned(second, first.yaw);
    return (RootDelta){first.x + second.x, first.z + second.z, first.yaw + second.yaw};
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

/* Fills `keys` and holds the root in `poses`. Returns whether it moved at all. */
static bool extract_keys(const Skeleton *skeleton, Row *poses, int count, RootSettings settings,
                         RootDelta *keys)
{
    Transform start = pose_walk_to(skeleton, poses, settings.joint);
    bool moves = false;
    double yaw = 0;
    for (size_t frame = 0; frame < (size_t)count; frame++) {
        Row *pose = poses + frame * skeleton->row_count;
        Transform root = pose_walk_to(skeleton, pose, settings.joint);
        if (settings.yaw)
            yaw = twist_near(quat_mul(root.rotation, quat_inverse(start.rotation)), yaw);
        Vec3 back = VEC3(start.position.x - root.position.x, 0, start.position.z - root.position.z);
        keys[frame] = (RootDelta){(double)root.position.x * settings.scale,
                                  (double)root.position.z * settings.scale, yaw};
        moves |= back.x != 0 || back.z != 0 || fabs(yaw) > 1e-7;
        hold_root(skeleton, pose, settings.joint, back, yaw);
    }
    return moves;
}

const Clip *clip_extract_root(Arena *arena, const Skeleton *skeleton, const Clip *clip,
                              RootSettings settings, const RootTrack **track)
{
    Arena scratch = {0};
    Row *poses = clip_unpack(&scratch, clip, skeleton);
    RootDelta *keys = ARENA_NEW(arena, RootDelta, clip->frame_count);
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
    const RootDelta *keys =
        arena_copy(arena, track->keys, sizeof *keys * (size_t)clip->frame_count);
    return arena_copy(arena, &(RootTrack){clip, keys}, sizeof(RootTrack));
}

/* Where an actor must be for the held pose to stand where the original did. */
static RootDelta place_at(const RootTrack *track, double phase)
{
    ClipCursor at = clip_locate(track->clip, (float)(phase * track->clip->duration));
    RootDelta a = track->keys[at.frame], b = track->keys[at.frame + 1];
    double yaw = a.yaw + (b.yaw - a.yaw) * at.t;
    RootDelta pivot = turned(track->keys[0], yaw);
    return (RootDelta){a.x + (b.x - a.x) * at.t - pivot.x, a.z + (b.z - a.z) * at.t - pivot.z, yaw};
}

static RootDelta travel_within_loop(const RootTrack *track, double from, double to)
{
    RootDelta a = place_at(track, from), b = place_at(track, to);
    return turned((RootDelta){b.x - a.x, b.z - a.z, b.yaw - a.yaw}, -a.yaw);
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
