/* Listing folders on the disk, and locking them against other processes. */
#pragma once
#include "base/error.h"
#include "base/path.h"

/* Adds the names of its entries, sorted by strcmp. Adds none if the folder cannot be read. */
void folder_list(const char *path, PathList *names);

/* Makes a folder that only its owner may use, unless something is there. Fails unless that can then
 * be read and written. */
bool folder_make_private(const char *path, Error *err);

/* An advisory lock, which ends with the process. All zeroes holds nothing. */
typedef struct {
    bool is_held;
    int descriptor;
} FolderLock;

/* Returns 0 or an errno. Unless `wait`, that is EWOULDBLOCK if another process has the lock. */
int folder_lock(FolderLock *lock, const char *path, bool wait);
void folder_unlock(FolderLock *lock);
