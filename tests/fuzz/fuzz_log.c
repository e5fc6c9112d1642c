/* The file of a write-ahead log, replayed after a save of the script that FUZZ_SAVED_WORLD names.
 */
#include "fuzz.h"
#include "os/disk.h"
#include "session/log_header.h"
#include "session/log_tail.h"
#include "session/session_log.h"
#include "session/session_save.h"

static Arena scratch;
static SessionSettings settings;

static Bytes first_save(const char *script)
{
    static Buffer save;
    if (!save.size) {
        settings = (SessionSettings){workers_serial(&scratch), .script.limits = small_limits(),
                                     .script.files = &disk_source, .saved = true};
        Session *session = session_open("main", script, &settings, &(Error){0});
        session_save(session, &save);
        session_close(session);
    }
    return buffer_bytes(&save);
}

static void fuzz(Bytes input)
{
    enum { POINT_OFFSET = 12 };
    const char *script = getenv("FUZZ_SAVED_WORLD");
    StoredWorld stored = {.save = first_save(script)};
    LogPoint from = {0};
    Error err;
    if (input.size >= LOG_HEADER_SIZE)
        memcpy(&from, input.data + POINT_OFFSET, sizeof from);
    log_header_read(input, (LogPoint){from.id, 100}, &(uint64_t){0}, &stored.log, &err);
    if (!log_header_read(input, from, &(uint64_t){0}, &stored.log, &err))
        return;
    stored.log = log_tail_trim(input, stored.log);
    Session *session = session_recover("main", script, &settings, stored, &err);
    if (!session)
        return;
    session_tick(session, true);
    session_close(session);
}
