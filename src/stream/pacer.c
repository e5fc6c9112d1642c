#include "stream/pacer.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "os/mutex.h"
#include "os/threads.h"

/* The predicted queue that makes a link slow, and the one that it is then held to. */
static const double SLOW_QUEUE = 0.06, TARGET_QUEUE = 0.01;
/* How late an unacknowledged frame must be to show a queue, and for how long acknowledgements must
 * show one. A client that has been busy catches up within that. */
static const double OVERDUE = 0.03, QUEUE_PROOF = 0.02;
/* Past this, a missing acknowledgement means that the link has stalled; on a fast link, twice it.
 */
static const double STALL = 0.125;
/* A relay may be dropping the acknowledgements, so frames wait only this long for the first; less
 * if even the report that went before them has had no answer. */
static const double FIRST_ANSWER = 3, ANY_ANSWER = 1;
/* Silence says nothing of a client that only reads now and then. One has to have read at least
 * this often, for this long. */
static const double PROMPT_WAIT = 0.1, PROMPT_PROOF = 1;
/* How long a link counts as slow, and how often its queue is emptied to measure the round trip. */
static const double SLOW_TIME = 5, DRAIN_INTERVAL = 5;
/* The time for which a key frame may hold up a link. */
static const double LONGEST_KEY = 0.2;
static const double REPORT_INTERVAL = 0.25, REPORTED_CHANGE = 0.01;
/* A relay may pass what comes within this as one piece, and so hold a report up for a frame. */
static const double REPORT_GAP = 0.01;
/* The weight that earlier measurements of the link's speed keep at each new one. */
static const double DECAY = 0.7;
enum { MAX_IN_FLIGHT = 2048, RISE_PROOF = 5 };

typedef struct {
    FrameId id;
    double size, sent_at;
} SentFrame;

struct Pacer {
    Mutex lock; /* guards the rest */
    bool started, stepping, has_acknowledged, slow;
    bool is_measured; /* a report has had the link to itself */
    LIST(SentFrame) in_flight;
    double first_sent_at;          /* INFINITY before the first frame */
    double round_trip;             /* with nothing queued */
    double busy_time, busy_bytes;  /* decaying sums, whose ratio is the link's time for a byte */
    double arrived_at;             /* the last acknowledged frame, plus the way back */
    double queued_since;           /* INFINITY unless the last acknowledgement showed a queue */
    double prompt_since, heard_at; /* the span in which the client has read promptly */
    double limited_at, stalled_at; /* the last skip for a queue, and for a stall */
    double drain_at;               /* when a slow link next needs a report that has it to itself */
    struct {
        int count;
        double trip;
    } longer; /* such reports in a row that took over the round trip, and the quickest */
    struct {
        double sent_at, lag;
        bool unanswered, alone, follows_drain;
    } report;
};

double pacer_now(void)
{
    return (double)clock_now() * 1e-9;
}

Pacer *pacer_new(void)
{
    Pacer *pacer = memory_new(sizeof *pacer);
    *pacer = (Pacer){.first_sent_at = INFINITY,
                     .round_trip = INFINITY,
                     .queued_since = INFINITY,
                     .stalled_at = -INFINITY};
    mutex_init(&pacer->lock);
    return pacer;
}

void pacer_free(Pacer *pacer)
{
    if (!pacer)
        return;
    mutex_free(&pacer->lock);
    free(pacer->in_flight.items);
    free(pacer);
}

static double known_round_trip(const Pacer *pacer)
{
    return isfinite(pacer->round_trip) ? pacer->round_trip : 0;
}

static double time_to_pass(const Pacer *pacer, double bytes)
{
    return pacer->busy_bytes > 0 ? bytes * pacer->busy_time / pacer->busy_bytes : 0;
}

/* When a frame should be acknowledged, if the one before it is at `after`. */
static double expected_at(const Pacer *pacer, const SentFrame *frame, double after)
{
    return MAX(after, frame->sent_at + known_round_trip(pacer)) + time_to_pass(pacer, frame->size);
}

/* How long a frame sent now would wait for the subscription's last. Others' frames are left out, so
 * that a connection's subscriptions take turns. */
