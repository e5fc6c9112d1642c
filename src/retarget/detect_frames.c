/* Collects the poses that avatar detection uses beside the rest pose: bind poses and clip
 * frames. */
#include "base/memory.h"
#include "retarget/detection.h"

/* Enough to catch each foot planted many times, and a bound on the cost whatever the file. */
enum { MAX_FRAMES = 128, MAX_CLIPS = 16 };

Transform *detection_place(const AvatarDetection *detection, const Row *pose)
{
    Transform *placed = ARENA_TAKE(detection->arena, Transform, detection->skeleton->joint_count);
    hierarchy_place(detection->skeleton, pose, detection->to_y_up, placed);
    return placed;
}

const Row *detection_upright_bind(const AvatarDetection *detection)
{
    const Row *const *binds = detection->spec->binds;
    for (int i = 0; i < 2 && binds[i]; i++) {
        const Transform *placed = detection_place(detection, binds[i]);
        Vec3 low = glms_vec3_broadcast(INFINITY), high = glms_vec3_broadcast(-INFINITY);
        for (int joint = 0; joint < detection->skeleton->joint_count; joint++) {
            if (detection->is_bone[joint]) {
                low = glms_vec3_minv(low, placed[joint].position);
                high = glms_vec3_maxv(high, placed[joint].position);
            }
        }
        if (high.y - low.y > 2 * (high.z - low.z))
            return binds[i];
    }
    return detection->skeleton->rest;
}

static const Row *sample(const AvatarDetection *detection, int clip, float phase)
{
    AvatarClips clips = detection->spec->clips;
    Row *pose = pose_copy(detection->arena, detection->skeleton, detection->skeleton->rest);
    clips.sample(clips.context, clip, phase, pose);
    return pose;
}

const Row *detection_first_frame(const AvatarDetection *detection, int clip)
{
    return sample(detection, clip, 0);
}

int detection_frames(AvatarDetection *detection)
{
    int all = detection->spec->clips.count, used = MIN(all, MAX_CLIPS);
    if (detection->frames || used == 0)
        return detection->frame_count;
    int each = MAX_FRAMES / used;
    detection->frames = ARENA_TAKE(detection->arena, const Row *, MAX_FRAMES);
    for (int i = 0; i < used * each; i++) {
        int clip = (int)((long long)(i / each) * all / used);
        detection->frames[detection->frame_count++] =
            sample(detection, clip, (float)(i % each) / (float)(each - 1));
    }
    return detection->frame_count;
}

const Row *detection_zero_pose(const AvatarDetection *detection, int top)
{
    Row *pose = pose_copy(detection->arena, detection->skeleton, detection->skeleton->rest);
    int end = hierarchy_subtree_end(detection->skeleton, top);
    for (int joint = MAX(top, 0); joint < end; joint++)
        pose_set_rotation(pose, joint, QUAT_IDENTITY);
    return pose;
}
