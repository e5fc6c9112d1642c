#include "fleet/link.h"

#include <inttypes.h>
#include <string.h>

#include "os/file.h"
#include "os/log.h"

/* A silent server is left after PINGS + 1 intervals at most. A daemon has to be quick, for its
 * lease, while a client may be on a slow link. */
enum { DAEMON_PING_MILLISECONDS = 250, CLIENT_PING_MILLISECONDS = 400, PINGS = 4 };

enum { HEADER_RESERVE = 512, MAX_PART = 1 << 20, MAX_WHOLE = 256 << 20 };

bool link_succeeded(natsStatus status, Error *err)
{
    if (status == NATS_OK)
        return true;
    /* The detail reads "(file.c:12): what happened", and may be of an earlier failure. */
    natsStatus last;
    const char *detail = nats_GetLastError(&last);
    detail = detail && last == status ? strstr(detail, "): ") : NULL;
    return FAIL(err, "%.500s", detail ? detail + 3 : natsStatus_GetText(status));
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool check_files(Error *err)
{
    static const char *const names[] = {"NATS_CREDS", "NATS_CA", "NATS_CERT", "NATS_KEY"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        if (variable(names[i]) && !file_exists(variable(names[i])))
            return FAIL(err, "%s should name a file, and there is no such file", names[i]);
    }
    return !variable("NATS_CERT") == !variable("NATS_KEY") ||
           FAIL(err, "NATS_CERT and NATS_KEY go together");
}

static bool set_credentials(natsOptions *options, const FleetAddress *address, Error *err)
{
    const char *authority = variable("NATS_CA"), *certificate = variable("NATS_CERT");
    natsStatus status = NATS_OK;
    if (variable("NATS_USER"))
        natsOptions_SetUserInfo(options, variable("NATS_USER"), variable("NATS_PASSWORD"));
    if (variable("NATS_TOKEN"))
        natsOptions_SetToken(options, variable("NATS_TOKEN"));
    if (variable("NATS_CREDS"))
        natsOptions_SetUserCredentialsFromFiles(options, variable("NATS_CREDS"), NULL);
    if (address->secure || authority || certificate)
        status = natsOptions_SetSecure(options, true);
    if (status == NATS_OK && authority)
        status = natsOptions_LoadCATrustedCertificates(options, authority);
    if (status == NATS_OK && certificate)
        status = natsOptions_LoadCertificatesChain(options, certificate, variable("NATS_KEY"));
    return check_files(err) && (link_succeeded(status, err) || FAIL_IN(err, "TLS for NATS: "));
}

static void describe_error(natsConnection *connection, natsStatus status, Error *err)
{
    const char *detail = NULL;
    bool refused = status == NATS_NOT_PERMITTED;
    if (refused)
        natsConnection_GetLastError(connection, &detail);
    error_format(err, "NATS: %.500s", detail ? detail : natsStatus_GetText(status));
}

static void keep_error(natsConnection *connection, natsSubscription *subscription,
                       natsStatus status, void *context)
{
    (void)subscription;
    NatsLink *link = context;
    if (link->has_error || status != NATS_NOT_PERMITTED)
        return;
    describe_error(connection, status, &link->error);
    link->has_error = true;
}

static void log_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                      void *context)
{
    (void)subscription, (void)context;
    static LogThrottle throttle;
    Error err;
    describe_error(connection, status, &err);
    log_throttled(&throttle, err.message);
}

static void log_disconnect(natsConnection *connection, void *context)
{
    (void)context;
    if (!natsConnection_IsClosed(connection))
        log_line(LOG_WARNING, "lost the connection to NATS, and keeps trying");
}

static void log_reconnect(natsConnection *connection, void *context)
{
    (void)connection, (void)context;
    log_line(LOG_INFO, "connected to NATS again");
}

static void note_reconnect(natsConnection *connection, void *link)
{
    (void)connection;
    ((NatsLink *)link)->has_reconnected = true;
}

static natsOptions *options_for(NatsLink *link, const FleetAddress *address, LinkUse use)
{
    natsOptions *options;
    if (natsOptions_Create(&options) != NATS_OK)
        abort();
    const char *servers[MAX_SERVERS];
    for (int i = 0; i < address->server_count; i++)
        servers[i] = address->servers[i];
    natsOptions_SetServers(options, servers, address->server_count);
    natsOptions_SetName(options, use == LINK_CLIENT ? "animd client" : "animd");
    natsOptions_SetTimeout(options, NATS_TIMEOUT_MILLISECONDS);
    int64_t ping = use == LINK_CLIENT ? CLIENT_PING_MILLISECONDS : DAEMON_PING_MILLISECONDS;
    natsOptions_SetWriteDeadline(options, ping * PINGS);
    natsOptions_SetPingInterval(options, ping);
    natsOptions_SetMaxPingsOut(options, PINGS);
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, 100);
    natsOptions_SetReconnectJitter(options, 100, 400);
    natsOptions_SetFailRequestsOnDisconnect(options, true);
    /* Otherwise each subscription has a thread. */
    natsOptions_UseGlobalMessageDelivery(options, true);
    natsOptions_SetSendAsap(options, use != LINK_TRAFFIC);
    natsOptions_SetErrorHandler(options, use == LINK_CLIENT ? keep_error : log_error, link);
    /* Clients may be allowed all of _INBOX, so saves must not pass through it. */
    if (use != LINK_CLIENT)
        natsOptions_SetCustomInboxPrefix(options, subject_format("%s.inbox", address->name).text);
    if (use == LINK_STORE) {
        natsOptions_SetDisconnectedCB(options, log_disconnect, NULL);
        natsOptions_SetReconnectedCB(options, log_reconnect, NULL);
    } else {
        natsOptions_SetReconnectedCB(options, note_reconnect, link);
    }
    return options;
}

