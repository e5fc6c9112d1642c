/* What the daemon reads from a client, carried out on the world that FUZZ_WORLD names. */
#include "fuzz.h"
#include "io/json_check.h"
#include "rpc/exchange.h"
#include "rpc/timeline.h"
#include "wire/framing.h"

static Arena scratch;
static HostSettings settings;
static Host *host;
static bool got_error;

/* Whatever came in, what goes out must be JSON. */
static void check_reply(Peer *peer, MessageKind kind, Bytes head, Bytes body)
{
    (void)peer;
    Buffer whole = {0};
    buffer_add(&whole, head.data, head.size);
    buffer_add(&whole, body.data, body.size);
    Error err;
    if (kind == MESSAGE_TEXT && !json_check(buffer_bytes(&whole), JSON_MAX_DEPTH, &err) &&
        !strstr(err.message, "u0000"))
        abort();
    got_error = memmem(whole.data, whole.size, "\"error\"", 7) != NULL;
    buffer_free(&whole);
}

static size_t no_backlog(Peer *peer)
{
    (void)peer;
    return 0;
}

static bool never_closed(Peer *peer)
{
    (void)peer;
    return false;
}

static void keep(Peer *peer)
{
    (void)peer;
}

static double no_lag(void *context, Host *own)
{
    (void)context, (void)own;
    return 0;
}

static bool no_save(void *context, Host *own, Error *err)
{
    (void)context, (void)own;
    return FAIL(err, "the server's own");
}

static Peer peer = {check_reply, no_backlog, never_closed, keep, keep, .role = ACCESS_CONTROL};

static void carry_out(MessageKind kind, Bytes message)
{
    static const Worlds worlds = {.tick = host_tick, .lag = no_lag, .save = no_save};
    Exchange exchange = {0};
    Needs needs;
    const char *world;
    exchange_begin(&exchange, &peer, kind, message);
    while (exchange_next(&exchange, &needs, &world)) {
        if (needs == NEEDS_NOTHING || needs == NEEDS_REVISION ||
            (exchange.method && strcmp(exchange.method->name, "world.destroy") == 0))
            exchange_refuse(&exchange, RPC_WRONG_STATE, &(Error){"the server's own"});
        else
            exchange_run(&exchange, &(Call){.worlds = &worlds, .host = host, .scratch = &scratch});
    }
    timeline_settle(host->timeline);
    exchange_finish(&exchange);
    buffer_free(&exchange.replies);
}

static void request(const char *text)
{
    carry_out(MESSAGE_TEXT, (Bytes){(const uint8_t *)text, strlen(text)});
}

/* Loading takes far longer than a restore. */
static void start_afresh(void)
{
    if (host) {
        host_end_subscriptions(host);
        request("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"world.restore\","
                "\"params\":{\"snapshot\":1}}");
        host->paused = true;
        if (!got_error)
            return;
        host_close(host);
    }
    settings = (HostSettings){workers_serial(&scratch), .script.limits = small_limits()};
    peer.limits = &settings.script.limits;
    peer.access = peer.access ? peer.access : access_new();
    file_source = NULL;
    host = host_open("main", getenv("FUZZ_WORLD"), &settings, &(Error){0});
    host->paused = true;
    request("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"world.snapshot\"}");
}

static void fuzz(Bytes input)
{
    start_afresh();
    size_t scanned = 0;
    Bytes message;
    for (Framing framing; (framing = framing_take(&input, &scanned, 1 << 20, &message)) &&
                          framing != FRAMING_TOO_LONG;)
        carry_out(framing == FRAMING_TEXT ? MESSAGE_TEXT : MESSAGE_BINARY, message);
}
