#include <animd.h>

#include "../check.h"

static const char *const NAMES[] = {"upper", "lower"};
static const AnimdRig RIG = {"arm", NAMES, NAMES, NULL, (const int32_t[]){-1, 0}, 2, 1, 0, 1, 2};

/* One actor, which is at x = tick and has turned its first joint by `degrees` about Z. */
typedef struct {
    int tick;
    double degrees;
    uint32_t teleports, epoch;
    bool absent, negated;
    uint16_t age, interval; /* it is where it was `age` ticks before */
} Moment;

static void add(AnimdTimeline *timeline, Moment moment, double now)
{
    double half = moment.degrees * M_PI / 360, sign = moment.negated ? -1 : 1;
    AnimdTransform joints[] = {
        {{0, 0, 0}, {0, 0, (float)(sign * sin(half)), (float)(sign * cos(half))}, {1, 1, 1}},
        {{1, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}}};
    float morph = (float)moment.tick / 100;
    AnimdActor actor = {"ann",
                        &RIG,
                        joints,
                        &morph,
                        NULL,
                        {{moment.tick, 0, 0}, 0},
                        1,
                        moment.teleports,
                        {(float)(moment.tick - moment.age), 0, 0},
                        {0, 0, 0, 1},
                        moment.age,
                        moment.interval};
    animd_timeline_add(timeline,
                       &(AnimdFrame){"main", &actor, moment.tick, moment.tick / 60.0, 60,
                                     .actor_count = !moment.absent, .epoch = moment.epoch,
                                     .sequence = (uint32_t)moment.tick},
                       now);
}

static AnimdTimeline *timeline_of(Moment first, Moment second)
{
    AnimdTimeline *timeline = animd_timeline_new(0.1);
    add(timeline, first, 0);
    add(timeline, second, 0.1);
    return timeline;
}

static double x_at(AnimdTimeline *timeline, double tick)
{
    return animd_timeline_at(timeline, tick / 60)->actors[0].position[0];
}

TEST(between_two_frames_everything_is_blended)
{
    AnimdTimeline *timeline = timeline_of((Moment){.tick = 6, .degrees = 20},
                                          (Moment){.tick = 12, .degrees = 80, .negated = true});
    const AnimdActor *actor = animd_find_actor(animd_timeline_at(timeline, 9 / 60.0), "ann");
    assert_near(actor->position[0], 9, 1e-5);
    assert_near(actor->root_motion.position[0], 9, 1e-5);
    assert_near(actor->morphs[0], 0.09, 1e-6);
    /* The shorter way is 50 degrees, and the rig's scale of 2 is the length of the bone. */
    AnimdTransform world[2];
    animd_joint_transforms(actor, ANIMD_WORLD_SPACE, world);
    assert_near(world[1].position[0], 9 + 2 * cos(50 * M_PI / 180), 1e-5);
    assert_near(world[1].position[1], 2 * sin(50 * M_PI / 180), 1e-5);
    assert_near(x_at(timeline, 7.5), 7.5, 1e-5);
    animd_timeline_free(timeline);
}

