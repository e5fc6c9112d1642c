/* The C client's hair. Run it from the top of the repository. */
#include "../check.h"
#include "animd.h"
#include "base/text.h"
#include "io/json_read.h"
#include "math/geometry.h"
#include "os/file.h"

static cJSON *read_vector(Arena *arena)
{
    Bytes text;
    Error err;
    assert_true(file_read(arena, "protocol/vectors/hair/guides.json", &text, &err));
    return json_parse(text, &err);
}

static Bytes message_of(Arena *arena, const cJSON *step)
{
    const char *hex = json_member(step, "message")->valuestring;
    uint8_t *data = arena_take(arena, strlen(hex) / 2);
    for (size_t i = 0; hex[2 * i]; i++)
        data[i] = (uint8_t)(16 * hex_digit_value(hex[2 * i]) + hex_digit_value(hex[2 * i + 1]));
    return (Bytes){data, strlen(hex) / 2};
}

static void check_head(const AnimdHair *hair, const cJSON *head)
{
    assert_string_equal(hair->actor, json_member(head, "actor")->valuestring);
    assert_int_equal(hair->strand_count, cJSON_GetArraySize(json_member(head, "strands")));
    for (int strand = 0; strand < hair->strand_count; strand++) {
        const cJSON *points = cJSON_GetArrayItem(json_member(head, "strands"), strand);
        const cJSON *neighbours = cJSON_GetArrayItem(json_member(head, "neighbours"), strand);
        assert_int_equal(hair->counts[strand], cJSON_GetArraySize(points));
        assert_int_equal(hair->neighbours[2 * strand + 1], neighbours->child->next->valueint);
        for (int i = 0; i < 3 * hair->points; i++) {
            const cJSON *point = cJSON_GetArrayItem(points, MIN(i / 3, hair->counts[strand] - 1));
            assert_near(hair->positions[3 * strand * hair->points + i],
                        (float)cJSON_GetArrayItem(point, i % 3)->valuedouble, 0);
        }
    }
}

TEST(the_vector_decodes_and_a_timeline_blends_it)
{
    cJSON *vector = read_vector(arena);
    AnimdDecoder *decoder = animd_decoder_new();
    AnimdTimeline *timeline = animd_timeline_new(1);
    const cJSON *step;
    cJSON_ArrayForEach (step, json_member(vector, "steps")) {
        Bytes message = message_of(arena, step);
        const AnimdFrame *frame = animd_decode(decoder, message.data, message.size);
        assert_int_equal(frame->hair_count, cJSON_GetArraySize(json_member(step, "heads")));
        for (int i = 0; i < frame->hair_count; i++)
            check_head(&frame->hair[i], cJSON_GetArrayItem(json_member(step, "heads"), i));
        animd_timeline_add(timeline, frame, frame->time);
    }
    animd_decoder_free(decoder);
    const double ticks[] = {2, 2.25, 3};
    float shown[3][3 * 4 * 3];
    for (int i = 0; i < 3; i++)
        memcpy(shown[i], animd_timeline_at(timeline, ticks[i] / 60)->hair->positions,
               sizeof *shown);
    assert_memory_not_equal(shown[0], shown[2], sizeof *shown);
    for (int i = 0; i < COUNT_OF(*shown); i++)
        assert_near(shown[1][i], 0.75 * shown[0][i] + 0.25 * shown[2][i], 1e-6);
    animd_timeline_free(timeline);
    cJSON_Delete(vector);
}

TEST(frames_that_are_cut_short_fail_and_corrupt_ones_never_crash)
{
    cJSON *vector = read_vector(arena);
    const cJSON *steps = json_member(vector, "steps");
    Bytes key = message_of(arena, steps->child), delta = message_of(arena, steps->child->next);
    AnimdDecoder *decoder = animd_decoder_new();
    for (size_t size = 0; size < key.size; size++)
        assert_null(animd_decode(decoder, key.data, size));
    for (size_t size = 0; size < delta.size; size++) {
        assert_non_null(animd_decode(decoder, key.data, key.size));
        assert_null(animd_decode(decoder, delta.data, size));
    }
    for (size_t bit = 0; bit < 8 * (key.size + delta.size); bit++) {
        uint8_t *byte =
            (uint8_t *)(bit / 8 < key.size ? key.data + bit / 8 : delta.data + bit / 8 - key.size);
        *byte ^= (uint8_t)(1 << bit % 8);
        animd_decode(decoder, key.data, key.size);
        animd_decode(decoder, delta.data, delta.size);
        *byte ^= (uint8_t)(1 << bit % 8);
    }
    animd_decoder_free(decoder);
    cJSON_Delete(vector);
}

