#include "os/disk.h"

#include <limits.h>
#include <string.h>

#include "os/file.h"
#include "os/folder.h"

/* Resolves as much of the path as exists. The rest cannot be opened anyway. */
static const char *resolve(Arena *arena, const char *path)
{
    char *front = arena_format(arena, "%s%s", *path == '/' ? "" : "./", path);
    if (strlen(front) >= PATH_MAX)
        return NULL;
    for (;;) {
        const char *real = file_real_path(arena, *front ? front : "/");
        char *slash = strrchr(front, '/');
        if (real || !slash)
            return real;
        *slash = 0;
    }
}

static bool is_inside(Arena *arena, const char *real, const char *folder)
{
    const char *root = folder ? file_real_path(arena, folder) : NULL;
    if (!root)
        return false;
    size_t length = strlen(root);
    return strncmp(real, root, length) == 0 &&
           (!real[length] || real[length] == '/' || root[length - 1] == '/');
}

bool allowed_roots_admits(const AllowedRoots *roots, const char *path, Error *err)
{
    Arena arena = {0};
    const char *real = resolve(&arena, path);
    bool inside =
        real && (is_inside(&arena, real, roots->folder) || is_inside(&arena, real, roots->file));
    for (int i = 0; real && !inside && i < roots->asset_folder_count; i++)
        inside = is_inside(&arena, real, roots->asset_folders[i]);
    arena_free(&arena);
    return inside || FAIL(err, "leads outside the script's folder and the asset folders; name the "
                               "folder that it is in with --assets");
}

static bool disk_allow(FileAccess files, const char *path, Error *err)
{
    return !files.roots || allowed_roots_admits(files.roots, path, err);
}

static bool disk_read(FileAccess files, Arena *arena, const char *path, Bytes *contents, Error *err)
{
    if (!disk_allow(files, path, err))
        return FAIL_IN(err, "%.500s: ", path);
    return file_read_limited(arena, path, files.roots ? files.roots->limits : NULL, contents, err);
}

static bool disk_exists(FileAccess files, const char *path)
{
    (void)files;
    return file_exists(path);
}

static bool disk_are_same(FileAccess files, const char *path, const char *other)
{
    (void)files;
    return file_is_same(path, other);
}

static void disk_list(FileAccess files, const char *folder, PathList *names)
{
    (void)files;
    folder_list(folder, names);
}

const FileSource disk_source = {disk_read, disk_allow, disk_exists, disk_are_same, disk_list};
