/* What the readers make of VRM's data, GLB written and read back, and damaged files. */
#include "../check.h"

#include "asset/model_file.h"
#include "gltf/glb_write.h"
#include "os/disk.h"

/* With ' for ", so that it can be read here. */
#define FACE_AND_NODES                                                                             \
    "{'asset':{'version':'2.0'},'meshes':[{'primitives':[{'targets':[{},{}]}]}],"                  \
    "'nodes':[{'children':[1]},{'mesh':0,'children':[2]},{'mesh':0}],'extensions':"

static const char OLD_AVATAR[] = FACE_AND_NODES
    "{'VRM':{'humanoid':{'humanBones':[{'bone':'leftThumbIntermediate','node':1},"
    "{'bone':'jaw','node':-1}]},"
    "'blendShapeMaster':{'blendShapeGroups':[{'name':'Wink','presetName':'blink_l',"
    "'isBinary':true,'binds':[{'mesh':0,'index':1,'weight':25},{'mesh':0,'index':7}]},"
    "{'name':'Odd','presetName':'unknown'},{'name':'Odd'}]},"
    "'firstPerson':{'lookAtTypeName':'BlendShape','firstPersonBoneOffset':{'y':1,'z':2},"
    "'lookAtVerticalUp':{'xRange':30,'yRange':0.5}},"
    "'secondaryAnimation':{'colliderGroups':[{'node':0,'colliders':[{'radius':1}]}],"
    "'boneGroups':[{'bones':[1],'colliderGroups':[0],'stiffiness':3}]}}}}";

static const char AVATAR[] = FACE_AND_NODES
    "{'VRMC_vrm':{'humanoid':{'humanBones':{'leftThumbProximal':{'node':2}}},"
    "'expressions':{'custom':{'odd':{'overrideMouth':'blend',"
    "'morphTargetBinds':[{'node':2,'index':0,'weight':0.5}]}}},"
    "'lookAt':{'offsetFromHeadBone':[0,1,2]}},"
    "'VRMC_springBone':{'colliders':[{'node':0,'shape':{'capsule':{'tail':[0,1,0]}}}],"
    "'colliderGroups':[{'colliders':[0]}],"
    "'springs':[{'joints':[{'node':0},{'node':2}],'colliderGroups':[0]}]}}}";

static const char MOCAP[] = "HIERARCHY\nROOT a {\nOFFSET 0 1 0\nCHANNELS 2 Xposition Zrotation\n"
                            "JOINT b c {\nOFFSET 1 0 0\nCHANNELS 1 Yscale\nEnd Site {\n"
                            "OFFSET 1 0 0\n}\n}\n}\nMOTION\nFrames: 2\nFrame Time: .5\n"
                            "1 2 3\n4 5e1 6\n";

