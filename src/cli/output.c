#include "cli/output.h"

#include <stdio.h>
#include <string.h>

#include "base/path.h"
#include "os/file.h"

bool output_spares_model(const char *path, const Model *model, Error *err)
{
    Arena arena = {0};
    const char *folder = path_folder(&arena, model->files[0]);
    bool clashes = file_is_same(path, model->files[0]);
    for (int i = 0; i < model->reference_count; i++)
        clashes |= file_is_same(path, path_join(&arena, folder, model->references[i]));
    arena_free(&arena);
    return !clashes || FAIL(err, "%.500s: is part of the input; choose another output", path);
}

bool output_write_pair(const char *path, Bytes contents, const char *companion_path,
                       Bytes companion, Error *err)
{
    bool is_new = companion.size && !file_exists(companion_path);
    if (companion.size && !file_write(companion_path, companion, err))
        return false;
    if (file_write(path, contents, err))
        return true;
    if (is_new)
        (void)remove(companion_path);
    return false;
}
