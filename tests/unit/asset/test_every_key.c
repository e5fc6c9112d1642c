/* Every clip of every test asset, through the runtime's sampler, against a plain evaluation: at
 * each key, just before and after it, and between keys. */
#include <glob.h>

#include "../plain.h"
#include "asset/model_file.h"
#include "model/model.h"
#include "os/disk.h"
#include "pose/batch.h"

typedef struct {
    double position, degrees, morph;
} Errors;

/* The position's is a part of the model's size. */
static const Errors TOLERANCE = {0.0005, 0.1, 0.001};

typedef struct {
    Arena *arena;
    const PoseKernels *kernels;
    const Model *model;
    const Skeleton *skeleton;
    double size;
    Errors worst;
    long poses;
} Survey;

/* A frame for each node. */
static PlainFrame *plain_nodes(const Survey *survey, const ModelAnimation *animation, float time)
{
    const Model *model = survey->model;
    int count = model->node_names.count;
    PlainTransform *locals = ARENA_TAKE(survey->arena, PlainTransform, count);
    PlainFrame *frames = ARENA_TAKE(survey->arena, PlainFrame, count);
    for (int node = 0; node < count; node++)
        locals[node] = plain_transform(model->nodes[node].rest);
    for (int i = 0; i < animation->channel_count; i++) {
        const Channel *channel = &animation->channels[i];
        if (channel->kind != CHANNEL_SCALARS)
            plain_apply(channel, time, &locals[channel->target]);
    }
    for (int i = 0; i < count; i++) {
        int node = model->depth_first[i], parent = model->nodes[node].parent;
        frames[node] = plain_child(parent < 0 ? &PLAIN_ROOT : &frames[parent], locals[node]);
    }
    return frames;
}

/* The diagonal of the box around the skin joints and animated nodes at rest, or 1. */
static double rest_size(const Survey *survey)
{
    const PlainFrame *frames = plain_nodes(survey, &(ModelAnimation){0}, 0);
    Plain low = {{INFINITY, INFINITY, INFINITY}}, high = {{-INFINITY, -INFINITY, -INFINITY}};
    for (int node = 0; node < survey->model->node_names.count; node++) {
        const ModelNode *info = &survey->model->nodes[node];
        for (int i = 0; i < 3 && (info->is_skin_joint || info->is_animated); i++) {
            low.v[i] = fmin(low.v[i], frames[node].origin.v[i]);
            high.v[i] = fmax(high.v[i], frames[node].origin.v[i]);
        }
    }
    double size = plain_distance(low, high);
    return isfinite(size) && size > 1e-6 ? size : 1;
}

/* Unlike fmax, this keeps a NaN. */
static void note(double *worst, double error)
{
    if (error > *worst || isnan(error))
        *worst = error;
}

static void compare_at(Survey *survey, const ModelAnimation *animation, const Clip *clip,
                       float time)
{
    const Skeleton *skeleton = survey->skeleton;
    ArenaMark mark = arena_mark(survey->arena);
    Row *pose = arena_take(survey->arena, pose_size(skeleton));
    Transform *got = ARENA_TAKE(survey->arena, Transform, skeleton->joint_count);
    survey->kernels->blend(skeleton, NULL, &(BlendTerm){clip, NULL, time, 1}, 1, pose);
    pose_to_model(survey->kernels, skeleton, NULL, pose, 1, got, survey->arena);

    const PlainFrame *frames = plain_nodes(survey, animation, time);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        const PlainFrame *wanted = &frames[skeleton->nodes[joint]];
        note(&survey->worst.position,
             plain_distance(plain_vector(got[joint].position), wanted->origin) / survey->size);
        note(&survey->worst.degrees,
             plain_degrees_between(plain_quat(got[joint].rotation), wanted->rotation));
    }
    for (int i = 0; i < animation->channel_count; i++) {
        const Channel *channel = &animation->channels[i];
        for (int m = 0; channel->kind == CHANNEL_SCALARS && m < channel->width; m++) {
            float weight = pose_scalar(skeleton, pose, channel->target + m);
            note(&survey->worst.morph, fabs(weight - plain_evaluate(channel, time, m).v[0]));
        }
    }
    survey->poses++;
    arena_rewind(survey->arena, mark);
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static void survey_clip(Survey *survey, int index)
{
    Error err;
    const ModelAnimation *animation = &survey->model->animations[index];
    const Clip *clip =
        model_bake_clip(survey->arena, survey->model, index, survey->skeleton, NULL, 0, &err);
    assert_non_null(clip);
    LIST(float) times = {0};
    LIST_PUSH(times, 0);
    for (int i = 0; i < animation->channel_count; i++) {
        for (int key = 0; key < animation->channels[i].key_count; key++)
            LIST_PUSH(times, animation->channels[i].times[key]);
    }
    qsort(times.items, (size_t)times.count, sizeof(float), compare_floats);
    for (int i = 0; i < times.count; i++) {
        float time = times.items[i], last = i ? times.items[i - 1] : -1;
        const float probes[] = {nextafterf(time, -1), time, nextafterf(time, INFINITY),
                                last + (time - last) * 0.3f};
        for (int probe = 0; probe < COUNT_OF(probes) && time != last; probe++)
            compare_at(survey, animation, clip, probes[probe]);
    }
    free(times.items);
}

static void survey_file(Survey *survey, const char *path)
{
    Error err;
    Model *model = model_load(WHOLE_DISK, path, &err);
    if (!model)
        fail_msg("%s", err.message);
    survey->model = model;
    survey->skeleton = model_build_skeleton(survey->arena, model, (SkeletonExtras){0}, &err);
    survey->size = rest_size(survey);
    for (int i = 0; i < model->animation_count; i++)
        survey_clip(survey, i);
    model_free(model);
    Errors worst = survey->worst;
    if (!(worst.position <= TOLERANCE.position && worst.degrees <= TOLERANCE.degrees &&
          worst.morph <= TOLERANCE.morph))
        fail_msg("%s is off by %g of its size, %g degrees, %g in weight", path, worst.position,
                 worst.degrees, worst.morph);
}

TEST(every_clip_follows_the_gltf_rules)
{
    const char *folder = getenv("ANIMD_TEST_ASSETS");
    glob_t found;
    if (!folder || !*folder || glob(arena_format(arena, "%s/*/*", folder), 0, NULL, &found) != 0) {
        print_message("Skipped the real clips: ANIMD_TEST_ASSETS names no folder of assets.\n");
        skip();
        return;
    }
    Simd simd;
    assert_true(simd_choose(NULL, &simd, &(Error){{0}}));
    Survey survey = {arena, .kernels = SIMD_PICK(simd, pose_kernels)};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (model_is_model_path(found.gl_pathv[i]))
            survey_file(&survey, found.gl_pathv[i]);
    }
    globfree(&found);
    assert_true(survey.poses > 0);
    print_message("Worst of %ld poses: %.2g of the size, %.2g degrees, %.2g in morph weight.\n",
                  survey.poses, survey.worst.position, survey.worst.degrees, survey.worst.morph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_clip_follows_the_gltf_rules),
    };
    return cmocka_run_group_tests_name("asset/every_key", tests, NULL, NULL);
}
