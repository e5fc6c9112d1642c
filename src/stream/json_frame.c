#include "stream/json_frame.h"

#include "base/json_write.h"
#include "stream/pose_json.h"

static void write_json_actor(Buffer *out, const JointSubset *subset, const Actor *actor,
                             Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    const Row *pose = joint_subset_pose(subset, actor, scratch);
    Transform *locals = ARENA_TAKE(scratch, Transform, subset->skeleton->joint_count);
    for (int joint = 0; joint < subset->skeleton->joint_count; joint++)
        locals[joint] = pose_joint(pose, joint);
    json_open_object(out, actor->name);
    json_integer(out, "id", actor->public_id);
    json_text(out, "character", actor->character->name);
    json_integer(out, "teleports", actor->teleports);
    json_placement(out, actor);
    json_joints(out, subset->skeleton, locals, NULL);
    json_scalars(out, subset->skeleton, pose);
    json_close_object(out);
    arena_rewind(scratch, mark);
}

void json_frame_write(Buffer *out, World *world, const JointSubset *subsets, Actor *const *actors,
                      int count)
{
    buffer_add_byte(out, ',');
    json_integer(out, "tick", world->tick);
    json_double(out, "time", world_time(world));
    json_open_object(out, "actors");
    for (int i = 0; i < count; i++)
        write_json_actor(out, &subsets[actors[i]->character - world->definition->characters],
                         actors[i], world_scratch(world));
    buffer_add_text(out, "}}}");
}
