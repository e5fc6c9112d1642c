/* Fetches the compiled characters that frames of recipes need, and keeps them by hash. */
#include <string.h>

#include "base/json_write.h"
#include "client.h"
#include "decode.h"
#include "io/base64.h"
#include "scan.h"

/* The daemon's code for a hash that a reload has outdated. A key frame is then on its way. */
enum { WRONG_STATE = -32001, MAX_CHARACTER_SIZE = 1 << 30 };

static void free_character(FetchedCharacter *fetched)
{
    free(fetched->world);
    free(fetched->name);
    free(fetched->hash);
    buffer_free(&fetched->bytes);
}

void characters_free(AnimdClient *client)
{
    for (int i = 0; i < client->characters.count; i++)
        free_character(&client->characters.items[i]);
    free(client->characters.items);
}

static void ask(AnimdClient *client, FetchedCharacter *fetched)
{
    Buffer params = {0};
    json_open_object(&params, NULL);
    json_text(&params, "world", fetched->world);
    json_text(&params, "character", fetched->name);
    json_text(&params, "hash", fetched->hash);
    json_integer(&params, "offset", (int64_t)fetched->bytes.size);
    json_close_object(&params);
    fetched->request = client_next_request(client);
    fetched->connection = client->connections;
    if (client->transport->state == TRANSPORT_OPEN)
        client_send_request(client, fetched->request, "character.compiled", buffer_bytes(&params));
    buffer_free(&params);
}

static void take_piece(AnimdClient *client, FetchedCharacter *fetched, Bytes reply)
{
    Bytes result = scan_member(reply, "result"), error = scan_member(reply, "error"), piece = {0};
    int64_t size = scan_integer(scan_member(result, "size"));
    Buffer text = {0};
    Arena arena = {0};
    const char *data = scan_text(scan_member(result, "data"), &text);
    if (data && size <= MAX_CHARACTER_SIZE && base64_decode(&arena, data, &piece, &(Error){0}))
        buffer_add(&fetched->bytes, piece.data, piece.size);
    fetched->has_failed = !piece.size;
    if (fetched->has_failed && scan_integer(scan_member(error, "code")) != WRONG_STATE) {
        const char *reason = scan_text(scan_member(error, "message"), &text);
        error_format(&fetched->error, "cannot fetch the compiled character '%.200s': %.400s",
                     fetched->name, reason ? reason : "the daemon's reply is malformed");
    }
    arena_free(&arena);
    buffer_free(&text);
    if (piece.size && (int64_t)fetched->bytes.size < size)
        ask(client, fetched);
}

bool characters_take_reply(AnimdClient *client, uint32_t request, Bytes reply)
{
    for (int i = 0; i < client->characters.count; i++) {
        FetchedCharacter *fetched = &client->characters.items[i];
        if (fetched->request != request)
            continue;
        fetched->request = 0;
        take_piece(client, fetched, reply);
        return true;
    }
    return false;
}

static void forget(AnimdClient *client, FetchedCharacter *fetched)
{
    free_character(fetched);
    *fetched = client->characters.items[--client->characters.count];
}

/* A new version takes the place of the old, so that reloads do not add up. */
static FetchedCharacter *find_or_ask(AnimdClient *client, const char *world, const char *name,
                                     const char *hash)
{
    FetchedCharacter *all = client->characters.items;
    for (int i = 0; i < client->characters.count; i++) {
        if (strcmp(all[i].hash, hash) == 0)
            return &all[i];
    }
    for (int i = client->characters.count - 1; i >= 0; i--) {
        if (!all[i].request && strcmp(all[i].world, world) == 0 && strcmp(all[i].name, name) == 0)
            forget(client, &all[i]);
    }
    LIST_PUSH(client->characters, (FetchedCharacter){.world = memory_copy_text(world),
                                                     .name = memory_copy_text(name),
                                                     .hash = memory_copy_text(hash)});
    FetchedCharacter *fetched = &client->characters.items[client->characters.count - 1];
    ask(client, fetched);
    return fetched;
}

static void report(AnimdClient *client, uint32_t subscription, const char *problem)
{
    if (*problem)
        receive_queue_add(client, ANIMD_FAILURE, (Bytes){(const uint8_t *)problem, strlen(problem)})
            ->subscription = subscription;
}

bool characters_supply(AnimdClient *client, const Subscription *subscription)
{
    AnimdDecoder *decoder = subscription->decoder;
    for (const char *name, *hash; (hash = animd_decoder_missing(decoder, &name));) {
        FetchedCharacter *fetched = find_or_ask(client, decoded_frame(decoder)->world, name, hash);
        if (fetched->request && fetched->connection == client->connections &&
            client->transport->state == TRANSPORT_OPEN)
            return false;
        bool is_whole = !fetched->request && !fetched->has_failed;
        animd_decoder_define(decoder, fetched->bytes.data, is_whole ? fetched->bytes.size : 0);
        const char *problem = is_whole ? animd_decoder_error(decoder) : fetched->error.message;
        report(client, subscription->number, problem);
        if (!is_whole || *problem)
            forget(client, fetched);
    }
    return true;
}
