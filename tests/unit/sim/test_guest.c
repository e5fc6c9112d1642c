/* What the shared library does to the process that it is in. */
#include <animd/sim.h>
#include <cJSON.h>
#include <fenv.h>
#include <pthread.h>

#include "../check.h"
#include "os/file.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#define SCRIPT "tests/unit/sim/guest.lua"

static _Thread_local bool is_in_library;
static _Thread_local int bypasses;

/* A sanitizer has its own malloc. */
#ifndef __SANITIZE_ADDRESS__
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

void *malloc(size_t size)
{
    bypasses += is_in_library;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    bypasses += is_in_library;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    bypasses += is_in_library;
    return __libc_realloc(block, size);
}
#endif

typedef struct {
    Arena files;
    int64_t allocations, failing_at; /* from 1; 0 for never */
    int64_t blocks, bytes;
    unsigned mode;
    int logs, wrong_modes, wrong_sizes;
    AnimdSim *sim;
    AnimdSimStatus from_callback;
    uint64_t hash;
} Host;

static unsigned float_mode(void)
{
#if defined(__x86_64__)
    return (_mm_getcsr() & ~0x3fu) << 16 | (unsigned)fegetround();
#else
    return (unsigned)fegetround();
#endif
}

static bool begin_callback(Host *host)
{
    bool was_in_library = is_in_library;
    is_in_library = false;
    host->wrong_modes += float_mode() != host->mode;
    return was_in_library;
}

static const void *read_file(void *user, const char *path, size_t *size)
{
    Host *host = user;
    bool was_in_library = begin_callback(host);
    Bytes contents = {0};
    arena_rewind(&host->files, (ArenaMark){0});
    file_read_limited(&host->files, path, NULL, &contents, &(Error){0});
    *size = contents.size;
    is_in_library = was_in_library;
    return contents.data;
}

static void write_log(void *user, int32_t level, const char *message)
{
    (void)level;
    (void)message;
    Host *host = user;
    is_in_library = begin_callback(host);
    host->logs++;
    host->from_callback = animd_sim_step(host->sim, 1);
}

/* Keeps each size before its block, which is then aligned to no more than the header asks. */
static void *allocate(void *user, void *block, size_t old_size, size_t size)
{
    Host *host = user;
    if (size && ++host->allocations == host->failing_at)
        return NULL;
    bool was_in_library = begin_callback(host);
    uint64_t *start = block ? (uint64_t *)block - 1 : NULL;
    host->wrong_sizes += old_size != (start ? *start : 0);
    host->blocks += (size > 0) - (block != NULL);
    host->bytes += (int64_t)size - (int64_t)old_size;
    if (size) {
        start = realloc(start, size + sizeof *start);
        *start = size;
    } else {
        free(start);
    }
    is_in_library = was_in_library;
    return size ? start + 1 : NULL;
}

#define TRY(call)                                                                                  \
    do {                                                                                           \
        AnimdSimStatus status = call;                                                              \
        if (status != ANIMD_SIM_OK)                                                                \
            return status;                                                                         \
    } while (0)

static AnimdSimStatus read_all(AnimdSim *sim)
{
    static const double origin[] = {0, 1.6, 5}, direction[] = {0, 0, -1};
    AnimdSimTransform joints[256];
    const AnimdSimEvent *events;
    const AnimdSimActor *actors;
    const AnimdSimHit *hits;
    const char *vars;
    int32_t count;
    TRY(animd_sim_events(sim, 1, &events, &count));
    TRY(animd_sim_actors(sim, &actors, &count));
    TRY(animd_sim_poses(sim, &actors->name, 1, ANIMD_SIM_WORLD, joints, 256, NULL, 0));
    TRY(animd_sim_vars(sim, "ann", &vars));
    return animd_sim_query(sim, &(AnimdSimQuery){.origin = origin, .direction = direction}, &hits,
                           &count);
}

static AnimdSimStatus play(Host *host)
{
    AnimdSim *sim = host->sim;
    int32_t snapshot;
    TRY(animd_sim_load(sim, SCRIPT));
    TRY(animd_sim_spawn(sim, "walker", "ann", &(AnimdSimChange){.vars = "{\"a\": [0.1, \"b\"]}"}));
    TRY(animd_sim_step(sim, 15));
    TRY(animd_sim_snapshot(sim, &snapshot));
    TRY(animd_sim_despawn(sim, "ann"));
    TRY(animd_sim_restore(sim, snapshot));
    TRY(animd_sim_step(sim, 10));
    TRY(animd_sim_input(sim, "actor.set",
                        "{\"actor\": \"ann\", \"tick\": 20, \"params\": {\"speed\": 1.1}}"));
    TRY(animd_sim_step(sim, 10));
    TRY(read_all(sim));
    return animd_sim_hash(sim, &host->hash);
}

static AnimdSimStatus open_and_play(Host *host)
{
    host->mode = float_mode();
    is_in_library = true;
    host->sim = animd_sim_new(&(AnimdSimOptions){host, read_file, write_log, .allocate = allocate});
    AnimdSimStatus status = play(host);
    is_in_library = false;
    return status;
}

