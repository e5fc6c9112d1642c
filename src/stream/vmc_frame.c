#include "stream/vmc_frame.h"

#include <ctype.h>
#include <string.h>

#include "rig/morphs.h"
#include "world/poses.h"

/* VMC uses the names of VRM 0.x. */
static const char *expression_name(const char *name)
{
    static const char *const presets[][2] = {
        {"happy", "Joy"},
        {"angry", "Angry"},
        {"sad", "Sorrow"},
        {"relaxed", "Fun"},
        {"surprised", "Surprised"},
        {"neutral", "Neutral"},
        {"aa", "A"},
        {"ih", "I"},
        {"ou", "U"},
        {"ee", "E"},
        {"oh", "O"},
        {"blink", "Blink"},
        {"blinkLeft", "Blink_L"},
        {"blinkRight", "Blink_R"},
        {"lookUp", "LookUp"},
        {"lookDown", "LookDown"},
        {"lookLeft", "LookLeft"},
        {"lookRight", "LookRight"},
    };
    for (int i = 0; i < COUNT_OF(presets); i++) {
        if (strcmp(presets[i][0], name) == 0)
            return presets[i][1];
    }
    return name;
}

/* Unity's HumanBodyBones, which name a thumb's bones as they do a finger's. */
static const char *bone_name(Arena *arena, int bone)
{
    static const char *const thumbs[2][FINGER_BONES] = {
        {"LeftThumbProximal", "LeftThumbIntermediate", "LeftThumbDistal"},
        {"RightThumbProximal", "RightThumbIntermediate", "RightThumbDistal"}};
    for (int side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        int segment = bone - finger_bone(side, 0, 0);
        if (segment >= 0 && segment < FINGER_BONES)
            return thumbs[side][segment];
    }
    char *name = arena_text(arena, human_bone_vrm_name(bone));
    *name = (char)toupper(*name);
    return name;
}

/* Unity is left-handed, with the same up and forward, so X is mirrored. */
static void write_placement(OscWriter *writer, const char *address, const char *name, Placement at)
{
    const Vec3 p = at.position;
    const Quat q = at.rotation;
    const float numbers[] = {-p.x, p.y, p.z, q.x, -q.y, -q.z, q.w};
    osc_add(writer, (OscMessage){address, name, numbers, .float_count = COUNT_OF(numbers)});
}

static void write_weight(OscWriter *writer, const char *name, float weight)
{
    osc_add(writer, (OscMessage){"/VMC/Ext/Blend/Val", expression_name(name), .floats = &weight,
                                 .float_count = 1});
}

static const Morphing *morphing_of(const StageList *rigging)
{
    static const Morphing none;
    for (int i = 0; i < rigging->stage_count; i++) {
        if (rigging->stages[i].kind == &morphs_stage)
            return rigging->stages[i].part;
    }
    return &none;
}

static void write_face(OscWriter *writer, const Character *character, const Row *pose)
{
    const Skeleton *skeleton = character->skeleton;
    const Morphing *morphing = morphing_of(&character->rigging);
    for (int i = 0; i < morphing->expression_count; i++) {
        int scalar = morphing->expressions[i].curve;
        write_weight(writer, skeleton->curves.items[scalar - skeleton->morphs.count],
                     pose_scalar(skeleton, pose, scalar));
    }
    bool morphs_stand_in = !morphing->expression_count && !character->vmc_skeleton->is_vrm;
    for (int i = 0; morphs_stand_in && i < skeleton->morphs.count; i++)
        write_weight(writer, skeleton->morphs.items[i], pose_scalar(skeleton, pose, i));
    osc_add(writer, (OscMessage){.address = "/VMC/Ext/Blend/Apply"});
}

/* Receivers run springs of their own, so cosmetic physics is left out. */
static void write_actor(OscWriter *writer, const Actor *actor, Arena *scratch)
{
    const Character *character = actor->character;
    const VmcSkeleton *vmc_skeleton = character->vmc_skeleton;
    const PoseInputs inputs = actor_pose_inputs(actor, PHYSICS_COSMETIC);
    const Row *pose = pose_evaluate(&inputs, vmc_skeleton->groups, scratch);
    const Transform *joints =
        pose_transforms(&inputs, pose, vmc_skeleton->groups, SPACE_MODEL, scratch);
    write_placement(writer, "/VMC/Ext/Root/Pos", "root",
                    vmc_skeleton_root(vmc_skeleton, actor->placement));
    for (int i = 0; i < vmc_skeleton->bone_count; i++) {
        const VmcBone *bone = &vmc_skeleton->bones[i];
        write_placement(writer, "/VMC/Ext/Bone/Pos", bone_name(scratch, bone->bone),
                        vmc_skeleton_bone(bone, joints, character->scale));
    }
    write_face(writer, character, pose);
}

void vmc_write_frame(OscWriter *writer, const World *world, const Actor *actor, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    if (actor)
        write_actor(writer, actor, scratch);
    osc_add(writer, (OscMessage){"/VMC/Ext/OK", .integer = &(int32_t){actor != NULL}});
    osc_add(writer, (OscMessage){"/VMC/Ext/T", .floats = &(float){(float)world_time(world)},
                                 .float_count = 1});
    osc_flush(writer);
    arena_rewind(scratch, mark);
}
