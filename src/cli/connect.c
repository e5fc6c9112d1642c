#include "cli/connect.h"

#include "base/json_write.h"
#include "fleet/fleet.h"
#include "net/tokens.h"
#include "net/web_bridge.h"
#include "wire/address.h"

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

static void connect_to_bridge(void *client, const char *address)
{
    *(AnimdClient **)client = animd_connect(address, NULL, CONNECT_TIMEOUT);
}

static AnimdClient *connect_to_fleet(const Command *command, const char *address, int *status)
{
    FleetAddress parsed;
    Error err;
    AnimdClient *client = NULL;
    if (!fleet_address_parse(address, &parsed, &err)) {
        *status = command_misused(command, "--connect: %s", err.message);
        return NULL;
    }
    if (fleet_bridge(&parsed, connect_to_bridge, (void *)&client, &err))
        return client;
    *status = command_failed(&err);
    animd_close(client);
    return NULL;
}

static bool present_token(AnimdClient *client, const Secret *token)
{
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "token", token->text);
    json_close_object(&params);
    bool is_admitted = animd_call(client, "hello", buffer_text(&params), CONNECT_TIMEOUT);
    buffer_free(&params);
    return is_admitted;
}

static AnimdClient *connect_to_web(const Address *address, const Secret *token, int *status)
{
    Error err;
    AnimdClient *client = NULL;
    if (!web_bridge(address, connect_to_bridge, (void *)&client, &err))
        *status = command_failed(&err);
    else if (token->text[0] && !present_token(client, token))
        *status = command_client_failed(client);
    else
        return client;
    animd_close(client);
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
    if (address && parsed.kind >= ADDRESS_HTTP)
        return connect_to_web(&parsed, &token, status);
    AnimdClient *client =
        animd_connect(address, token.text[0] ? token.text : NULL, CONNECT_TIMEOUT);
    if (animd_is_connected(client))
        return client;
    *status = command_client_failed(client);
    animd_close(client);
    return NULL;
}

int command_client_failed(const AnimdClient *client)
{
    Error err;
    error_format(&err, "%s", animd_error(client));
    return command_failed(&err);
}
