#include "io/json_check.h"

#include <string.h>

#include "base/text.h"

enum { END = -1 };

typedef struct {
    const uint8_t *at, *end;
    const char *problem;
    int max_depth;
} Scanner;

static int peek(const Scanner *scanner)
{
    return scanner->at < scanner->end ? *scanner->at : END;
}

static bool refuse(Scanner *scanner, const char *problem)
{
    scanner->problem = peek(scanner) == END ? "the text ends too soon" : problem;
    return false;
}

static bool take(Scanner *scanner, int c)
{
    bool found = peek(scanner) == c;
    scanner->at += found;
    return found;
}

static bool take_word(Scanner *scanner, const char *word)
{
    size_t length = strlen(word);
    if (length > (size_t)(scanner->end - scanner->at) || memcmp(scanner->at, word, length) != 0)
        return false;
    scanner->at += length;
    return true;
}

static void skip_space(Scanner *scanner)
{
    while (take(scanner, ' ') || take(scanner, '\n') || take(scanner, '\r') || take(scanner, '\t'))
        continue;
}

static bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static bool scan_digits(Scanner *scanner)
{
    if (!is_digit(peek(scanner)))
        return refuse(scanner, "expected a digit");
    while (is_digit(peek(scanner)))
        scanner->at++;
    return true;
}

static bool scan_number(Scanner *scanner)
{
    const uint8_t *start = scanner->at;
    take(scanner, '-');
    if (!take(scanner, '0') && !scan_digits(scanner))
        return false;
    if (is_digit(peek(scanner)))
        return refuse(scanner, "a number must not have a leading zero");
    if (take(scanner, '.') && !scan_digits(scanner))
        return false;
    if (take(scanner, 'e') || take(scanner, 'E')) {
        if (!take(scanner, '+'))
            take(scanner, '-');
        if (!scan_digits(scanner))
            return false;
    }
    if (scanner->at - start <= JSON_MAX_NUMBER_LENGTH)
        return true;
    scanner->at = start;
    return refuse(scanner, "a number must not be longer than 63 characters");
}

static bool scan_code_unit(Scanner *scanner, int *unit)
{
    *unit = 0;
    for (int i = 0; i < 4; i++, scanner->at++) {
        int digit = hex_digit_value(peek(scanner));
        if (digit < 0)
            return refuse(scanner, "expected four hexadecimal digits after \\u");
        *unit = *unit * 16 + digit;
    }
    return true;
}

static bool scan_escape(Scanner *scanner)
{
    enum { SURROGATE_MASK = 0xfc00, FIRST_HALF = 0xd800, SECOND_HALF = 0xdc00 };
    const uint8_t *start = scanner->at++;
    int c = peek(scanner), unit, next = 0;
    if (c > 0 && strchr("\"\\/bfnrt", c))
        return take(scanner, c);
    if (!take(scanner, 'u'))
        return refuse(scanner, "unknown escape; a backslash is written \\\\");
    if (!scan_code_unit(scanner, &unit))
        return false;
    bool opens = (unit & SURROGATE_MASK) == FIRST_HALF;
    if (opens && take_word(scanner, "\\u") && !scan_code_unit(scanner, &next))
        return false;
    if (opens ? (next & SURROGATE_MASK) == SECOND_HALF
              : unit && (unit & SURROGATE_MASK) != SECOND_HALF)
        return true;
    scanner->at = start;
    return refuse(scanner, unit ? "half of a surrogate pair" : "a string must not hold \\u0000");
}

static bool scan_character(Scanner *scanner)
{
    int c = peek(scanner);
    if (c == '\\')
        return scan_escape(scanner);
    if (c < ' ')
        return refuse(scanner, "a control character in a string must be escaped");
    size_t size =
        c < 0x80 ? 1 : utf8_character_size(scanner->at, (size_t)(scanner->end - scanner->at));
    scanner->at += size;
    return size || refuse(scanner, "the text is not UTF-8");
}

static bool scan_string(Scanner *scanner)
{
    if (!take(scanner, '"'))
        return refuse(scanner, "expected a name in double quotes");
    while (!take(scanner, '"')) {
        if (!scan_character(scanner))
            return false;
    }
    return true;
}

static bool scan_key(Scanner *scanner)
{
    skip_space(scanner);
    if (!scan_string(scanner))
        return false;
    skip_space(scanner);
    return take(scanner, ':') || refuse(scanner, "expected ':'");
}

static bool scan_value(Scanner *scanner, int depth);

static bool scan_members(Scanner *scanner, int closer, int depth)
{
    if (depth == scanner->max_depth)
        return refuse(scanner, "arrays and objects are nested too deeply");
    scanner->at++;
    skip_space(scanner);
    if (take(scanner, closer))
        return true;
    do {
        if ((closer == '}' && !scan_key(scanner)) || !scan_value(scanner, depth + 1))
            return false;
        skip_space(scanner);
    } while (take(scanner, ','));
    return take(scanner, closer) ||
           refuse(scanner, closer == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
}

static bool scan_value(Scanner *scanner, int depth)
{
    skip_space(scanner);
    int c = peek(scanner);
    if (c == '{' || c == '[')
        return scan_members(scanner, c == '{' ? '}' : ']', depth);
    if (c == '"')
        return scan_string(scanner);
    if (c == '-' || is_digit(c))
        return scan_number(scanner);
    return take_word(scanner, "true") || take_word(scanner, "false") ||
           take_word(scanner, "null") || refuse(scanner, "expected a value");
}

static bool report(const Scanner *scanner, const uint8_t *start, Error *err)
{
    size_t line = 1, column = 1;
    for (const uint8_t *at = start; at < scanner->at; at++) {
        bool continues_character = (*at & 0xc0) == 0x80;
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + !continues_character;
    }
    return FAIL(err, "line %zu, column %zu: %s", line, column, scanner->problem);
}

static bool is_utf16(Bytes text)
{
    return text.size >= 2 &&
           (memcmp(text.data, "\xff\xfe", 2) == 0 || memcmp(text.data, "\xfe\xff", 2) == 0);
}

bool json_check(Bytes text, int max_depth, Error *err)
{
    if (!text.size)
        return FAIL(err, "line 1, column 1: the text is empty");
    if (is_utf16(text))
        return FAIL(err, "line 1, column 1: the text is UTF-16, and JSON must be UTF-8");
    Scanner scanner = {text.data, text.data + text.size, "unexpected text after the value",
                       max_depth};
    if (!scan_value(&scanner, 0))
        return report(&scanner, text.data, err);
    skip_space(&scanner);
    return peek(&scanner) == END || report(&scanner, text.data, err);
}
