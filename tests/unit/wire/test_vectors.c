/* The C client against protocol/vectors/. Run it from the top of the repository. */
#include <glob.h>
#include <stdio.h>

#include "../check.h"
#include "base/text.h"
#include "cli/frame_json.h"
#include "io/json_read.h"

enum { MAX_VECTOR = 1 << 20, MIN_VECTORS = 8 };

typedef void VectorCheck(Arena *arena, const cJSON *steps);

static void for_each_vector(Arena *arena, VectorCheck *check)
{
    glob_t found;
    assert_int_equal(glob("protocol/vectors/*.json", 0, NULL, &found), 0);
    assert_int_equal(glob("protocol/vectors/mixed/*.json", GLOB_APPEND, NULL, &found), 0);
    assert_true(found.gl_pathc >= MIN_VECTORS);
    uint8_t *text = arena_take(arena, MAX_VECTOR);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "rb");
        Error err;
        cJSON *vector = json_parse((Bytes){text, fread(text, 1, MAX_VECTOR, file)}, &err);
        fclose(file);
        assert_true(cJSON_GetArraySize(json_member(vector, "steps")) > 0);
        check(arena, json_member(vector, "steps"));
        cJSON_Delete(vector);
    }
    globfree(&found);
}

static Bytes message_of(Arena *arena, const cJSON *step)
{
    const char *hex = json_member(step, "message")->valuestring;
    size_t size = strlen(hex) / 2;
    uint8_t *bytes = arena_take(arena, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(hex_digit_value(hex[2 * i]) << 4 | hex_digit_value(hex[2 * i + 1]));
    return (Bytes){bytes, size};
}

/* From a block of just its size, so that a sanitizer sees any read past the end. */
static const AnimdFrame *decode(AnimdDecoder *decoder, Bytes message)
{
    void *copy = memcpy(memory_resize(NULL, message.size), message.data, message.size);
    const AnimdFrame *frame = animd_decode(decoder, copy, message.size);
    free(copy);
    return frame;
}

/* The daemon and the vectors may spell one float in different digits. */
static bool holds_floats(const char *key)
{
    static const char *const keys[] = {"position", "rotation", "joints", "morphs", "curves"};
    for (int i = 0; key && i < COUNT_OF(keys); i++) {
        if (strcmp(key, keys[i]) == 0)
            return true;
    }
    return false;
}

static void assert_same(const cJSON *got, const cJSON *wanted, bool floats, bool doubles)
{
    assert_non_null(got);
    assert_int_equal(got->type, wanted->type);
    assert_int_equal(cJSON_GetArraySize(got), cJSON_GetArraySize(wanted));
    doubles |= wanted->string && strcmp(wanted->string, "root_motion") == 0;
    floats = (floats || holds_floats(wanted->string)) && !doubles;
    if (cJSON_IsString(wanted))
        assert_string_equal(got->valuestring, wanted->valuestring);
    else if (wanted->string && strcmp(wanted->string, "interval") == 0) /* which stops there */
        assert_near(got->valuedouble, MIN(wanted->valuedouble, UINT16_MAX), 0);
    else if (floats)
        assert_near((float)got->valuedouble, (float)wanted->valuedouble, 0);
    else
        assert_near(got->valuedouble, wanted->valuedouble, 0);
    int index = 0;
    for (const cJSON *item = wanted->child; item; item = item->next, index++)
        assert_same(item->string ? json_member(got, item->string) : cJSON_GetArrayItem(got, index),
                    item, floats, doubles);
}

static void assert_rigs(const AnimdFrame *frame, const cJSON *rigs)
{
    for (int i = 0; i < frame->actor_count; i++) {
        const AnimdRig *rig = frame->actors[i].rig;
        const cJSON *wanted = json_member(rigs, rig->character);
        if (!wanted)
            continue;
        assert_near(rig->scale, (float)json_member(wanted, "scale")->valuedouble, 0);
        for (int joint = 0; joint < rig->joint_count; joint++)
            assert_int_equal(rig->parents[joint],
                             cJSON_GetArrayItem(json_member(wanted, "parents"), joint)->valueint);
    }
}

static void assert_frame(const AnimdFrame *frame, const cJSON *step)
{
    Buffer text = {0};
    Error err;
    frame_write_json(&text, frame);
    cJSON *got = json_parse(buffer_bytes(&text), &err);
    assert_same(got, json_member(step, "frame"), false, false);
    assert_int_equal(frame->is_key, cJSON_IsTrue(json_member(step, "key")));
    assert_near(frame->sequence, json_member(step, "sequence")->valuedouble, 0);
    assert_rigs(frame, json_member(step, "rigs"));
    cJSON_Delete(got);
    buffer_free(&text);
}

static void check_values(Arena *arena, const cJSON *steps)
{
    AnimdDecoder *decoder = animd_decoder_new();
    const cJSON *step;
    cJSON_ArrayForEach (step, steps) {
        const AnimdFrame *frame = decode(decoder, message_of(arena, step));
        const cJSON *error = json_member(step, "error");
        if (frame && error)
            fail_msg("it decoded, although %s", error->valuestring);
        else if (!frame && !error)
            fail_msg("%s", animd_decoder_error(decoder));
        else if (frame)
            assert_frame(frame, step);
        else
            assert_true(strlen(animd_decoder_error(decoder)) > 10);
    }
    animd_decoder_free(decoder);
}

/* Decodes the steps before `last` from their key frame, then `message` in its place. */
static bool decodes_in_place_of(Arena *arena, const cJSON *last, Bytes message)
{
    const cJSON *step = last;
    while (!cJSON_IsTrue(json_member(step, "key")))
        step = step->prev;
    AnimdDecoder *decoder = animd_decoder_new();
    ArenaMark mark = arena_mark(arena);
    for (; step != last; step = step->next)
        assert_non_null(decode(decoder, message_of(arena, step)));
    const AnimdFrame *frame = decode(decoder, message);
    Buffer text = {0};
    if (frame)
        frame_write_json(&text, frame);
    buffer_free(&text);
    arena_rewind(arena, mark);
    animd_decoder_free(decoder);
    return frame != NULL;
}

static void check_truncations(Arena *arena, const cJSON *steps)
{
    const cJSON *step;
    cJSON_ArrayForEach (step, steps) {
        Bytes message = message_of(arena, step);
        for (size_t size = 0; json_member(step, "frame") && size <= message.size; size++)
            assert_int_equal(decodes_in_place_of(arena, step, (Bytes){message.data, size}),
                             size == message.size);
    }
}

static void check_corruptions(Arena *arena, const cJSON *steps)
{
    const cJSON *step;
    uint64_t seed = 7;
    int refused = 0, tried = 0;
    cJSON_ArrayForEach (step, steps) {
        for (int round = 0; json_member(step, "frame") && round < 200; round++, tried++) {
            Bytes message = message_of(arena, step);
            for (int changes = 1 + round % 3; changes > 0; changes--)
                ((uint8_t *)message.data)[(size_t)random_between(&seed, 0, (double)message.size)] =
                    (uint8_t)random_between(&seed, 0, 256);
            refused += !decodes_in_place_of(arena, step, message);
        }
    }
    /* There is no checksum, so a changed value still decodes. */
    assert_in_range(refused, 1, tried - 1);
}

TEST(every_vector_decodes_to_its_values_or_fails_as_it_should)
{
    for_each_vector(arena, check_values);
}

TEST(a_frame_cut_short_anywhere_fails)
{
    for_each_vector(arena, check_truncations);
}

TEST(corrupt_frames_never_crash)
{
    for_each_vector(arena, check_corruptions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_vector_decodes_to_its_values_or_fails_as_it_should),
        CASE(a_frame_cut_short_anywhere_fails),
        CASE(corrupt_frames_never_crash),
    };
    return cmocka_run_group_tests_name("wire/vectors", tests, NULL, NULL);
}
