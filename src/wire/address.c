#include "wire/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const prefixes[] = {"unix:", "tcp://", "http://", "https://"};

static bool parse_host_and_port(const char *text, Address *address, Error *err)
{
    const char *colon = strrchr(text, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (!digits || digits > 5 || (colon[1 + digits] && strcmp(colon + 1 + digits, "/") != 0))
        return FAIL(err, "it needs a host and a port, as in " DEFAULT_TCP_ADDRESS);
    address->port = (int)strtol(colon + 1, NULL, 10);
    if (address->port > 65535)
        return FAIL(err, "a port is at most 65535");
    bool bracketed = text[0] == '[' && colon[-1] == ']';
    int length = (int)(colon - text) - 2 * bracketed;
    if (length <= 0 || length >= (int)sizeof address->place)
        return FAIL(err, "it needs a host, as in " DEFAULT_TCP_ADDRESS);
    snprintf(address->place, sizeof address->place, "%.*s", length, text + bracketed);
    return true;
}

static bool parse_path(const char *path, Address *address, Error *err)
{
    if (!*path || strlen(path) > MAX_SOCKET_PATH_LENGTH)
        return FAIL(err, "a socket's path must be 1 to %d bytes long", MAX_SOCKET_PATH_LENGTH);
    snprintf(address->place, sizeof address->place, "%s", path);
    return true;
}

bool address_parse(const char *text, Address *address, Error *err)
{
    for (AddressKind kind = ADDRESS_UNIX; kind <= ADDRESS_HTTPS; kind++) {
        size_t length = strlen(prefixes[kind]);
        if (strncmp(text, prefixes[kind], length) != 0)
            continue;
        *address = (Address){.kind = kind};
        return (kind == ADDRESS_UNIX ? parse_path : parse_host_and_port)(text + length, address,
                                                                         err) ||
               FAIL_IN(err, "bad address '%s': ", text);
    }
    return FAIL(
        err,
        "bad address '%s': write unix:PATH, tcp://HOST:PORT, http://HOST:PORT or https://HOST:PORT",
        text);
}

AddressText address_format(const Address *address)
{
    AddressText out;
    bool ipv6 = strchr(address->place, ':') != NULL;
    if (address->kind == ADDRESS_UNIX)
        snprintf(out.text, sizeof out.text, "unix:%s", address->place);
    else
        snprintf(out.text, sizeof out.text, "%s%s%s%s:%d", prefixes[address->kind], ipv6 ? "[" : "",
                 address->place, ipv6 ? "]" : "", address->port);
    return out;
}
