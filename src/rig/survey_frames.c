/* The poses of a skeleton that its file holds, beside the rest. */
#include "base/memory.h"
#include "rig/survey.h"

/* Enough to catch each foot planted many times, and a bound on the cost whatever the file. */
enum { MAX_FRAMES = 128, MAX_CLIPS = 16 };

Transform *survey_place(const Survey *survey, const Row *pose)
{
    Transform *placed = ARENA_TAKE(survey->arena, Transform, survey->skeleton->joint_count);
    hierarchy_place(survey->skeleton, pose, survey->to_y_up, placed);
    return placed;
}

const Row *survey_upright_bind(const Survey *survey)
{
    const Row *const *binds = survey->spec->binds;
    for (int i = 0; i < 2 && binds[i]; i++) {
        const Transform *placed = survey_place(survey, binds[i]);
        Vec3 low = glms_vec3_broadcast(INFINITY), high = glms_vec3_broadcast(-INFINITY);
        for (int joint = 0; joint < survey->skeleton->joint_count; joint++) {
            if (survey->is_bone[joint]) {
                low = glms_vec3_minv(low, placed[joint].position);
                high = glms_vec3_maxv(high, placed[joint].position);
            }
        }
        if (high.y - low.y > 2 * (high.z - low.z))
            return binds[i];
    }
    return survey->skeleton->rest;
}

static const Row *sample(const Survey *survey, int clip, float phase)
{
    AvatarClips clips = survey->spec->clips;
    Row *pose = pose_copy(survey->arena, survey->skeleton, survey->skeleton->rest);
    clips.sample(clips.context, clip, phase, pose);
    return pose;
}

const Row *survey_first_frame(const Survey *survey, int clip)
{
    return sample(survey, clip, 0);
}

int survey_frames(Survey *survey)
{
    int all = survey->spec->clips.count, used = MIN(all, MAX_CLIPS);
    if (survey->frames || used == 0)
        return survey->frame_count;
    int each = MAX_FRAMES / used;
    survey->frames = ARENA_TAKE(survey->arena, const Row *, MAX_FRAMES);
    for (int i = 0; i < used * each; i++) {
        int clip = (int)((long long)(i / each) * all / used);
        survey->frames[survey->frame_count++] =
            sample(survey, clip, (float)(i % each) / (float)(each - 1));
    }
    return survey->frame_count;
}

const Row *survey_zero_pose(const Survey *survey, int top)
{
    Row *pose = pose_copy(survey->arena, survey->skeleton, survey->skeleton->rest);
    int end = hierarchy_subtree_end(survey->skeleton, top);
    for (int joint = MAX(top, 0); joint < end; joint++)
        pose_set_rotation(pose, joint, QUAT_IDENTITY);
    return pose;
}
