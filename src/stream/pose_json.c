#include "stream/pose_json.h"

#include "base/json_write.h"
#include "math/exact.h"

void json_joints(Buffer *out, const Skeleton *skeleton, const Transform *transforms,
                 const bool *wanted)
{
    json_open_object(out, "joints");
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        if (wanted && !wanted[joint])
            continue;
        json_open_object(out, skeleton->joints.items[joint]);
        json_floats(out, "position", transforms[joint].position.raw, 3);
        json_floats(out, "rotation", transforms[joint].rotation.raw, 4);
        json_floats(out, "scale", transforms[joint].scale.raw, 3);
        json_close_object(out);
    }
    json_close_object(out);
}

void json_scalars(Buffer *out, const Skeleton *skeleton, const Row *pose)
{
    json_open_object(out, "morphs");
    for (int i = 0; i < skeleton->morphs.count; i++)
        json_float(out, skeleton->morphs.items[i], pose_scalar(skeleton, pose, i));
    json_close_object(out);
    if (!skeleton->curves.count)
        return;
    json_open_object(out, "curves");
    for (int i = 0; i < skeleton->curves.count; i++)
        json_float(out, skeleton->curves.items[i],
                   pose_scalar(skeleton, pose, skeleton->morphs.count + i));
    json_close_object(out);
}

void json_placement_of(Buffer *out, const Placement *placement, const RootDelta *travelled)
{
    json_floats(out, "position", placement->position.raw, 3);
    json_floats(out, "rotation", placement->rotation.raw, 4);
    if (!travelled)
        return;
    json_open_object(out, "root_motion");
    json_doubles(out, "position", (const double[]){travelled->x, travelled->y, travelled->z}, 3);
    json_double(out, "yaw", travelled->yaw * (180 / PI));
    json_close_object(out);
}

void json_placement(Buffer *out, const Actor *actor)
{
    bool travels = actor->character->root_motion != ROOT_MOTION_OFF;
    json_placement_of(out, &actor->placement, travels ? &actor->run.state->travelled : NULL);
}
