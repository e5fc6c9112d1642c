#include "io/base64.h"

#include <assert.h>
#include <limits.h>
#include <openssl/evp.h>
#include <string.h>

#include "base/memory.h"

void base64_encode(Buffer *out, Bytes data)
{
    enum { CHUNK = 3 << 20 }; /* OpenSSL counts in int */
    for (size_t at = 0; at < data.size; at += CHUNK) {
        size_t size = MIN(data.size - at, CHUNK);
        uint8_t *room = buffer_reserve(out, (size + 2) / 3 * 4 + 1);
        out->size += (size_t)EVP_EncodeBlock(room, data.data + at, (int)size);
    }
}

bool base64_decode(Arena *arena, const char *text, Bytes *data, Error *err)
{
    size_t length =
        strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
    if (text[length + strspn(text + length, "=")])
        return FAIL(err, "character %zu of the data is not base64", length + 1);
    assert(length <= INT_MAX); /* no file is longer */
    /* OpenSSL takes only whole groups of four digits, so the last is filled up with zero bits. */
    size_t groups = length / 4;
    uint8_t last[] = "AAAA", *bytes = arena_take(arena, 3 * (groups + 1));
    memcpy(last, text + 4 * groups, length % 4);
    EVP_DecodeBlock(bytes, (const uint8_t *)text, (int)(4 * groups));
    EVP_DecodeBlock(bytes + 3 * groups, last, 4);
    *data = (Bytes){bytes, length * 3 / 4};
    return true;
}
