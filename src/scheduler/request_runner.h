/* Runs a client's messages on the pool, in order, each under the locks of the worlds that it names.
 *
 * A controller's message keeps those locks until it is answered, so a batch sees no ticks and no
 * changes but its own. Only one message at a time may hold several locks, which rules out deadlock.
 *
 * Any other client is a reader. It holds one world at a time, for a rationed turn of a slice. */
#pragma once
#include "rpc/rpc_message.h"
#include "scheduler/registry.h"

enum { SLICE_NANOSECONDS = 2000000 }; /* before other clients and worlds get the thread */

typedef struct {
    JobWaiter waiter; /* its job calls requests_continue */
    Registry *registry;
    Threads *threads;
    RpcMessage message;
    LIST(WorldRunner *) locked;
    WorldRunner *wanted; /* to be locked for the next request */
    bool has_multi_world_lock;
    int slices_locked;
    bool has_stepped; /* its owner may clear this */
    uint64_t locked_at;
    uint64_t deferred_at; /* when the request first made way for a tick, or 0 */
    atomic_bool has_gone, has_closed_its_side; /* the client; any thread may set these */
    uint64_t time_since_closing;               /* that its requests have been charged */
    struct {
        WorldRunner *runner; /* a reference, if the request keeps anything */
        void (*release)(void *kept);
        void *data;
    } kept;
    CompiledScript revision;
    bool compiled;
    SaveJob *save_job; /* must end before the next request */
    SaveResult save_result;
    bool saving;         /* the request is a world.save that waits to be answered */
    LIST(LogMark) marks; /* what the reply waits for, with a reference to each log */
    bool has_changed;    /* a world that has a log */
} RequestRunner;

/* Runs the rest of `message`. Returns false if it has to wait for a lock or the disk, or has not
 * finished by `slice_end`. The caller must then return without touching `requests`, and its job
 * will run again. */
bool requests_continue(RequestRunner *requests, uint64_t slice_end);

void requests_free(RequestRunner *requests);
