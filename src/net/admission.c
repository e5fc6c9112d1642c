#include "net/admission.h"

#include "base/memory.h"
#include "os/resources.h"

enum { SPARE_DESCRIPTORS = 64 };

/* Past the system's limit, libuv drops clients silently, so a lower one is kept. */
static int connection_limit(const Limits *limits)
{
    int wanted = (int)limits->of[LIMIT_CONNECTIONS];
    uint64_t allowed =
        process_raise_open_file_limit((uint64_t)wanted + 4 * (uint64_t)SPARE_DESCRIPTORS);
    int descriptors = (int)MIN(allowed, 1u << 20);
    return MIN(wanted, MAX(descriptors - SPARE_DESCRIPTORS, descriptors / 2));
}

void admission_init(Admission *admission, const Limits *limits, Traffic *traffic)
{
    *admission = (Admission){limits, traffic, .limit = connection_limit(limits)};
}

void admission_note_refusal(Admission *admission, LogThrottle *throttle, const char *why)
{
    Error line;
    error_format(&line, "refused a client: %.500s", why);
    log_throttled(throttle, line.message);
    traffic_count(admission->traffic, TRAFFIC_CLIENTS_REFUSED, 1);
}

bool admission_has_room(Admission *admission, Error *err)
{
    static LogThrottle throttle;
    if (admission->count < admission->limit)
        return true;
    if (admission->limit < admission->limits->of[LIMIT_CONNECTIONS])
        error_format(err, "too many connections; raise the daemon's limit on open files");
    else
        limit_fail(admission->limits, LIMIT_CONNECTIONS, err);
    admission_note_refusal(admission, &throttle, err->message);
    return false;
}