static double predict_queue(const Pacer *pacer, uint32_t subscription, double now)
{
    double at = pacer->arrived_at, own = 0;
    for (int i = 0; i < pacer->in_flight.count; i++) {
        const SentFrame *frame = &pacer->in_flight.items[i];
        at = MAX(expected_at(pacer, frame, at), now);
        own = frame->id.subscription == subscription ? at : own;
    }
    return own - now - known_round_trip(pacer);
}

static bool awaits_first_answer(const Pacer *pacer, double now)
{
    return pacer->started && !pacer->has_acknowledged &&
           now - pacer->first_sent_at < (pacer->report.unanswered ? ANY_ANSWER : FIRST_ANSWER);
}

static bool has_stalled(const Pacer *pacer, double now)
{
    if (!pacer->has_acknowledged)
        return now - pacer->first_sent_at > STALL && awaits_first_answer(pacer, now);
    double overdue = now - expected_at(pacer, pacer->in_flight.items, pacer->arrived_at);
    if (pacer->slow)
        return overdue > STALL;
    return pacer->heard_at - pacer->prompt_since >= PROMPT_PROOF && overdue > 2 * STALL;
}

static bool must_drain(const Pacer *pacer, double now)
{
    if (pacer->report.unanswered || !pacer->has_acknowledged)
        return false;
    return (pacer->slow && now > pacer->drain_at) ||
           (!pacer->is_measured && isfinite(pacer->stalled_at));
}

static bool must_skip(Pacer *pacer, uint32_t subscription, double now)
{
    if (pacer->stepping)
        return false;
    if (!pacer->in_flight.count)
        return pacer->report.follows_drain && pacer->report.unanswered &&
               now - pacer->report.sent_at < REPORT_GAP;
    if ((pacer->slow || now - pacer->queued_since >= QUEUE_PROOF) &&
        predict_queue(pacer, subscription, now) > (pacer->slow ? TARGET_QUEUE : SLOW_QUEUE)) {
        pacer->limited_at = now;
        /* Not while the picture is at its oldest. */
        pacer->drain_at = pacer->slow ? pacer->drain_at : now + 2;
        return pacer->slow = true;
    }
    if (!has_stalled(pacer, now))
        return must_drain(pacer, now);
    pacer->stalled_at = now;
    return true;
}

bool pacer_allows(Pacer *pacer, uint32_t subscription, double now)
{
    if (!pacer)
        return true;
    mutex_lock(&pacer->lock);
    bool skips = must_skip(pacer, subscription, now);
    mutex_unlock(&pacer->lock);
    return !skips;
}

static void forget_frames(Pacer *pacer, int count)
{
    SentFrame *frames = pacer->in_flight.items;
    pacer->in_flight.count -= count;
    memmove(frames, frames + count, sizeof *frames * (size_t)pacer->in_flight.count);
}

void pacer_sent(Pacer *pacer, FrameId frame, size_t size, double now)
{
    if (!pacer)
        return;
    mutex_lock(&pacer->lock);
    if (pacer->in_flight.count == MAX_IN_FLIGHT)
        forget_frames(pacer, MAX_IN_FLIGHT / 2);
    pacer->report.alone &= now - pacer->report.sent_at >= REPORT_GAP;
    if (pacer->started) {
        LIST_PUSH(pacer->in_flight, (SentFrame){frame, (double)size, now});
        pacer->first_sent_at = MIN(pacer->first_sent_at, now);
    }
    mutex_unlock(&pacer->lock);
}

bool pacer_is_slow(Pacer *pacer, size_t key_size, double now)
{
    if (!pacer)
        return false;
    mutex_lock(&pacer->lock);
    bool slow = pacer->slow || awaits_first_answer(pacer, now) ||
                now - pacer->stalled_at < SLOW_TIME ||
                time_to_pass(pacer, (double)key_size) > LONGEST_KEY;
    mutex_unlock(&pacer->lock);
    return slow;
}

void pacer_set_stepping(Pacer *pacer, bool stepping)
{
    if (!pacer)
        return;
    mutex_lock(&pacer->lock);
    pacer->stepping = stepping;
    mutex_unlock(&pacer->lock);
}

/* The link may have been idle between the frames, so each run that ends with the last only bounds
 * its time for a byte. This takes the tightest bound. */
