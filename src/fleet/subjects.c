#include "fleet/subjects.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-_"

static const char HEXADECIMAL[] = DIGITS "ABCDEF";

bool is_fleet_address(const char *text)
{
    return strncmp(text, "nats://", 7) == 0 || strncmp(text, "tls://", 6) == 0;
}

static const char *without_scheme(const char *text)
{
    return is_fleet_address(text) ? strstr(text, "://") + 3 : text;
}

static bool add_server(FleetAddress *address, const char *text, size_t length, Error *err)
{
    bool bracketed = text[0] == '[';
    size_t host = bracketed ? 1 + strspn(text + 1, PLAIN ":.") : strspn(text, PLAIN ".");
    bool has_host = bracketed ? host > 1 && text[host] == ']' : host > 0;
    host += bracketed && has_host;
    size_t digits = text[host] == ':' ? strspn(text + host + 1, DIGITS) : 0;
    long port = !digits ? 4222 : digits <= 5 ? strtol(text + host + 1, NULL, 10) : 0;
    if (!has_host || host > 255 || length != host + (digits ? digits + 1 : 0) || !port ||
        port > 65535)
        return FAIL(err, "a NATS server is HOST or HOST:PORT, with a port from 1 to 65535");
    if (address->server_count == MAX_SERVERS)
        return FAIL(err, "a NATS address names at most %d servers", MAX_SERVERS);
    snprintf(address->servers[address->server_count++], MAX_SERVER_LENGTH, "nats://%.*s:%u",
             (int)host, text, (unsigned)(uint16_t)port);
    return true;
}

bool fleet_address_parse(const char *text, FleetAddress *address, Error *err)
{
    *address = (FleetAddress){.name = "animd"};
    if (!is_fleet_address(text))
        return FAIL(err, "a NATS address is nats://HOST:PORT or tls://HOST:PORT");
    if (strchr(text, '@'))
        return FAIL(err, "others can read a command line, so put credentials for NATS in "
                         "NATS_USER and NATS_PASSWORD, NATS_TOKEN or NATS_CREDS");
    do {
        text += *text == ',';
        address->secure |= strncmp(text, "tls://", 6) == 0;
        text = without_scheme(text);
        size_t length = strcspn(text, ",/");
        if (!add_server(address, text, length, err))
            return false;
        text += length;
    } while (*text == ',');
    if (!*text || !text[1])
        return true;
    size_t length = strspn(++text, PLAIN);
    if (text[length] || length > MAX_FLEET_NAME_LENGTH)
        return FAIL(err, "a fleet's name, after the /, is at most %d letters, digits, - and _",
                    MAX_FLEET_NAME_LENGTH);
    memcpy(address->name, text, length + 1);
    return true;
}

WorldKey world_key_of(const char *world)
{
    WorldKey key;
    char *next = key.text;
    for (int i = 0; world[i] && i < MAX_NAME_LENGTH; i++) {
        if (strchr(PLAIN, world[i])) {
            *next++ = world[i];
            continue;
        }
        *next++ = '=';
        *next++ = HEXADECIMAL[(uint8_t)world[i] >> 4];
        *next++ = HEXADECIMAL[world[i] & 15];
    }
    *next = 0;
    return key;
}

bool world_key_parse(const char *key, WorldName *world)
{
    *world = (WorldName){0};
    const char *next = key;
    for (int i = 0; *next && i < MAX_NAME_LENGTH; i++) {
        bool escaped = *next == '=' && strspn(next + 1, HEXADECIMAL) >= 2;
        world->text[i] = (char)(escaped ? strtol((char[]){next[1], next[2], 0}, NULL, 16) : *next);
        next += escaped ? 3 : 1;
    }
    return name_check("", world->text, &(Error){0}) &&
           strcmp(world_key_of(world->text).text, key) == 0;
}

NatsSubject subject_format(const char *format, ...)
{
    NatsSubject subject;
    va_list args;
    va_start(args, format);
    vsnprintf(subject.text, sizeof subject.text, format, args);
    va_end(args);
    return subject;
}

bool part_parse(const char *text, uint32_t *number, uint32_t *count)
{
    size_t first = strspn(text, DIGITS);
    size_t second = text[first] == '/' ? strspn(text + first + 1, DIGITS) : 0;
    if (!first || first > 9 || !second || second > 9 || text[first + 1 + second])
        return false;
    *number = (uint32_t)strtoul(text, NULL, 10);
    *count = (uint32_t)strtoul(text + first + 1, NULL, 10);
    return *number >= 1 && *number <= *count;
}

bool request_tag_parse(const char *subject, RequestTag *tag)
{
    const char *next = subject ? strstr(subject, ".once.") : NULL;
    if (!next)
        return false;
    next += strlen(".once");
    uint64_t *const numbers[] = {&tag->client, &tag->number, &tag->term};
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        size_t digits = *next == '.' ? strspn(++next, DIGITS) : 0;
        if (!digits || digits > 19)
            return false;
        *numbers[i] = strtoull(next, NULL, 10);
        next += digits;
    }
    return !*next;
}
