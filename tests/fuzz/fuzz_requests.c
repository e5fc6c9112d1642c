/* What the daemon reads from a client, carried out on the world that FUZZ_WORLD names. */
#include "fuzz.h"
#include "io/json_check.h"
#include "os/disk.h"
#include "rpc/rpc_message.h"
#include "stream/stream.h"
#include "wire/framing.h"

static Arena scratch;
static SessionSettings settings;
static Session *session;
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

static double no_lag(void *context, Session *own)
{
    (void)context, (void)own;
    return 0;
}

static bool no_save(void *context, Session *own, Error *err)
{
    (void)context, (void)own;
    return FAIL(err, "the server's own");
}

static Peer peer = {check_reply, no_backlog, never_closed, keep, keep, .role = ACCESS_CONTROL};

static void carry_out(MessageKind kind, Bytes message)
{
    static const WorldTable worlds = {.tick = session_tick, .lag = no_lag, .save = no_save};
    RpcMessage exchange = {0};
    MethodKind needs;
    const char *world;
    rpc_message_begin(&exchange, &peer, kind, message);
    while (rpc_message_next(&exchange, &needs, &world)) {
        if (needs == NEEDS_NOTHING || needs == NEEDS_RECOMPILE ||
            (exchange.method && strcmp(exchange.method->name, "world.destroy") == 0))
            rpc_message_refuse(&exchange, RPC_WRONG_STATE, &(Error){"the server's own"});
        else
            rpc_message_run(&exchange,
                            &(Call){.worlds = &worlds, .session = session, .scratch = &scratch});
    }
    rpc_message_finish(&exchange, (Hold){0});
    buffer_free(&exchange.replies);
}

static void request(const char *text)
{
    carry_out(MESSAGE_TEXT, (Bytes){(const uint8_t *)text, strlen(text)});
}

/* Loading takes far longer than a restore. */
static void start_afresh(void)
{
    if (session) {
        stream_attach(session);
        request("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"world.restore\","
                "\"params\":{\"snapshot\":1}}");
        session->paused = true;
        if (!got_error)
            return;
        session_close(session);
    }
    settings = (SessionSettings){workers_serial(&scratch), .script.limits = small_limits(),
                                 .script.files = &disk_source};
    peer.limits = &settings.script.limits;
    peer.access = peer.access ? peer.access : access_new();
    session = session_open("main", getenv("FUZZ_WORLD"), &settings, &(Error){0});
    stream_attach(session);
    session->paused = true;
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
