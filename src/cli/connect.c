#include "cli/connect.h"

#include "cli/fleet_transport.h"
#include "cli/websocket_transport.h"
#include "net/tokens.h"

enum { CONNECT_TIMEOUT = 10 };

Option connect_option(const char **address)
{
    return (Option){
        "--connect", "ADDR",
        "The daemon, at unix:PATH or tcp|http|https|nats://HOST:PORT (default: " DEFAULT_TCP_ADDRESS
        ")",
        .text = address};
}

Option token_option(const char **file)
{
    return (Option){"--token-file", "FILE",
                    "The daemon's token (default: $" CONTROL_TOKEN_VARIABLE ")", .text = file};
}

static AnimdClient *require_connected(AnimdClient *client, int *status)
{
    if (animd_is_connected(client))
        return client;
    *status = command_client_failed(client);
    animd_close(client);
    return NULL;
}

/* `transport` is NULL if opening it failed with `err`. */
static AnimdClient *connect_over(Transport *transport, const char *token, const Error *err,
                                 int *status)
{
    if (transport)
        return require_connected(client_open(transport, token, CONNECT_TIMEOUT), status);
    *status = command_failed(err);
    return NULL;
}

static AnimdClient *connect_to_fleet(const Command *command, const char *address, int *status)
{
    FleetAddress parsed;
    Error err;
    if (fleet_address_parse(address, &parsed, &err))
        return connect_over(fleet_transport_open(&parsed, &err), NULL, &err, status);
    *status = command_misused(command, "--connect: %s", err.message);
    return NULL;
}

AnimdClient *command_connect(const Command *command, const char *address, const char *token_file,
                             int *status)
{
    if (address && is_fleet_address(address))
        return connect_to_fleet(command, address, status);
    Address parsed;
    Error err;
    if (address && !address_parse(address, &parsed, &err)) {
        *status = command_misused(command,
                                  "cannot connect to '%.300s': write unix:PATH or tcp://HOST:PORT, "
                                  "as the daemon logs it after 'listening on' (a PATH has at most "
                                  "%d bytes)",
                                  address, MAX_SOCKET_PATH_LENGTH);
        return NULL;
    }
    Secret token;
    if (!token_read(token_file, CONTROL_TOKEN_VARIABLE, &token, &err)) {
        *status = command_failed(&err);
        return NULL;
    }
    const char *secret = token.text[0] ? token.text : NULL;
    if (address && parsed.kind >= ADDRESS_HTTP)
        return connect_over(websocket_transport_open(&parsed, &err), secret, &err, status);
    return require_connected(animd_connect(address, secret, CONNECT_TIMEOUT), status);
}

int command_client_failed(const AnimdClient *client)
{
    Error err;
    error_format(&err, "%s", animd_error(client));
    return command_failed(&err);
}
