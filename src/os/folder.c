#include "os/folder.h"

#include <sys/file.h>

#include "os/file.h"
#include "os/fs_call.h"

void folder_list(const char *path, PathList *names)
{
    uv_fs_t request;
    if (uv_fs_scandir(NULL, &request, path, 0, NULL) > 0) {
        for (uv_dirent_t entry; uv_fs_scandir_next(&request, &entry) == 0;)
            LIST_PUSH(*names, memory_copy_text(entry.name));
    }
    uv_fs_req_cleanup(&request);
}

bool folder_make_private(const char *path, Error *err)
{
    int result = FS_CALL(mkdir, path, 0700);
    if (result == 0 || result == UV_EEXIST)
        result = FS_CALL(access, path, R_OK | W_OK);
    return result == 0 || file_fail_to_create(path, -result, err);
}

int folder_lock(FolderLock *lock, const char *path, bool wait)
{
    int folder = FS_CALL(open, path, O_RDONLY | O_DIRECTORY, 0);
    if (folder < 0)
        return -folder;
    if (flock(folder, LOCK_EX | (wait ? 0 : LOCK_NB)) != 0) {
        int cause = errno;
        close(folder);
        return cause;
    }
    *lock = (FolderLock){true, folder};
    return 0;
}

void folder_unlock(FolderLock *lock)
{
    if (lock->is_held)
        close(lock->descriptor);
    *lock = (FolderLock){0};
}
