/* The pacer on a simulated link: one queue with a fixed speed, and a delay each way. */
#include "../check.h"
#include "stream/pacer.h"

enum { FRAME_SIZE = 8000, KEY_SIZE = 20000, REPORT_SIZE = 60, MAX_PACKETS = 20000 };
static const double STEP = 0.001;

typedef struct {
    double rate;       /* frames a second, for each subscription */
    int subscriptions; /* which share the bytes of one */
    double share;      /* of the stream that the link passes from `slow_from` on */
    double slow_from, slow_until;
    double delay, later_delay; /* each way, before and after half-time */
    double poll;               /* seconds between the client's reads */
    double seconds;
} Scene;

typedef struct {
    double worst_age; /* of any subscription's newest frame, after the first second */
    double final_age, lag_error;
    int sent, skipped;
    bool ends_slow;
} Outcome;

typedef struct {
    FrameId id; /* subscription 0 for a report */
    double sent_at, arrives_at, answered_at, waited, lag;
} Packet;

typedef struct {
    Scene scene;
    Pacer *pacer;
    Packet packets[MAX_PACKETS];
    int count, read, answered;
    double free_at, read_at, newest[4], told_lag;
    uint32_t sequences[4];
    Outcome outcome;
} Link;

static double delay_at(const Scene *scene, double now)
{
    return scene->later_delay && now > scene->seconds / 2 ? scene->later_delay : scene->delay;
}

static void transmit(Link *link, Packet packet, double size, double now)
{
    const Scene *scene = &link->scene;
    double start = MAX(link->free_at, now);
    bool slow = start >= scene->slow_from && (!scene->slow_until || start < scene->slow_until);
    link->free_at = slow && !scene->share
                        ? scene->slow_until
                        : start + size / (FRAME_SIZE * scene->rate * (slow ? scene->share : 10));
    packet.sent_at = now;
    packet.arrives_at = link->free_at + delay_at(scene, now);
    assert_true(link->count < MAX_PACKETS);
    link->packets[link->count++] = packet;
}

static void send_frames(Link *link, double now)
{
    for (uint32_t i = 1; i <= (uint32_t)link->scene.subscriptions; i++) {
        if (!pacer_allows(link->pacer, i, now)) {
            link->outcome.skipped++;
            continue;
        }
        FrameId id = {i, link->sequences[i]++};
        size_t size = (size_t)((id.sequence ? FRAME_SIZE : KEY_SIZE) / link->scene.subscriptions);
        pacer_sent(link->pacer, id, size, now);
        transmit(link, (Packet){.id = id}, (double)size, now);
        link->outcome.sent++;
    }
}

/* The client answers each report, and the last frame of each read. */
static void read_packets(Link *link, double now)
{
    Packet *last = NULL;
    for (; link->read < link->count && link->packets[link->read].arrives_at <= now; link->read++) {
        Packet *packet = &link->packets[link->read];
        link->newest[packet->id.subscription] = packet->sent_at;
        packet->waited = now - link->read_at;
        packet->answered_at = now + delay_at(&link->scene, now);
        if (!packet->id.subscription) {
            link->told_lag = packet->lag;
            continue;
        }
        if (last)
            last->answered_at = 0;
        last = packet;
        link->outcome.lag_error = fabs(link->told_lag - (packet->arrives_at - packet->sent_at));
    }
    link->read_at = now;
}

static void acknowledge(Link *link, const FrameId *frame, double waited, double now)
{
    double lag;
    if (pacer_acknowledge(link->pacer, frame, waited, now, &lag))
        transmit(link, (Packet){.lag = lag}, REPORT_SIZE, now);
}

static Outcome run(Scene scene)
{
    Link *link = memory_new(sizeof *link);
    scene.subscriptions = MAX(scene.subscriptions, 1);
    link->scene = scene;
    link->pacer = pacer_new();
    Outcome *outcome = &link->outcome;
    acknowledge(link, NULL, 0, 0);
    for (int step = 0, frame = 0; step * STEP < scene.seconds; step++) {
        double now = step * STEP;
        for (; link->answered < link->read && link->packets[link->answered].answered_at <= now;) {
            const Packet *packet = &link->packets[link->answered++];
            if (packet->answered_at)
                acknowledge(link, packet->id.subscription ? &packet->id : NULL, packet->waited,
                            now);
        }
        for (; frame <= now * scene.rate; frame++)
            send_frames(link, now);
        if (now < link->read_at + scene.poll)
            continue;
        read_packets(link, now);
        for (int i = 1; i <= scene.subscriptions && now > 1; i++) {
            outcome->final_age = now - link->newest[i];
            outcome->worst_age = MAX(outcome->worst_age, outcome->final_age);
        }
    }
    Outcome result = *outcome;
    result.ends_slow = pacer_is_slow(link->pacer, KEY_SIZE, scene.seconds);
    pacer_free(link->pacer);
    free(link);
    return result;
}