TEST(playing_clips_are_followed_from_slot_to_slot)
{
    /* Earlier, later and halfway: a loop's seam, a finished clip, a change of slot, a restart, and
     * five clips for four slots. */
    static const float cases[][3][16] = {
        {{3, 990, 1000, 1}, {3, 30, 1000, 1}, {3, 10, 1000, 1}},
        {{3, 1000, 1000, 1}, {3, 1000, 1000, 1}, {3, 1000, 1000, 1}},
        {{3.002f, 100, 1000, 1},
         {1, 20, 500, 0.5f, 2.998f, 200, 1000, 0.5f},
         {3, 150, 1000, 0.75f, 1, 20, 500, 0.25f}},
        {{3, 600, 1000, 1},
         {3, 10, 1000, 0.2f, 3, 620, 1000, 0.8f},
         {3, 610, 1000, 0.9f, 3, 10, 1000, 0.1f}},
        {{1, 0, 0, 0.1f, 2, 0, 0, 0.2f, 3, 0, 0, 0.3f, 4, 0, 0, 0.4f},
         {5, 0, 0, 1},
         {5, 0, 0, 0.5f, 4, 0, 0, 0.2f, 3, 0, 0, 0.15f, 2, 0, 0, 0.1f}}};
    const char *names[16];
    for (int i = 0; i < 16; i++)
        names[i] = i ? "" : "clip.0";
    AnimdRig rig = {.character = "walker", .curve_names = names, .curve_count = 16};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        AnimdTimeline *timeline = animd_timeline_new(0.1);
        for (int tick = 0; tick < 2; tick++) {
            AnimdActor actor = {"ann", &rig, .curves = cases[i][tick]};
            AnimdFrame frame = {
                "main", &actor, tick, tick, 1, .actor_count = 1, .sequence = (uint32_t)tick};
            animd_timeline_add(timeline, &frame, tick);
        }
        const float *curves = animd_timeline_at(timeline, 0.5)->actors[0].curves;
        for (int curve = 0; curve < 16; curve++)
            assert_near(curves[curve], cases[i][2][curve], 1e-4);
        animd_timeline_free(timeline);
    }
}

TEST(it_does_not_extrapolate)
{
    AnimdTimeline *timeline = animd_timeline_new(0.1);
    assert_null(animd_timeline_sample(timeline, 5));
    animd_timeline_free(timeline);
    timeline = timeline_of((Moment){.tick = 6}, (Moment){.tick = 12});
    assert_near(x_at(timeline, 0), 6, 0);
    assert_near(x_at(timeline, 100), 12, 0);
    animd_timeline_free(timeline);
}

TEST(it_does_not_blend_across_a_teleport_an_epoch_or_a_despawn)
{
    const Moment seconds[] = {
        {.tick = 12, .teleports = 1}, {.tick = 12, .epoch = 1}, {.tick = 12, .absent = true}};
    for (int i = 0; i < COUNT_OF(seconds); i++) {
        AnimdTimeline *timeline = timeline_of((Moment){.tick = 6}, seconds[i]);
        assert_near(x_at(timeline, 11.9), 6, 0);
        if (seconds[i].absent)
            assert_null(animd_find_actor(animd_timeline_at(timeline, 12 / 60.0), "ann"));
        else
            assert_near(x_at(timeline, 12), 12, 0);
        animd_timeline_free(timeline);
    }
}

TEST(a_world_that_goes_back_in_time_is_shown_at_once)
{
    AnimdTimeline *timeline = timeline_of((Moment){.tick = 600}, (Moment){.tick = 606});
    assert_near(animd_timeline_sample(timeline, 0.15)->actors[0].position[0], 603, 0.01);
    add(timeline, (Moment){.tick = 30, .epoch = 1}, 0.2);
    assert_near(animd_timeline_sample(timeline, 0.2)->actors[0].position[0], 30, 0);
    animd_timeline_free(timeline);
}

/* Frames at 20 Hz arrive up to 40 ms late, and are drawn at 100 Hz: 0.6 ticks apart. */
static void assert_smooth(AnimdTimeline *timeline, int *tick, double start, double seconds)
{
    uint64_t seed = 2;
    double due = start, last = 0, lag = start - *tick / 60.0;
    for (int draw = 0; draw < seconds * 100; draw++) {
        double now = start + draw / 100.0;
        for (; due <= now; due = lag + *tick / 60.0 + random_between(&seed, 0, 0.04)) {
            add(timeline, (Moment){.tick = *tick}, due);
            *tick += 3;
        }
        double x = animd_timeline_sample(timeline, now)->actors[0].position[0];
        assert_true(x >= last);
        if (draw > 600) {
            assert_near(x - last, 0.6, 0.1);
            assert_near(now - lag - x / 60, 0.15 + 0.02, 0.02);
        }
        last = x;
    }
}

TEST(jittery_frames_give_steady_motion_before_and_after_a_pause)
{
    AnimdTimeline *timeline = animd_timeline_new(0.15);
    int tick = 0;
    assert_smooth(timeline, &tick, 1000, 10);
    assert_smooth(timeline, &tick, 1030, 10);
    animd_timeline_free(timeline);
}

