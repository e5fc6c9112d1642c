#include "script/pattern.h"

#include <ctype.h>
#include <string.h>

#include "script/errors.h"
#include "script/interpreter.h"
#include "script/watchdog.h"

enum { DEEPEST = 200, STEPS_PER_POLL = 4096 };

/* A piece of the pattern that stands for one byte: a literal, ".", "%x" or "[...]". */
typedef struct {
    const char *start, *end;
} Class;

static void spend(Matcher *matcher, size_t steps)
{
    matcher->steps += (unsigned)MIN(steps, (size_t)STEPS_PER_POLL);
    if (matcher->steps < STEPS_PER_POLL)
        return;
    matcher->steps = 0;
    watchdog_count(matcher->lua, STEPS_PER_POLL);
}

static Class class_at(const Matcher *matcher, const char *start)
{
    const char *end = matcher->pattern_end, *at = start + 1;
    if (*start == '%' && at++ == end)
        script_fail(matcher->lua, "malformed pattern (ends with '%%')");
    if (*start != '[')
        return (Class){start, at};
    at += at < end && *at == '^';
    /* The first member may be a ]. */
    for (const char *first = at; at < end && (*at != ']' || at == first); at++)
        at += *at == '%' && at + 1 < end;
    if (at == end)
        script_fail(matcher->lua, "malformed pattern (missing ']')");
    return (Class){start, at + 1};
}

static bool escape_has(unsigned char letter, unsigned char byte)
{
    static const char letters[] = "acdglpsuwx";
    static int (*const tests[])(int) = {isalpha, iscntrl, isdigit, isgraph, islower,
                                        ispunct, isspace, isupper, isalnum, isxdigit};
    const char *known = memchr(letters, tolower(letter), sizeof letters - 1);
    if (tolower(letter) == 'z')
        return !byte == (letter == 'z');
    return known ? !tests[known - letters](byte) == !islower(letter) : letter == byte;
}

static bool set_has(Class set, unsigned char byte)
{
    const unsigned char *at = (const unsigned char *)set.start + 1,
                        *end = (const unsigned char *)set.end - 1;
    bool negated = *at == '^', found = false;
    for (at += negated; at < end && !found;) {
        int width = *at == '%' ? 2 : at + 2 < end && at[1] == '-' ? 3 : 1;
        found = width == 2 ? escape_has(at[1], byte) : at[0] <= byte && byte <= at[width - 1];
        at += width;
    }
    return found != negated;
}

static bool class_takes(Matcher *matcher, Class class, const char *at)
{
    spend(matcher, (size_t)(class.end - class.start));
    if (at == matcher->text_end)
        return false;
    if (*class.start == '[')
        return set_has(class, (unsigned char)*at);
    if (*class.start == '%')
        return escape_has((unsigned char)class.start[1], (unsigned char)*at);
    return *class.start == '.' || *class.start == *at;
}

static const char *match_from(Matcher *matcher, const char *at, const char *rest, int depth);

/* Tries the rest of the pattern after each number of repeats that the suffix allows. */
static const char *match_repeats(Matcher *matcher, const char *at, Class class, int depth)
{
    const char suffix = *class.end, *rest = class.end + 1, *end = NULL;
    if (suffix == '-') {
        while (!(end = match_from(matcher, at, rest, depth)) && class_takes(matcher, class, at))
            at++;
        return end;
    }
    ptrdiff_t count = 0;
    while ((suffix != '?' || count == 0) && class_takes(matcher, class, at + count))
        count++;
    for (; !end && count >= (suffix == '+'); count--)
        end = match_from(matcher, at + count, rest, depth);
    return end;
}

static const char *open_capture(Matcher *matcher, const char *at, const char *rest, int depth)
{
    if (matcher->capture_count == MAX_CAPTURES)
        script_fail(matcher->lua, "too many captures");
    bool is_position = rest < matcher->pattern_end && *rest == ')';
    matcher->captures[matcher->capture_count].start = at;
    matcher->captures[matcher->capture_count++].size =
        is_position ? CAPTURE_POSITION : CAPTURE_OPEN;
    const char *end = match_from(matcher, at, rest + is_position, depth);
    matcher->capture_count -= !end;
    return end;
}