static void close_host(Host *host)
{
    animd_sim_free(host->sim);
    arena_free(&host->files);
    assert_int_equal(host->blocks, 0);
    assert_int_equal(host->bytes, 0);
    assert_int_equal(host->wrong_sizes, 0);
    assert_int_equal(host->wrong_modes, 0);
}

static Host usual_run(void)
{
    static Host host;
    if (host.sim)
        return host;
    if (open_and_play(&host) != ANIMD_SIM_OK)
        fail_msg("%s", animd_sim_error(host.sim));
    close_host(&host);
    return host;
}

static int own_json_blocks;

static void *own_json_malloc(size_t size)
{
    own_json_blocks++;
    return malloc(size);
}

TEST(all_memory_comes_from_the_hook_and_cjson_is_left_alone)
{
    cJSON_InitHooks(&(cJSON_Hooks){own_json_malloc, free});
    static const char broken[] = "?";
    assert_null(cJSON_Parse(broken));
    own_json_blocks = 0;
    assert_true(usual_run().allocations > 1000);
    assert_int_equal(bypasses, 0);
    assert_int_equal(own_json_blocks, 0);
    assert_ptr_equal(cJSON_GetErrorPtr(), broken);
    cJSON_Delete(cJSON_CreateNull());
    assert_int_equal(own_json_blocks, 1);
}

static void fail_at(int64_t allocation)
{
    Host host = {.failing_at = allocation};
    AnimdSimStatus status = open_and_play(&host);
    /* Lua's tables grow by their keys' addresses, so the count varies a little. */
    if (host.allocations >= allocation) {
        assert_int_equal(status, ANIMD_SIM_NO_MEMORY);
        assert_contains(animd_sim_error(host.sim), "memory");
        assert_int_equal(host.blocks, host.sim != NULL);
        assert_int_equal(animd_sim_step(host.sim, 1), ANIMD_SIM_NO_MEMORY);
    }
    close_host(&host);
}

/* Most allocations are for loading, so these are denser toward the end. With ANIMD_TEST_EVERY=1,
 * which takes minutes, it is every one. */
TEST(running_out_of_memory_anywhere_is_an_error_and_leaks_nothing)
{
    int64_t all = usual_run().allocations;
    const char *every = getenv("ANIMD_TEST_EVERY");
    for (int64_t n = 1; n < all; n += every ? strtol(every, NULL, 10) : 1 + n / 2) {
        fail_at(n);
        if (!every)
            fail_at(all - n);
    }
}

TEST(a_steady_world_takes_no_more_memory)
{
    Host host = {0};
    int64_t most[2] = {0};
    assert_int_equal(open_and_play(&host), ANIMD_SIM_OK);
    for (int i = 0; i < 4000; i++) {
        assert_int_equal(animd_sim_input(host.sim, "actor.send",
                                         "{\"actor\": \"ann\", \"name\": \"hi\", \"data\": [1]}"),
                         ANIMD_SIM_OK);
        assert_int_equal(animd_sim_step(host.sim, 1), ANIMD_SIM_OK);
        assert_int_equal(read_all(host.sim), ANIMD_SIM_OK);
        most[i / 2000] = MAX(most[i / 2000], host.blocks);
    }
    assert_true(most[1] < most[0] + 200);
    close_host(&host);
}

TEST(the_hosts_floating_point_mode_changes_nothing_and_is_kept)
{
    uint64_t wanted = usual_run().hash;
    fenv_t usual;
    fegetenv(&usual);
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | 0x8040); /* flush to zero, and denormals are zero */
#endif
    feclearexcept(FE_ALL_EXCEPT);
    Host host = {0};
    AnimdSimStatus status = open_and_play(&host);
    unsigned mode = float_mode();
    int flags = fetestexcept(FE_ALL_EXCEPT);
    animd_sim_free(host.sim);
    host.sim = NULL;
    fesetenv(&usual);
    assert_int_equal(status, ANIMD_SIM_OK);
    assert_int_equal(host.hash, wanted);
    assert_int_equal(mode, host.mode);
    assert_int_equal(flags, 0);
    close_host(&host);
}

static void *play_on_thread(void *host)
{
    open_and_play(host);
    return NULL;
}

TEST(handles_run_on_threads_at_once)
{
    Host hosts[4] = {0};
    pthread_t threads[COUNT_OF(hosts)];
    for (int i = 0; i < COUNT_OF(hosts); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, play_on_thread, &hosts[i]), 0);
    for (int i = 0; i < COUNT_OF(hosts); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(hosts[i].hash, usual_run().hash);
        close_host(&hosts[i]);
    }
}

TEST(a_callback_cannot_call_its_own_handle)
{
    Host host = usual_run();
    assert_true(host.logs > 0);
    assert_int_equal(host.from_callback, ANIMD_SIM_REFUSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(all_memory_comes_from_the_hook_and_cjson_is_left_alone),
        CASE(running_out_of_memory_anywhere_is_an_error_and_leaks_nothing),
        CASE(a_steady_world_takes_no_more_memory),
        CASE(the_hosts_floating_point_mode_changes_nothing_and_is_kept),
        CASE(handles_run_on_threads_at_once),
        CASE(a_callback_cannot_call_its_own_handle),
    };
    return cmocka_run_group_tests_name("sim/guest", tests, NULL, NULL);
}