TEST(the_usual_delay_comes_back_after_a_change_of_latency)
{
    static const double changes[] = {0.2, 0.1, -0.1, -0.2};
    for (int i = 0; i < 4; i++) {
        AnimdTimeline *timeline = animd_timeline_new(ANIMD_DEFAULT_DELAY);
        for (int tick = 0; tick <= 132; tick += 3) {
            AnimdFrame frame = {
                "main", NULL, tick, tick / 60.0, 60, .sequence = (uint32_t)tick, .interval = 3};
            animd_timeline_add(timeline, &frame, frame.time + (tick >= 60) * changes[i]);
        }
        assert_near(animd_timeline_sample(timeline, 2.2 + changes[i])->time, 2.2 - 0.15, 0.01);
        animd_timeline_free(timeline);
    }
}

TEST(positions_are_exact_under_uneven_scale)
{
    /* The upper joint stretches X threefold, and the lower one is turned a quarter about Z. */
    const AnimdTransform joints[] = {
        {{0, 1, 0}, {0, 0, 0, 1}, {3, 1, 1}},
        {{1, 0, 0}, {0, 0, (float)M_SQRT1_2, (float)M_SQRT1_2}, {1, 1, 1}}};
    /* The actor is turned half round about Y. */
    const AnimdActor actor = {"ann", &RIG, joints, .position = {10, 0, 0},
                              .rotation = {0, 1, 0, 0}};
    const float wanted[16] = {0, 2, 0, 0, 6, 0, 0, 0, 0, 0, -2, 0, 4, 2, 0, 1};
    float matrices[32];
    animd_joint_matrices(&actor, ANIMD_WORLD_SPACE, matrices);
    for (int i = 0; i < 16; i++)
        assert_near(matrices[16 + i], wanted[i], 1e-5);
    AnimdTransform model[2];
    animd_joint_transforms(&actor, ANIMD_MODEL_SPACE, model);
    assert_near(model[animd_find_joint(&RIG, "lower")].position[0], 6, 1e-6);
    assert_near(model[1].rotation[2], M_SQRT1_2, 1e-6);
    assert_int_equal(animd_find_joint(&RIG, "hand"), -1);
    assert_false(animd_joint_transform(&actor, "hand", ANIMD_WORLD_SPACE, model));
    assert_true(animd_joint_transform(&actor, "lower", ANIMD_WORLD_SPACE, model));
    assert_near(model[0].position[0], 4, 1e-5);
}

TEST(an_actor_at_a_lower_rate_is_blended_between_its_own_poses)
{
    AnimdTimeline *timeline = animd_timeline_new(ANIMD_DEFAULT_DELAY);
    for (int tick = 0; tick <= 14; tick++)
        add(timeline, (Moment){tick, .age = (uint16_t)(tick % 6), .interval = 6}, tick / 60.0);
    for (int half = 0; half <= 28; half++)
        assert_near(animd_timeline_at(timeline, half / 120.0)->actors->position[0],
                    MIN(half / 2.0, 12), 1e-5);
    /* Six ticks and 50 ms behind, since these frames have no interval of their own. */
    assert_near(animd_timeline_sample(timeline, 14 / 60.0)->actors->position[0], 5, 1e-4);
    animd_timeline_free(timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(between_two_frames_everything_is_blended),
        CASE(playing_clips_are_followed_from_slot_to_slot),
        CASE(an_actor_at_a_lower_rate_is_blended_between_its_own_poses),
        CASE(it_does_not_extrapolate),
        CASE(it_does_not_blend_across_a_teleport_an_epoch_or_a_despawn),
        CASE(a_world_that_goes_back_in_time_is_shown_at_once),
        CASE(jittery_frames_give_steady_motion_before_and_after_a_pause),
        CASE(the_usual_delay_comes_back_after_a_change_of_latency),
        CASE(positions_are_exact_under_uneven_scale),
    };
    return cmocka_run_group_tests_name("client/timeline", tests, NULL, NULL);
}
