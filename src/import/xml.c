#include "import/xml.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_DEPTH = 1024 };

static const char SPACE[] = " \t\r\n";

/* Past the next `mark`, or NULL. */
static const char *skip_past(const char *at, const char *mark)
{
    at = strstr(at, mark);
    return at ? at + strlen(mark) : NULL;
}

/* Past the tag, comment or other markup that starts at `at`; or NULL. */
static const char *skip_markup(const char *at)
{
    if (strncmp(at, "<!--", 4) == 0)
        return skip_past(at, "-->");
    if (strncmp(at, "<![CDATA[", 9) == 0)
        return skip_past(at, "]]>");
    while (at && *(at += strcspn(at, "\"'>")) && *at != '>')
        at = skip_past(at + 1, *at == '"' ? "\"" : "'");
    return at && *at ? at + 1 : NULL;
}

const XmlElement *xml_parse(Arena *arena, const char *text)
{
    XmlElement *open = NULL, *root = NULL, **link = &root;
    int depth = 0;
    for (const char *at = text, *end; (at = strchr(at, '<')) && (end = skip_markup(at)); at = end) {
        if (at[1] == '!' || at[1] == '?')
            continue;
        bool closes = at[1] == '/';
        if (closes ? !open : depth++ == MAX_DEPTH)
            return NULL;
        if (!closes) {
            open = *link = arena_copy(arena, &(XmlElement){at, end, .parent = open}, sizeof *open);
            link = &open->children;
        }
        if (closes || end[-2] == '/') {
            open->inside_end = closes ? at : end;
            open->end = end;
            link = &open->next;
            open = open->parent;
            if (--depth == 0)
                return root;
        }
    }
    return NULL;
}

void xml_trim_starts(char *text)
{
    for (char *at = text, *end; (at = strchr(at, '<')) && (end = (char *)skip_markup(at));
         at = end) {
        if (strchr("!?/", at[1]) || end[-2] == '/')
            continue;
        size_t length = strspn(end, SPACE);
        memmove(end - 1, end, length);
        (end - 1)[length] = '>';
    }
}

bool xml_is(const XmlElement *element, const char *name)
{
    const char *own = element->start + 1;
    return strncmp(own, name, strlen(name)) == 0 && strchr(" \t\r\n/>", own[strlen(name)]);
}

const char *xml_attribute(Arena *arena, const XmlElement *element, const char *name)
{
    const char *at = element->start + strcspn(element->start, " \t\r\n\"'>");
    for (;;) {
        const char *key = at + strspn(at, SPACE), *quote = key + strcspn(key, "\"'>");
        if (*quote == '>')
            return NULL;
        at = strchr(quote + 1, *quote) + 1;
        if (strcspn(key, " \t\r\n=>") == strlen(name) && strncmp(key, name, strlen(name)) == 0)
            return arena_format(arena, "%.*s", (int)(at - quote - 2), quote + 1);
    }
}

const char *xml_unescape(Arena *arena, const char *text)
{
    static const char *const escapes[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    char *plain = arena_text(arena, text), *out = plain;
    for (; *text; out++) {
        int i = 0;
        while (i < COUNT_OF(escapes) && strncmp(text, escapes[i], strlen(escapes[i])) != 0)
            i++;
        *out = *(i < COUNT_OF(escapes) ? &"&<>\"'"[i] : text);
        text += i < COUNT_OF(escapes) ? strlen(escapes[i]) : 1;
    }
    *out = 0;
    return plain;
}