/* Three guides that follow y = z * z, from the corners of a right triangle. */
static AnimdHair parabolas(void)
{
    static const float positions[] = {0, 0, 0, 0, 1, 1, 0, 4, 2, 0, 9, 3, 1, 0, 0, 1, 1,  1,
                                      1, 4, 2, 1, 9, 3, 0, 1, 0, 0, 2, 1, 0, 5, 2, 0, 10, 3};
    static const uint8_t counts[] = {4, 4, 4};
    static const int32_t neighbours[] = {1, 2, 0, 2, 0, 1};
    return (AnimdHair){.positions = positions,
                       .counts = counts,
                       .neighbours = neighbours,
                       .strand_count = 3,
                       .points = 4,
                       .rotation = {0, 0, 0, 1},
                       .scale = 1};
}

TEST(a_spline_follows_a_parabola_and_is_put_in_the_world)
{
    AnimdHair hair = parabolas();
    hair.rotation[1] = hair.rotation[3] = sqrtf(0.5f);
    hair.position[2] = 5;
    hair.scale = 2;
    Vec3 *points = ARENA_NEW(arena, Vec3, 3 * 7);
    animd_grow_hair(&hair, &(AnimdHairLook){.samples = 7}, points->raw);
    /* Half way is (0, 2.25, 1.5), and a quarter turn about Y takes Z to X. */
    assert_near(glms_vec3_distance(points[3], VEC3(3, 4.5f, 5)), 0, 1e-5);
    assert_near(glms_vec3_distance(points[6], VEC3(6, 18, 5)), 0, 1e-5);
}

TEST(followers_fill_the_triangle_of_their_guides)
{
    AnimdHair hair = parabolas();
    AnimdHairLook look = {.followers = 200, .samples = 2, .spread = 1};
    int count = animd_hair_strand_count(&hair, &look);
    Vec3 *points = ARENA_NEW(arena, Vec3, 2 * count);
    animd_grow_hair(&hair, &look, points->raw);
    double mean = 0;
    for (int strand = 0; strand < count; strand++) {
        Vec3 root = points[2 * strand];
        assert_true(root.x >= 0 && root.y >= 0 && root.x + root.y <= 1.00001f);
        mean += root.x / (float)count;
    }
    assert_near(mean, 1.0 / 3, 0.03);
    /* The JavaScript client's test has the same place for this one. */
    assert_near(glms_vec3_distance(points[2 * 5], VEC3(0.132256f, 0.690451f, 0)), 0, 1e-5);
}

TEST(ribbons_taper_and_face_the_eye_from_anywhere)
{
    const Vec3 points[] = {{{0, 0, 0}}, {{0, 0, 1}}, {{0, 0, 1}}, {{0, 0, 1}}, {{0, 1, 2}}};
    const AnimdHairLook look = {.samples = 5, .width = 0.02f, .taper = 0.5f};
    uint64_t random = 1;
    for (int turn = 0; turn < 200; turn++) {
        /* The first looks straight along the strand. */
        Vec3 eye = VEC3(0, 0, -3), edges[2];
        for (int axis = 0; turn && axis < 3; axis++)
            eye.raw[axis] = (float)random_between(&random, -10, 10);
        AnimdHairVertex vertices[10];
        animd_hair_ribbons(points->raw, 1, &look, eye.raw, vertices);
        for (int i = 0; i < 5; i++) {
            memcpy(edges[0].raw, vertices[2 * i].position, sizeof(Vec3));
            memcpy(edges[1].raw, vertices[2 * i + 1].position, sizeof(Vec3));
            Vec3 sight = glms_vec3_normalize(glms_vec3_sub(eye, points[i]));
            double seen = glms_vec3_norm(glms_vec3_cross(glms_vec3_sub(edges[1], edges[0]), sight));
            assert_near(seen, 0.02 * (1 - 0.5 * i * i / 16), 1e-5);
        }
    }
    uint32_t indices[12];
    animd_hair_indices(2, &(AnimdHairLook){.samples = 2}, indices);
    assert_memory_equal(indices, ((uint32_t[]){0, 1, 2, 2, 1, 3, 4, 5, 6, 6, 5, 7}),
                        sizeof indices);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_vector_decodes_and_a_timeline_blends_it),
        CASE(frames_that_are_cut_short_fail_and_corrupt_ones_never_crash),
        CASE(a_spline_follows_a_parabola_and_is_put_in_the_world),
        CASE(followers_fill_the_triangle_of_their_guides),
        CASE(ribbons_taper_and_face_the_eye_from_anywhere),
    };
    return cmocka_run_group_tests_name("client/hair", tests, NULL, NULL);
}
