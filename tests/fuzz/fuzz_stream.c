/* What a client reads: framing, binary frames, and replies. */
#include "animd.h"
#include "fuzz.h"
#include "scan.h"
#include "wire/decoder.h"
#include "wire/framing.h"

static void scan_reply(Bytes object)
{
    Bytes whole = terminated(object);
    animd_report_free(animd_read_report((const char *)whole.data));
    free((void *)whole.data);
    Buffer text = {0};
    Bytes key, value, item;
    while (scan_next_member(&object, &key, &value)) {
        scan_text(value, &text);
        scan_integer(scan_member(value, "tick"));
        for (bool first = true; scan_next_item(&value, first, &item); first = false)
            scan_text(item, &text);
    }
    buffer_free(&text);
}

static void fuzz(Bytes input)
{
    Decoder decoder = {0};
    size_t scanned = 0;
    Bytes message;
    for (Framing framing; (framing = framing_take(&input, &scanned, 1 << 20, &message)) &&
                          framing != FRAMING_TOO_LONG;) {
        /* A copy of its own, so that reading past it is caught. */
        uint8_t *copy = memcpy(memory_resize(NULL, message.size), message.data, message.size);
        if (framing == FRAMING_BINARY)
            decoder_read(&decoder, (Bytes){copy, message.size}, &(Error){0});
        else
            scan_reply((Bytes){copy, message.size});
        free(copy);
    }
    decoder_free(&decoder);
}
