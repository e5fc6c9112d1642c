#include <iconv.h>
#include <openssl/evp.h>

#include "../check.h"
#include "io/base64.h"
#include "io/encoding.h"

static void assert_as_iconv(Arena *arena, Bytes got, Bytes text, const char *encoding)
{
    size_t room = 2 * text.size;
    char *start = arena_zeroed(arena, room + 1), *out = start, *in = (char *)text.data;
    iconv_t converter = iconv_open("UTF-8", encoding);
    iconv(converter, &in, &text.size, &out, &room);
    iconv_close(converter);
    assert_int_equal(got.size, out - start);
    assert_memory_equal(got.data, start, got.size + 1);
}

TEST(texts_convert_as_with_iconv)
{
    static const uint8_t bytes[] = {0, 0, 0x41, 0x7f, 0x80, 0x07, 0x08, 0xd8, 0xdb, 0xdc, 0xff};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        uint8_t text[12] = {round % 2 ? 0xff : 0xfe, round % 2 ? 0xfe : 0xff};
        Bytes given = {text, 2 + random_bits(&seed) % 11};
        for (size_t i = 2; i < given.size; i++)
            text[i] = bytes[random_bits(&seed) % sizeof bytes];
        assert_as_iconv(arena, utf16_to_utf8(arena, given), given, "UTF-16");
        assert_as_iconv(arena, latin1_to_utf8(arena, given), given, "ISO-8859-1");
    }
}

TEST(base64_is_as_openssl_has_it_with_or_without_padding)
{
    uint64_t seed = 2;
    for (int size = 0; size < 100; size++) {
        uint8_t data[100], wanted[140];
        for (int i = 0; i < size; i++)
            data[i] = (uint8_t)random_bits(&seed);
        EVP_EncodeBlock(wanted, data, size);
        Buffer text = {0};
        base64_encode(&text, (Bytes){data, (size_t)size});
        assert_string_equal(buffer_text(&text), (char *)wanted);
        buffer_free(&text);
        for (int round = 0; round < 2; round++) {
            Bytes read;
            assert_true(base64_decode(arena, (char *)wanted, &read, &(Error){0}));
            assert_int_equal(read.size, size);
            assert_memory_equal(read.data, data, read.size);
            wanted[strcspn((char *)wanted, "=")] = 0;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(texts_convert_as_with_iconv),
        CASE(base64_is_as_openssl_has_it_with_or_without_padding),
    };
    return cmocka_run_group_tests_name("io/encoding", tests, NULL, NULL);
}
