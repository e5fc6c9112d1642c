#include "../check.h"
#include "asset/model_file.h"
#include "base/path.h"
#include "gltf/uri.h"
#include "model/model.h"
#include "os/file.h"

TEST(folders_are_split_off_and_joined_on)
{
    assert_string_equal(path_folder(arena, "a.glb"), ".");
    assert_string_equal(path_folder(arena, "/a.glb"), "/");
    assert_string_equal(path_folder(arena, "x/y/a.glb"), "x/y");
    assert_string_equal(path_join(arena, ".", "a"), "a");
    assert_string_equal(path_join(arena, "x", "/a"), "/a");
    assert_string_equal(path_join(arena, "x", "a"), "x/a");
    assert_string_equal(path_join(arena, "/", "a"), "/a");
}

TEST(a_folder_is_not_a_file)
{
    Error err;
    assert_false(file_exists("."));
    assert_false(file_read(arena, ".", &(Bytes){0}, &err));
    assert_string_equal(err.message, ".: is a folder, where a file should be");
}

TEST(one_file_has_many_spellings)
{
    assert_true(file_is_same(".", "././/."));
    assert_false(file_is_same("/", "/dev"));
    assert_false(file_is_same("", ""));
}

TEST(models_are_known_by_their_ending_in_any_case)
{
    assert_true(model_is_model_path("a.GLB") && model_is_model_path("a.b.gltf"));
    assert_true(model_is_model_path("a.vrm") && model_is_model_path("a.Vrma"));
    assert_false(model_is_model_path("a.glb/b.lua") || model_is_model_path("glb"));
}

/* The vectors of RFC 4648, and one without its padding. */
TEST(base64_is_decoded)
{
    static const char *const texts[] = {"",         "Zg==",    "Zm8=",    "Zm9v",
                                        "Zm9vYg==", "Zm9vYmE", "Zm9vYmFy"};
    Error err;
    Bytes data;
    for (int size = 0; size < COUNT_OF(texts); size++) {
        assert_true(uri_decode_data(arena, arena_format(arena, "data:a/b;base64,%s", texts[size]),
                                    &data, &err));
        assert_int_equal(data.size, size);
        assert_memory_equal(data.data, "foobar", data.size);
    }
    assert_false(uri_decode_data(arena, "data:a/b;base64,Zg=g", &data, &err));
    assert_false(uri_decode_data(arena, "data:a/b;base64", &data, &err));
    assert_false(uri_decode_data(arena, "data:,Zg==", &data, &err));
}

TEST(percent_escapes_are_decoded_and_lone_percents_kept)
{
    Error err;
    const char *path;
    assert_true(uri_decode_path(arena, "a%20b/caf%C3%a9 100%.%00%4", &path, &err));
    assert_string_equal(path, "a b/café 100%.%00%4");
    assert_false(uri_decode_path(arena, "scheme:a.bin", &path, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(folders_are_split_off_and_joined_on),
        CASE(a_folder_is_not_a_file),
        CASE(one_file_has_many_spellings),
        CASE(models_are_known_by_their_ending_in_any_case),
        CASE(base64_is_decoded),
        CASE(percent_escapes_are_decoded_and_lone_percents_kept),
    };
    return cmocka_run_group_tests_name("asset/paths", tests, NULL, NULL);
}
