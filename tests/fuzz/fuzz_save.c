/* Saves and actors' states, under the script that FUZZ_SAVED_WORLD names. The world is then used,
 * since what a reader has let through often shows only then. */
#include <assert.h>

#include "fuzz.h"
#include "history/history.h"
#include "history/history_frame.h"
#include "os/disk.h"
#include "save/prediction_state.h"
#include "session/session_save.h"
#include "step/world_hash.h"

/* A script is slow to load, so it serves many inputs; but each leaves garbage in it. */
enum { INPUTS_PER_SCRIPT = 500, SIZE_OFFSET = 12 };

static Arena scratch;
static SessionSettings settings;

static CompiledScript borrow_script(void)
{
    static CompiledScript kept;
    static int inputs;
    if (inputs++ % INPUTS_PER_SCRIPT == 0) {
        settings = (SessionSettings){workers_serial(&scratch), .script.limits = small_limits(),
                                     .script.files = &disk_source};
        compiled_script_free(&kept);
        kept = compiled_script_load("main", getenv("FUZZ_SAVED_WORLD"), &settings);
    }
    script_log_as(kept.script, NULL);
    script_hooks(kept.script).retain(kept.script);
    return (CompiledScript){.script = kept.script};
}

static void pose_the_past(const World *world)
{
    ArenaMark mark = arena_mark(&scratch);
    for (int back = 0; back < world->history.frames.count; back++) {
        const HistoryFrame *page = history_frame_at(&world->history, back);
        for (int i = 0; i < page->records.count; i++)
            record_pose(page, &page->records.items[i], PHYSICS_SETS, NULL, &scratch);
    }
    arena_rewind(&scratch, mark);
}

static void use(Session *session)
{
    Buffer again = {0};
    pose_the_past(session->world);
    for (int i = 0; i < 4; i++)
        session_tick(session, true);
    pose_the_past(session->world);
    session_save(session, &again);
    buffer_free(&again);
    session_close(session);
}

static bool is_actor_state(Bytes input)
{
    return bytes_start_with(input, "ANIMDACT");
}

static void fuzz_actor_state(Bytes input)
{
    Error err;
    CompiledScript revision = borrow_script();
    Session *session = session_start("main", "", &settings, &revision);
    World *world = session->world;
    uint64_t before = world_hash(world);
    bool taken = actor_import(world->actors.items[0], input, &err) ||
                 prediction_state_load(world, input, &err);
    assert(taken || world_hash(world) == before);
    rollback_reset(session->rollback, "was loaded");
    use(session);
}

static void fuzz(Bytes input)
{
    if (is_actor_state(input)) {
        fuzz_actor_state(input);
        return;
    }
    Error err;
    save_read_heading(input, &(SaveHeading){0}, &err);
    Buffer sized = {0};
    uint64_t size = input.size;
    buffer_add(&sized, input.data, input.size);
    if (size >= SIZE_OFFSET + sizeof size)
        memcpy(sized.data + SIZE_OFFSET, &size, sizeof size);
    for (int edited = 0; edited < 2; edited++) {
        CompiledScript revision = borrow_script();
        Session *session = session_resume_compiled(
            "main", "", &settings, &revision, (ResumeInfo){buffer_bytes(&sized), edited}, &err);
        if (!session)
            break;
        use(session);
    }
    buffer_free(&sized);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* Most changes at random would only break the sizes of fields, so most are kept within a value. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    enum { SAVE_HEADER = 20, ACTOR_HEADER = 12, TYPE_NODE = 1, TYPE_AND_SIZE = 5 };
    uint8_t *chosen = NULL;
    uint32_t chosen_size = 0, values = 0, length;
    for (size_t at = is_actor_state((Bytes){data, size}) ? ACTOR_HEADER : SAVE_HEADER; at < size;) {
        at += strnlen((const char *)data + at, size - at) + 1 + TYPE_AND_SIZE;
        if (at > size || data[at - TYPE_AND_SIZE] == TYPE_NODE)
            continue;
        memcpy(&length, data + at - sizeof length, sizeof length);
        if (length && length <= size - at && (unsigned)rand_r(&seed) % ++values == 0) {
            chosen = data + at;
            chosen_size = length;
        }
        at += length;
    }
    if (!chosen || rand_r(&seed) % 8 == 0)
        return LLVMFuzzerMutate(data, size, most);
    LLVMFuzzerMutate(chosen, chosen_size, chosen_size);
    return size;
}
