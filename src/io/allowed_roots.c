#include "io/allowed_roots.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static _Thread_local const AllowedRoots *raised;

/* Resolves as much of the path as exists. The rest cannot be opened anyway. */
static bool resolve(const char *path, char real[PATH_MAX])
{
    char front[PATH_MAX];
    if (snprintf(front, sizeof front, "%s%s", *path == '/' ? "" : "./", path) >= PATH_MAX)
        return false;
    while (!realpath(*front ? front : "/", real)) {
        char *slash = strrchr(front, '/');
        if (!slash)
            return false;
        *slash = 0;
    }
    return true;
}

static bool lies_in(const char *real, const char *folder)
{
    char home[PATH_MAX];
    if (!folder || !realpath(folder, home))
        return false;
    size_t length = strlen(home);
    return strncmp(real, home, length) == 0 &&
           (!real[length] || real[length] == '/' || home[length - 1] == '/');
}

bool allowed_roots_admits(const AllowedRoots *fence, const char *path, Error *err)
{
    char real[PATH_MAX];
    bool resolved = resolve(path, real);
    bool inside = resolved && (lies_in(real, fence->folder) || lies_in(real, fence->file));
    for (int i = 0; resolved && !inside && i < fence->asset_folder_count; i++)
        inside = lies_in(real, fence->asset_folders[i]);
    return inside || FAIL(err, "leads outside the script's folder and the asset folders; name the "
                               "folder that it is in with --assets");
}

void allowed_roots_raise(const AllowedRoots *fence)
{
    raised = fence;
}

bool allowed_roots_check_path(const char *path, Error *err)
{
    return !raised || allowed_roots_admits(raised, path, err);
}

bool allowed_roots_check_size(int64_t size, Error *err)
{
    return !raised || limit_allows(raised->limits, LIMIT_FILE, size, err);
}
