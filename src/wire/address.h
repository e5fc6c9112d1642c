/* Where a daemon listens: unix:PATH, or tcp://, http:// or https:// and HOST:PORT. */
#pragma once
#include "base/error.h"

#define DEFAULT_TCP_ADDRESS "tcp://127.0.0.1:7420"
#define DEFAULT_HTTP_ADDRESS "http://127.0.0.1:7421"

/* The system cuts a longer path short silently. */
enum { MAX_SOCKET_PATH_LENGTH = 107 };

typedef enum { ADDRESS_UNIX, ADDRESS_TCP, ADDRESS_HTTP, ADDRESS_HTTPS } AddressKind;

typedef struct {
    AddressKind kind;
    char place[256]; /* the path, or the host without the brackets of an IPv6 address */
    int port;
} Address;

typedef struct {
    char text[288];
} AddressText;

bool address_parse(const char *text, Address *address, Error *err);
AddressText address_format(const Address *address);