static void measure_speed(Pacer *pacer, int last, double arrived_at)
{
    double bytes = 0, least = INFINITY;
    for (int i = last; i >= 0; i--) {
        const SentFrame *frame = &pacer->in_flight.items[i];
        double start = MAX(frame->sent_at + pacer->round_trip, pacer->arrived_at);
        bytes += frame->size;
        least = MIN(least, MAX(arrived_at - start, 0) / bytes);
    }
    pacer->busy_time = pacer->busy_time * DECAY + least * bytes;
    pacer->busy_bytes = pacer->busy_bytes * DECAY + bytes;
}

/* Returns the frame's time on the way, or -1 if it is not in flight. */
static double take_frame(Pacer *pacer, FrameId id, double waited, double now)
{
    if (!pacer->has_acknowledged || waited > PROMPT_WAIT)
        pacer->prompt_since = now;
    pacer->heard_at = now;
    pacer->has_acknowledged = true;
    pacer->slow &= now - pacer->limited_at < SLOW_TIME;
    const SentFrame *frames = pacer->in_flight.items;
    int last = 0;
    while (last < pacer->in_flight.count && memcmp(&frames[last].id, &id, sizeof id) != 0)
        last++;
    if (last == pacer->in_flight.count)
        return -1;
    double sent_at = frames[last].sent_at;
    pacer->round_trip = MIN(pacer->round_trip, now - sent_at);
    double arrived_at = MAX(now - waited, MAX(sent_at + pacer->round_trip, pacer->arrived_at));
    measure_speed(pacer, last, arrived_at);
    pacer->arrived_at = arrived_at;
    forget_frames(pacer, last + 1);
    bool queued =
        pacer->in_flight.count && now - waited - frames->sent_at - pacer->round_trip > OVERDUE;
    pacer->queued_since = queued ? MIN(pacer->queued_since, now) : INFINITY;
    return arrived_at - sent_at - pacer->round_trip / 2;
}

/* A busy client also answers late, so the round trip rises only when several reports in a row, each
 * alone on the link, say so. After a large rise the next one follows at once. */
static void take_answer(Pacer *pacer, double now)
{
    double trip = now - pacer->report.sent_at;
    pacer->report.unanswered = false;
    pacer->round_trip = MIN(pacer->round_trip, trip);
    if (!pacer->report.alone)
        return;
    pacer->is_measured = true;
    pacer->drain_at = now + DRAIN_INTERVAL;
    pacer->longer.trip = pacer->longer.count ? MIN(pacer->longer.trip, trip) : trip;
    pacer->longer.count = trip > pacer->round_trip ? pacer->longer.count + 1 : 0;
    if (pacer->longer.count == RISE_PROOF) {
        pacer->round_trip = pacer->longer.trip;
        pacer->longer.count = 0;
    } else if (pacer->longer.trip > pacer->round_trip + OVERDUE) {
        pacer->drain_at = now;
    }
}

static bool must_report(const Pacer *pacer, double lag, double now)
{
    if (pacer->report.unanswered)
        return false;
    if (must_drain(pacer, now))
        return !pacer->in_flight.count;
    return now - pacer->report.sent_at >= REPORT_INTERVAL &&
           ((pacer->slow && !pacer->in_flight.count) ||
            fabs(lag - pacer->report.lag) > REPORTED_CHANGE + lag / 10);
}

static void note_report(Pacer *pacer, double lag, double now)
{
    pacer->report.follows_drain = must_drain(pacer, now);
    pacer->report.sent_at = now;
    pacer->report.lag = lag;
    pacer->report.unanswered = true;
    pacer->report.alone = !pacer->in_flight.count;
}

bool pacer_start(Pacer *pacer, double now)
{
    if (!pacer)
        return false;
    mutex_lock(&pacer->lock);
    bool starts = !pacer->started;
    pacer->started = true;
    if (starts)
        note_report(pacer, 0, now);
    mutex_unlock(&pacer->lock);
    return starts;
}

bool pacer_acknowledge(Pacer *pacer, const FrameId *frame, double waited, double now, double *lag)
{
    if (!pacer)
        return false;
    *lag = 0;
    if (pacer_start(pacer, now))
        return true;
    mutex_lock(&pacer->lock);
    *lag = frame ? take_frame(pacer, *frame, waited, now) : -1;
    if (!frame && pacer->report.unanswered)
        take_answer(pacer, now);
    bool reports = *lag >= 0 && must_report(pacer, *lag, now);
    if (reports)
        note_report(pacer, *lag, now);
    mutex_unlock(&pacer->lock);
    return reports;
}
