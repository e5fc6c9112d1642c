#include "../check.h"
#include "load/script_load.h"

/* One node, which a clip moves for two seconds. The keys are in a file of their own. */
static const char MODEL[] =
    "{\"asset\":{\"version\":\"2.0\"},\"nodes\":[{\"name\":\"hips\"}],"
    "\"buffers\":[{\"uri\":\"keys.bin\",\"byteLength\":32}],"
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":32}],"
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":2,\"type\":\"SCALAR\"},"
    "{\"bufferView\":0,\"byteOffset\":8,\"componentType\":5126,\"count\":2,\"type\":\"VEC3\"}],"
    "\"animations\":[{\"name\":\"rise\",\"samplers\":[{\"input\":0,\"output\":1}],"
    "\"channels\":[{\"sampler\":0,\"target\":{\"node\":0,\"path\":\"translation\"}}]}]}";
static const float KEYS[] = {0, 2, 0, 0, 0, 0, 1, 0};

/* With no disk below the set. */
static Script *load(FileSet *set, FileSet *gathered, Error *err)
{
    file_set_add(set, "nowhere/a.gltf", (Bytes){(const uint8_t *)MODEL, sizeof MODEL - 1});
    ScriptOptions options = {.limits = limits_default(),
                             .files = file_set_source(set, FILES_ONLY, NULL)};
    return script_load("nowhere/a.gltf", &options, NULL, gathered, err);
}

TEST(a_model_and_its_buffer_load_with_no_disk)
{
    (void)arena;
    FileSet set = {0}, gathered = {0};
    Error err;
    file_set_add(&set, "nowhere/keys.bin", (Bytes){(const uint8_t *)KEYS, sizeof KEYS});
    file_set_add(&set, "nowhere/unused.bin", (Bytes){(const uint8_t *)KEYS, sizeof KEYS});
    Script *script = load(&set, &gathered, &err);
    if (!script)
        fail_msg("%s", err.message);
    assert_int_equal(script_definition(script)->character_names.count, 1);
    assert_int_equal(gathered.files.count, 2);
    assert_memory_equal(file_set_find(&gathered, "nowhere/keys.bin")->contents.data, KEYS,
                        sizeof KEYS);
    script_free(script);
    file_set_free(&gathered);
    file_set_free(&set);
}

TEST(a_file_that_the_source_lacks_is_named)
{
    (void)arena;
    FileSet set = {0};
    Error err;
    assert_null(load(&set, NULL, &err));
    assert_non_null(strstr(err.message, "nowhere/keys.bin"));
    file_set_free(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_model_and_its_buffer_load_with_no_disk),
        CASE(a_file_that_the_source_lacks_is_named),
    };
    return cmocka_run_group_tests_name("script/load_from_memory", tests, NULL, NULL);
}