TEST(a_link_that_passes_60_percent_stays_within_half_a_second_and_is_used)
{
    const double rates[] = {15, 30, 60}, delays[] = {0, 0.015, 0.04}, polls[] = {0, 0.016};
    for (int i = 0; i < 3 * 3 * 2 * 2 * 2; i++) {
        Scene scene = {rates[i % 3],
                       .delay = delays[i / 3 % 3],
                       .poll = polls[i / 9 % 2],
                       .slow_from = i / 18 % 2 * 3,
                       .subscriptions = 1 + i / 36 * 2,
                       .share = 0.6,
                       .seconds = 32};
        Outcome outcome = run(scene);
        assert_near(outcome.worst_age, 0, 0.5);
        assert_near(outcome.lag_error, 0, 0.1);
        assert_true(outcome.sent >= 0.45 * (outcome.sent + outcome.skipped));
    }
}

TEST(a_fast_link_loses_nothing_however_long_it_is_or_seldom_it_is_read)
{
    const double delays[] = {0, 0.03, 0.3}, polls[] = {0, 0.016, 0.09, 0.5, 3};
    for (int i = 0; i < 3 * 5; i++) {
        Scene scene = {30, .slow_from = INFINITY, .delay = delays[i % 3], .poll = polls[i / 3]};
        scene.seconds = 10;
        Outcome early = run(scene);
        scene.seconds = 20;
        /* Only for two round trips: the first frame's, and one to measure the link. */
        assert_int_equal(run(scene).skipped, early.skipped);
        assert_true(early.skipped <= 30 * 2 * (2 * scene.delay + scene.poll));
    }
}

TEST(a_link_that_has_recovered_is_sent_every_frame_again)
{
    Outcome outcome = run((Scene){30, .share = 0.3, .slow_until = 5, .delay = 0.02, .seconds = 12});
    assert_false(outcome.ends_slow);
    assert_near(outcome.final_age, 0.02, 1.0 / 30 + 0.01);
}

TEST(little_is_sent_into_a_link_that_has_stalled)
{
    Outcome outcome = run((Scene){30, .slow_from = 2, .slow_until = 12, .seconds = 12.2});
    assert_true(outcome.skipped > 30 * 9.5);
    assert_near(outcome.final_age, 0, 0.1);
}

TEST(a_longer_route_is_not_taken_for_a_queue_for_good)
{
    Scene scene = {30, .slow_from = INFINITY, .delay = 0.01, .later_delay = 0.2, .seconds = 60};
    assert_false(run(scene).ends_slow);
}

TEST(a_client_that_acknowledges_nothing_is_not_paced)
{
    Pacer *pacer = pacer_new();
    for (uint32_t frame = 0; frame < 5000; frame++) {
        assert_true(pacer_allows(pacer, 1, frame));
        pacer_sent(pacer, (FrameId){1, frame}, FRAME_SIZE, frame);
    }
    pacer_free(pacer);
}

TEST(a_relay_that_drops_acknowledgements_costs_one_second_of_frames_at_most)
{
    Pacer *pacer = pacer_new();
    pacer_start(pacer, 0);
    for (uint32_t frame = 0; frame < 20000; frame++) {
        double now = frame / 600.0;
        bool allows = pacer_allows(pacer, 1 + frame % 10, now);
        assert_true(allows || now < 1);
        if (allows)
            pacer_sent(pacer, (FrameId){1 + frame % 10, frame / 10}, FRAME_SIZE, now);
    }
    assert_false(pacer_is_slow(pacer, KEY_SIZE, 20000 / 600.0));
    pacer_free(pacer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_link_that_passes_60_percent_stays_within_half_a_second_and_is_used),
        CASE(a_fast_link_loses_nothing_however_long_it_is_or_seldom_it_is_read),
        CASE(a_link_that_has_recovered_is_sent_every_frame_again),
        CASE(little_is_sent_into_a_link_that_has_stalled),
        CASE(a_longer_route_is_not_taken_for_a_queue_for_good),
        CASE(a_client_that_acknowledges_nothing_is_not_paced),
        CASE(a_relay_that_drops_acknowledgements_costs_one_second_of_frames_at_most),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
