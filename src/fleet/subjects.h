/* A fleet's address, and the names of its subjects. docs/scaling.md lists them. */
#pragma once
#include "base/buffer.h"
#include "world/actor.h"

enum { MAX_FLEET_NAME_LENGTH = 32, MAX_SERVERS = 8, MAX_SERVER_LENGTH = 280 };

typedef struct {
    char servers[MAX_SERVERS][MAX_SERVER_LENGTH]; /* each a URL */
    int server_count;
    bool secure;
    char name[MAX_FLEET_NAME_LENGTH + 1];
} FleetAddress;

/* Whether it begins with nats:// or tls://. */
bool is_fleet_address(const char *text);

/* SCHEME://HOST[:PORT][,HOST[:PORT]...][/FLEET]. The error never quotes what may be a secret. */
bool fleet_address_parse(const char *text, FleetAddress *address, Error *err);

/* A world's name, escaped to be one token of a subject or key. */
typedef struct {
    char text[3 * MAX_NAME_LENGTH + 1];
} WorldKey;

typedef struct {
    char text[MAX_NAME_LENGTH + 1];
} WorldName;

/* Letters, digits, - and _ stay. Any other byte is = and two hexadecimal digits. */
WorldKey world_key_of(const char *world);

/* Fails for any string that world_key_of never returns. */
bool world_key_parse(const char *key, WorldName *world);

typedef struct {
    char text[1024];
} NatsSubject;

NatsSubject subject_format(const char *format, ...) PRINTF_LIKE(1, 2);

/* Parses the value of the header Animd-Part, such as "2/5". */
bool part_parse(const char *text, uint32_t *number, uint32_t *count);

/* What a client puts at the end of a reply subject, as .once.CLIENT.NUMBER.TERM, so that a request
 * runs once however often it is sent. */
typedef struct {
    uint64_t client, number; /* each of a client's requests has a higher number */
    uint64_t term;           /* no daemon of another term runs it */
} RequestTag;

/* Returns false if there is none. `subject` may be NULL. */
bool request_tag_parse(const char *subject, RequestTag *tag);