bool link_check_settings(const FleetAddress *address, Error *err)
{
    natsOptions *options = options_for(NULL, address, LINK_CLIENT);
    bool valid = set_credentials(options, address, err);
    natsOptions_Destroy(options);
    return valid;
}

bool link_open(NatsLink *link, const FleetAddress *address, LinkUse use, Error *err)
{
    link->fleet = address->name;
    natsOptions *options = options_for(link, address, use);
    jsOptions timeout = {.Wait = NATS_TIMEOUT_MILLISECONDS};
    bool opened =
        set_credentials(options, address, err) &&
        link_succeeded(natsConnection_Connect(&link->connection, options), err) &&
        link_succeeded(natsConnection_JetStream(&link->jetstream, link->connection, &timeout), err);
    natsOptions_Destroy(options);
    if (!opened && strstr(err->message, natsStatus_GetText(NATS_NO_SERVER)))
        error_append(err, "; is 'nats-server -js' running there?");
    return opened || FAIL_IN(err, "cannot connect to NATS at %s: ", address->servers[0] + 7);
}

bool link_is_up(const NatsLink *link)
{
    return link->connection &&
           natsConnection_Status(link->connection) == NATS_CONN_STATUS_CONNECTED;
}

bool link_has_several_servers(const NatsLink *link)
{
    char **servers = NULL;
    int count = 0;
    natsConnection_GetServers(link->connection, &servers, &count);
    for (int i = 0; i < count; i++)
        free(servers[i]);
    free((void *)servers);
    return count > 1;
}

void links_close(NatsLink *const *links, int count)
{
    for (int i = 0; i < count; i++) {
        jsCtx_Destroy(links[i]->jetstream);
        natsConnection_Destroy(links[i]->connection);
    }
    nats_CloseAndWait(NATS_TIMEOUT_MILLISECONDS);
}

size_t link_max_payload(const NatsLink *link)
{
    int64_t payload = natsConnection_GetMaxPayload(link->connection);
    return (size_t)(CLAMP(payload, 2 * (int64_t)HEADER_RESERVE, MAX_PART) - HEADER_RESERVE);
}

static void set_number(natsMsg *message, const char *header, uint64_t number)
{
    if (number)
        natsMsgHeader_Set(message, header, subject_format("%" PRIu64, number).text);
}

natsMsg *message_new(const MessageHeaders *headers, Bytes body)
{
    natsMsg *message;
    if (natsMsg_Create(&message, headers->subject, headers->reply, (const char *)body.data,
                       (int)body.size) != NATS_OK)
        abort();
    set_number(message, TERM_HEADER, headers->term);
    set_number(message, FRAMES_HEADER, headers->frames);
    set_number(message, EVENTS_HEADER, headers->events);
    return message;
}

bool link_publish(NatsLink *link, const MessageHeaders *headers, Bytes body)
{
    size_t room = link_max_payload(link), count = body.size ? (body.size + room - 1) / room : 1;
    bool sent = link_is_up(link);
    for (size_t i = 0; i < count && sent; i++) {
        Bytes part = i ? (Bytes){body.data + i * room, body.size - i * room} : body;
        natsMsg *message = message_new(headers, (Bytes){part.data, MIN(part.size, room)});
        if (count > 1)
            natsMsgHeader_Set(message, PART_HEADER, subject_format("%zu/%zu", i + 1, count).text);
        sent = natsConnection_PublishMsg(link->connection, message) == NATS_OK;
        natsMsg_Destroy(message);
    }
    return sent;
}

Bytes message_body(const natsMsg *message)
{
    return (Bytes){(const uint8_t *)natsMsg_GetData(message),
                   (size_t)natsMsg_GetDataLength(message)};
}

uint64_t message_number(natsMsg *message, const char *header)
{
    const char *text;
    return natsMsgHeader_Get(message, header, &text) == NATS_OK ? strtoull(text, NULL, 10) : 0;
}

const char *message_inbox(const natsMsg *request)
{
    const char *reply = natsMsg_GetReply(request);
    return reply && strncmp(reply, "_INBOX", 6) == 0 ? reply : NULL;
}

bool reassembler_add(Reassembler *reassembler, natsMsg *message)
{
    const char *text;
    uint32_t number = 1, count = 1;
    if (natsMsgHeader_Get(message, PART_HEADER, &text) == NATS_OK &&
        !part_parse(text, &number, &count))
        return false;
    if (number == 1)
        reassembler->whole.size = reassembler->parts = 0;
    if (number != reassembler->parts + 1 || reassembler->whole.size > MAX_WHOLE) {
        reassembler->parts = 0;
        return false;
    }
    Bytes body = message_body(message);
    buffer_add(&reassembler->whole, body.data, body.size);
    reassembler->parts = number < count ? number : 0;
    return number == count;
}
