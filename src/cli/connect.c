#include "cli/connect.h"

#include "wire/address.h"

enum { CONNECT_TIMEOUT = 10000 };

Option connect_option(const char **address)
{
    return (Option){"--connect", "ADDR",
                    "unix:PATH or tcp://HOST:PORT (default " DEFAULT_TCP_ADDRESS ")",
                    .text = address};
}

AnimdClient *command_connect(const Command *command, const char *address, int *status)
{
    Address parsed;
    Error err;
    if (address && (!address_parse(address, &parsed, &err) || parsed.kind == ADDRESS_HTTP)) {
        *status = command_misused(command,
                                  "cannot connect to '%.300s': write unix:PATH or tcp://HOST:PORT, "
                                  "as the daemon logs it after 'listening on' (http:// is for "
                                  "browsers, and a PATH has at most %d bytes)",
                                  address, LONGEST_SOCKET_PATH);
        return NULL;
    }
    AnimdClient *client = animd_connect(address, CONNECT_TIMEOUT);
    if (animd_is_connected(client))
        return client;
    error_format(&err, "%s; is 'animd serve' running there?", animd_error(client));
    *status = command_failed(&err);
    animd_close(client);
    return NULL;
}

int command_client_failed(const AnimdClient *client)
{
    Error err;
    error_format(&err, "%s", animd_error(client));
    return command_failed(&err);
}
