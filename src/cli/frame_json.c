#include "cli/frame_json.h"

#include <string.h>

#include "base/json_write.h"
#include "math/geometry.h"

static void write_joints(Buffer *out, const AnimdActor *actor)
{
    json_open_object(out, "joints");
    for (int joint = 0; joint < actor->rig->joint_count; joint++) {
        json_open_object(out, actor->rig->joint_names[joint]);
        json_floats(out, "position", actor->joints[joint].position, 3);
        json_floats(out, "rotation", actor->joints[joint].rotation, 4);
        json_floats(out, "scale", actor->joints[joint].scale, 3);
        json_close_object(out);
    }
    json_close_object(out);
}

static void write_scalars(Buffer *out, const char *key, const char *const *names,
                          const float *values, int count)
{
    json_open_object(out, key);
    for (int i = 0; i < count; i++)
        json_float(out, names[i], values[i]);
    json_close_object(out);
}

static void write_actor(Buffer *out, const AnimdActor *actor, int64_t tick)
{
    const AnimdRig *rig = actor->rig;
    json_open_object(out, actor->name);
    json_integer(out, "id", actor->id);
    json_text(out, "character", rig->character);
    json_integer(out, "teleports", actor->teleports);
    json_floats(out, "position", actor->position, 3);
    json_floats(out, "rotation", actor->rotation, 4);
    if (rig->has_root_motion) {
        json_open_object(out, "root_motion");
        json_doubles(out, "position", actor->root_motion.position, 3);
        json_double(out, "yaw", actor->root_motion.yaw);
        json_close_object(out);
    }
    if (actor->interval) {
        json_integer(out, "tick", tick - actor->age);
        json_integer(out, "interval", actor->interval);
    }
    write_joints(out, actor);
    write_scalars(out, "morphs", rig->morph_names, actor->morphs, rig->morph_count);
    if (rig->curve_count)
        write_scalars(out, "curves", rig->curve_names, actor->curves, rig->curve_count);
    json_close_object(out);
}

static void write_strand(Buffer *out, const AnimdHair *hair, int strand)
{
    Placement head;
    memcpy(head.position.raw, hair->position, sizeof hair->position);
    memcpy(head.rotation.raw, hair->rotation, sizeof hair->rotation);
    const float *point = hair->positions + 3 * (size_t)strand * (size_t)hair->points;
    json_open_array(out, NULL);
    for (int i = 0; i < hair->counts[strand]; i++, point += 3) {
        Vec3 local = glms_vec3_scale(VEC3(point[0], point[1], point[2]), hair->scale);
        json_floats(out, NULL, placement_apply(head, local).raw, 3);
    }
    json_close_array(out);
}

static void write_hair(Buffer *out, const AnimdFrame *frame)
{
    json_open_array(out, "hair");
    for (int i = 0; i < frame->hair_count; i++) {
        const AnimdHair *hair = &frame->hair[i];
        json_open_object(out, NULL);
        json_text(out, "actor", hair->actor);
        json_text(out, "part", hair->part);
        json_open_array(out, "strands");
        for (int strand = 0; strand < hair->strand_count; strand++)
            write_strand(out, hair, strand);
        json_close_array(out);
        json_close_object(out);
    }
    json_close_array(out);
}

static void open_frame(Buffer *out, const AnimdFrame *frame)
{
    json_open_object(out, NULL);
    json_text(out, "world", frame->world);
    json_integer(out, "subscription", frame->subscription);
    json_integer(out, "epoch", frame->epoch);
    json_integer(out, "tick", frame->tick);
    json_double(out, "time", frame->time);
}

void frame_write_json(Buffer *out, const AnimdFrame *frame)
{
    open_frame(out, frame);
    json_open_object(out, "actors");
    for (int i = 0; i < frame->actor_count; i++)
        write_actor(out, &frame->actors[i], frame->tick);
    json_close_object(out);
    json_close_object(out);
}

void frame_write_hair_json(Buffer *out, const AnimdFrame *frame)
{
    open_frame(out, frame);
    write_hair(out, frame);
    json_close_object(out);
}
