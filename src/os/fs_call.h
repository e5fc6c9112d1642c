/* Calls one of libuv's file functions synchronously. For the files of os/ only. */
#pragma once
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "base/error.h"

/* Yields the result of uv_fs_NAME: a count or a descriptor, or a negated errno. Close a
 * descriptor with close(), since ThreadSanitizer does not see libuv do so. */
#define FS_CALL(name, ...)                                                                         \
    __extension__({                                                                                \
        uv_fs_t fs_request;                                                                        \
        int fs_result = uv_fs_##name(NULL, &fs_request, __VA_ARGS__, NULL);                        \
        uv_fs_req_cleanup(&fs_request);                                                            \
        fs_result;                                                                                 \
    })

/* Whether `result` is a success. If not, sets `err` in the C library's words. */
static inline bool fs_check(int result, Error *err)
{
    return result >= 0 || FAIL(err, "%s", strerror(-result));
}