static Bytes file_of(Arena *arena, const char *text)
{
    char *copy = arena_text(arena, text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return text_bytes(copy);
}

static Model *parse(Bytes contents)
{
    Model *model = memory_new(sizeof *model);
    Error err;
    if (!model_read(model, WHOLE_DISK, "a.glb", contents, &err))
        fail_msg("%s", err.message);
    return model;
}

TEST(vrm_0x_is_given_in_the_terms_of_1_0)
{
    Model *model = parse(file_of(arena, OLD_AVATAR));
    const Vrm *vrm = model->vrm;
    assert_int_equal(vrm->bone_count, 1);
    assert_int_equal(vrm_find_bone(vrm, "leftThumbProximal"), 1);
    assert_int_equal(vrm->expression_count, 2);
    const VrmExpression *wink = &vrm->expressions[0];
    assert_string_equal(wink->name, "blinkLeft");
    assert_true(wink->is_preset && wink->is_binary && !vrm->expressions[1].is_preset);
    /* Both nodes show the mesh, and the bind to a morph that is gone is left out. */
    assert_int_equal(wink->bind_count, 2);
    assert_true(wink->binds[0].morph == 1 && wink->binds[1].morph == 3);
    assert_near(wink->binds[1].weight, 0.25, 0);
    assert_int_equal(vrm->look_at.kind, VRM_LOOK_EXPRESSIONS);
    assert_true(vrm->look_at.offset.y == 1 && vrm->look_at.offset.z == -2);
    assert_true(vrm->look_at.up.input == 30 && vrm->look_at.up.output == 0.5f);
    assert_near(vrm->springs[0].joints[0].stiffness, 3, 0);
    model_free(model);
}

TEST(vrm_1_0_is_read_as_it_is)
{
    Model *model = parse(file_of(arena, AVATAR));
    const Vrm *vrm = model->vrm;
    assert_int_equal(vrm_find_bone(vrm, "leftThumbProximal"), 2);
    assert_int_equal(vrm->expressions[0].mouth, VRM_OVERRIDE_BLEND);
    assert_true(vrm->expressions[0].binds[0].morph == 2);
    assert_true(vrm->look_at.kind == VRM_LOOK_BONES && vrm->look_at.offset.z == 2);
    assert_true(vrm->colliders[0].shape == VRM_CAPSULE && vrm->colliders[0].tail.y == 1);
    assert_int_equal(vrm->springs[0].joint_count, 2);
    model_free(model);
}

TEST(written_channels_read_back_as_gltf_allows_them)
{
    Model *model = parse(file_of(arena, AVATAR));
    const float jump[] = {0, 1, 1}, two[] = {0, 2}, zero[] = {0, 1};
    const Channel channels[] = {
        {CHANNEL_POSITION, 1, 3, INTERPOLATE_LINEAR, 3, jump, (float[]){0, 0, 0, 2, 0, 0, 7, 0, 0}},
        {CHANNEL_ROTATION, 2, 4, INTERPOLATE_STEP, 2, two, (float[]){0, 0, 0, 3, 0, 5, 0, 0}},
        {CHANNEL_SCALARS, 3, 1, INTERPOLATE_LINEAR, 2, two, zero},
    };
    const ModelAnimation clips[] = {{.name = "go", .channels = channels, .channel_count = 3},
                                    {.duration = 4}};
    Buffer glb = {0};
    glb_write(&glb, model, clips, 2);
    Model *copy = parse(buffer_bytes(&glb));
    const Channel *read = copy->animations[0].channels;
    float value[4];
    assert_true(read[0].times[2] > read[0].times[1]);
    channel_evaluate(&read[0], 0.5f, value);
    assert_near(value[0], 1, 1e-6);
    channel_evaluate(&read[0], 1.00001f, value);
    assert_near(value[0], 7, 0);
    assert_near(channel_key(&read[1], 1)[1], 1, 0);
    assert_true(read[2].target == 2 && read[2].width == 2);
    channel_evaluate(&read[2], 1, value);
    assert_true(value[0] == 0 && value[1] == 0.5f);
    assert_near(copy->animations[1].duration, 4, 0);
    buffer_free(&glb);
    model_free(copy);
    model_free(model);
}

/* Each is in a block of its own size, so that the sanitizers see a read past its end. */
TEST(a_damaged_file_loads_or_is_refused_by_name)
{
    static const char likely[] = "0123456789-.e {}[]:\n\r\"\xff";
    const Bytes files[] = {file_of(arena, OLD_AVATAR), file_of(arena, AVATAR), text_bytes(MOCAP)};
    uint64_t seed = 1;
    int loaded = 0, rounds = 6000;
    for (int round = 0; round < rounds; round++) {
        Bytes file = files[round % COUNT_OF(files)];
        size_t size = round % 7 ? file.size : 1 + (size_t)random_between(&seed, 0, file.size - 1.0);
        uint8_t *damaged = memcpy(memory_resize(NULL, size), file.data, size);
        damaged[(size_t)random_between(&seed, 0, (double)size)] =
            (uint8_t)likely[(size_t)random_between(&seed, 0, sizeof likely)];
        Model *model = memory_new(sizeof *model);
        Error err;
        if (model_read(model, WHOLE_DISK, "a.vrm", (Bytes){damaged, size}, &err))
            loaded++;
        else
            assert_contains(err.message, "a.vrm: ");
        model_free(model);
        free(damaged);
    }
    assert_true(loaded > 0 && loaded < rounds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(vrm_0x_is_given_in_the_terms_of_1_0),
        CASE(vrm_1_0_is_read_as_it_is),
        CASE(written_channels_read_back_as_gltf_allows_them),
        CASE(a_damaged_file_loads_or_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
