#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "asset/json_read.h"
#include "cli/commands.h"
#include "wire/address.h"

static FILE *dial(const Address *address)
{
    struct sockaddr_un path = {.sun_family = AF_UNIX};
    struct addrinfo local = {.ai_family = AF_UNIX,
                             .ai_addr = (void *)&path,
                             .ai_addrlen = sizeof path},
                    *found = &local;
    char port[8];
    snprintf(port, sizeof port, "%d", address->port);
    memcpy(path.sun_path, address->place, LONGEST_SOCKET_PATH);
    if (address->kind == ADDRESS_TCP && getaddrinfo(address->place, port, NULL, &found))
        return NULL;
    int fd = socket(found->ai_family, SOCK_STREAM, 0);
    return connect(fd, found->ai_addr, found->ai_addrlen) ? NULL : fdopen(fd, "r");
}

static int run_call(const Command *command, int argc, char **argv)
{
    const char *where = DEFAULT_TCP_ADDRESS, *method = NULL, *params = "{}";
    const Option options[] = {
        {"--connect", "ADDR", "unix:PATH or tcp://HOST:PORT", .text = &where},
        {"METHOD", .help = "such as world.get", .required = true, .text = &method},
        {"JSON", .help = "its params, as a JSON object", .text = &params},
        {0},
    };
    int status;
    Address address;
    Error err;
    if (!options_parse(command, options, argc, argv, &status))
        return status;
    if (!address_parse(where, &address, &err))
        return command_misused(command, "%s", err.message);
    FILE *link = dial(&address);
    char *line = NULL;
    size_t size = 0;
    error_format(&err, "no answer from %s", where);
    if (!link ||
        dprintf(fileno(link), "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":%s}\n",
                method, params) < 0 ||
        getline(&line, &size, link) < 0)
        return command_failed(&err);
    cJSON *reply = json_parse((Bytes){(uint8_t *)line, strlen(line)}, &err);
    if (!json_member(reply, "result")) {
        error_format(&err, "%s", line);
        return command_failed(&err);
    }
    return puts(cJSON_PrintUnformatted(json_member(reply, "result"))) < 0;
}

const Command call_command = {"call", "Send one request to a daemon, and print the result",
                              run_call};