static const char *close_capture(Matcher *matcher, const char *at, const char *rest, int depth)
{
    int index = matcher->capture_count - 1;
    while (index >= 0 && matcher->captures[index].size != CAPTURE_OPEN)
        index--;
    if (index < 0)
        script_fail(matcher->lua, "invalid pattern capture");
    matcher->captures[index].size = at - matcher->captures[index].start;
    const char *end = match_from(matcher, at, rest, depth);
    if (!end)
        matcher->captures[index].size = CAPTURE_OPEN;
    return end;
}

/* Each of the next three takes what follows its %-escape off `rest`, and gives the new place in the
 * text or NULL. */

static const char *take_balanced(Matcher *matcher, const char *at, const char **rest)
{
    if (matcher->pattern_end - *rest < 2)
        script_fail(matcher->lua, "malformed pattern (missing arguments to '%%b')");
    char opener = (*rest)[0], closer = (*rest)[1];
    *rest += 2;
    if (at == matcher->text_end || *at != opener)
        return NULL;
    ptrdiff_t open = 1;
    while (open && ++at < matcher->text_end) {
        spend(matcher, 1);
        open += *at == closer ? -1 : *at == opener;
    }
    return open ? NULL : at + 1;
}

static const char *take_frontier(Matcher *matcher, const char *at, const char **rest)
{
    if (*rest == matcher->pattern_end || **rest != '[')
        script_fail(matcher->lua, "missing '[' after '%%f' in pattern");
    Class set = class_at(matcher, *rest);
    *rest = set.end;
    spend(matcher, (size_t)(set.end - set.start));
    unsigned char before = at > matcher->text ? (unsigned char)at[-1] : 0,
                  after = at < matcher->text_end ? (unsigned char)*at : 0;
    return !set_has(set, before) && set_has(set, after) ? at : NULL;
}

static const char *take_repeated_capture(Matcher *matcher, const char *at, const char **rest)
{
    int index = (*rest)[-1] - '1';
    if (index < 0 || index >= matcher->capture_count ||
        matcher->captures[index].size == CAPTURE_OPEN)
        script_fail(matcher->lua, "invalid capture index %%%d in pattern", index + 1);
    ptrdiff_t size = matcher->captures[index].size;
    if (size < 0 || size > matcher->text_end - at)
        return NULL;
    spend(matcher, (size_t)size);
    return memcmp(at, matcher->captures[index].start, (size_t)size) == 0 ? at + size : NULL;
}

static const char *match_from(Matcher *matcher, const char *at, const char *rest, int depth)
{
    const char *end = matcher->pattern_end;
    if (++depth > DEEPEST)
        script_fail(matcher->lua, "pattern too complex");
    while (at && rest < end) {
        spend(matcher, 1);
        if (*rest == '(' || *rest == ')')
            return (*rest == '(' ? open_capture : close_capture)(matcher, at, rest + 1, depth);
        if (*rest == '$' && rest + 1 == end)
            return at == matcher->text_end ? at : NULL;
        Class class = class_at(matcher, rest);
        int escaped = *rest == '%' ? (unsigned char)rest[1] : 0;
        rest = class.end;
        if (escaped == 'b' || escaped == 'f')
            at = (escaped == 'b' ? take_balanced : take_frontier)(matcher, at, &rest);
        else if (isdigit(escaped))
            at = take_repeated_capture(matcher, at, &rest);
        else if (rest < end && *rest && strchr("*+-?", *rest))
            return match_repeats(matcher, at, class, depth);
        else
            at = class_takes(matcher, class, at) ? at + 1 : NULL;
    }
    return at;
}

const char *pattern_match(Matcher *matcher, const char *at)
{
    matcher->capture_count = 0;
    return match_from(matcher, at, matcher->pattern, 0);
}
