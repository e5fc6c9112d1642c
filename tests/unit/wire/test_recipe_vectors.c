/* The decoder against protocol/vectors/recipes/. Run it from the top of the repository. */
#include <cjson/cJSON.h>
#include <glob.h>
#include <stdio.h>

#include "../check.h"
#include "wire/decoder.h"

static const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static void check_integer(const cJSON *expected, int64_t value)
{
    assert_true(cJSON_IsNumber(expected));
    assert_int_equal((int64_t)expected->valuedouble, value);
}

static void check_integers(const cJSON *expected, const int64_t *values, int count)
{
    assert_int_equal(cJSON_GetArraySize(expected), count);
    for (int i = 0; i < count; i++)
        check_integer(cJSON_GetArrayItem(expected, i), values[i]);
}

static void check_counter(const cJSON *expected, Counter counter)
{
    check_integers(expected, (int64_t[]){counter.count, counter.velocity, counter.size}, 3);
}

static void check_op(const cJSON *expected, const CodedOp *op)
{
    check_integers(member(expected, "head"), (int64_t[]){op->kind, op->layer, op->index}, 3);
    check_counter(member(expected, "time"), op->time);
    check_counter(member(expected, "weight"), op->weight);
    const cJSON *pose = member(expected, "pose"), *elements = member(pose, "elements");
    assert_int_equal(!pose, !op->pose);
    if (!op->pose)
        return;
    check_integer(member(pose, "base"), op->pose->base);
    check_integer(member(pose, "depth"), op->pose->depth);
    assert_int_equal(cJSON_GetArraySize(elements), op->pose->elements.count);
    for (int i = 0; i < op->pose->elements.count; i++) {
        PoseElement element = op->pose->elements.items[i];
        check_integers(cJSON_GetArrayItem(elements, i), (int64_t[]){element.index, element.count},
                       2);
    }
}

static void check_actor(const cJSON *expected, const DecodedActor *actor)
{
    const RecipeRecord *record = &actor->recipe;
    check_integer(member(expected, "id"), actor->id);
    check_integer(member(expected, "level"), record->level);
    check_integer(member(expected, "gap"), record->gap);
    check_integer(member(expected, "parent"), record->parent);
    check_integer(member(expected, "joint"), record->joint);
    check_integer(member(expected, "commands"), record->commands.count);
    assert_int_equal(cJSON_GetArraySize(member(expected, "numbers")), record->numbers.count);
    for (int i = 0; i < record->numbers.count; i++)
        check_counter(cJSON_GetArrayItem(member(expected, "numbers"), i), record->numbers.items[i]);
    assert_int_equal(cJSON_GetArraySize(member(expected, "ops")), record->ops.count);
    for (int i = 0; i < record->ops.count; i++)
        check_op(cJSON_GetArrayItem(member(expected, "ops"), i), &record->ops.items[i]);
}

static Bytes message_of(const cJSON *step, Arena *arena)
{
    const char *hex = member(step, "message")->valuestring;
    size_t size = strlen(hex) / 2;
    uint8_t *data = arena_take(arena, size);
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)strtol((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    return (Bytes){data, size};
}

/* Each length of the step's message but the whole fails, after the steps before it. */
static void check_cuts(const cJSON *steps, const cJSON *step, Arena *arena)
{
    Bytes whole = message_of(step, arena);
    for (size_t size = 0; size < whole.size; size++) {
        Decoder decoder = {0};
        ArenaMark mark = arena_mark(arena);
        for (const cJSON *before = steps->child; before != step; before = before->next)
            decoder_read(&decoder, message_of(before, arena), &(Error){0});
        assert_false(decoder_read(&decoder, (Bytes){whole.data, size}, &(Error){0}));
        arena_rewind(arena, mark);
    }
}

static void check_steps(const cJSON *steps)
{
    Decoder decoder = {0};
    Arena arena = {0};
    for (const cJSON *step = steps->child; step; step = step->next) {
        const cJSON *records = member(step, "records");
        assert_int_equal(decoder_read(&decoder, message_of(step, &arena), &(Error){0}), !!records);
        assert_int_equal(cJSON_GetArraySize(records), decoder.actors.count);
        for (int i = 0; i < decoder.actors.count; i++)
            check_actor(cJSON_GetArrayItem(records, i), &decoder.actors.items[i]);
        if (records)
            check_cuts(steps, step, &arena);
    }
    decoder_free(&decoder);
    arena_free(&arena);
}

TEST(each_vector_decodes_to_its_records)
{
    static char text[1 << 20];
    glob_t found;
    assert_int_equal(glob("protocol/vectors/recipes/*.json", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "r");
        assert_non_null(file);
        cJSON *vector = cJSON_ParseWithLength(text, fread(text, 1, sizeof text, file));
        fclose(file);
        assert_non_null(vector);
        check_steps(member(vector, "steps"));
        cJSON_Delete(vector);
    }
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(each_vector_decodes_to_its_records)};
    return cmocka_run_group_tests_name("wire/recipe_vectors", tests, NULL, NULL);
}
