#include "retarget/joint_offsets.h"

#include <string.h>

#include "base/memory.h"
#include "math/rotations.h"

static int find_joint(Arena *arena, const Avatar *avatar, const char *name, Error *err)
{
    const Names *joints = &avatar->skeleton->joints;
    const char **known = ARENA_TAKE(arena, const char *, HUMAN_BONE_COUNT + joints->count);
    int count = 0;
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (avatar->bones[bone] < 0)
            continue;
        if (strcmp(name, human_bone_name(bone)) == 0)
            return avatar->bones[bone];
        known[count++] = human_bone_name(bone);
    }
    for (int joint = 0; joint < joints->count; joint++)
        known[count++] = joints->items[joint];
    int joint = names_find(joints, name);
    if (joint < 0)
        names_report(known, count, "bone or joint", name, err);
    return joint;
}

static void insert_time(float *times, int count, float time)
{
    for (; count > 0 && times[count - 1] > time; count--)
        times[count] = times[count - 1];
    times[count] = time;
}

bool corrections_plan(Arena *arena, const Avatar *avatar, const JointOffset *items, int count,
                      JointOffsets *plan, Error *err)
{
    int key_count = 0;
    for (int i = 0; i < count; i++)
        key_count += items[i].key_count;
    Channel *channels = ARENA_NEW(arena, Channel, count);
    float *times = ARENA_NEW(arena, float, key_count);
    *plan = (JointOffsets){avatar, channels, count, times, 0};
    for (int i = 0; i < count; i++) {
        const JointOffset *item = &items[i];
        int joint = find_joint(arena, avatar, item->name, err);
        if (joint < 0)
            return FAIL_IN(err, "corrections: ");
        channels[i] = (Channel){CHANNEL_ROTATION,          joint,           4,
                                INTERPOLATE_LINEAR,        item->key_count, item->times,
                                (const float *)item->turns};
        for (int key = 0; key < item->key_count; key++)
            insert_time(times, plan->time_count++, item->times[key]);
    }
    return true;
}

void corrections_apply(const JointOffsets *plan, float time, Row *pose)
{
    const Avatar *avatar = plan->avatar;
    for (const Channel *channel = plan->channels; channel < plan->channels + plan->count;
         channel++) {
        int joint = channel->target, parent = avatar->skeleton->parents[joint];
        Quat frame = parent < 0 ? quat_inverse(avatar->facing) : avatar->t_pose[parent].rotation;
        Quat turn;
        channel_evaluate(channel, time, turn.raw);
        turn = quat_mul(quat_in_frame(frame, turn), pose_rotation(pose, joint));
        pose_set_rotation(pose, joint, quat_normalize(turn));
    }
}
