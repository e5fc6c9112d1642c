/* The elements of an XML text and where they are in it, so that it can be edited in place. */
#pragma once
#include "base/arena.h"

typedef struct XmlElement {
    const char *start, *inside, *inside_end, *end;
    struct XmlElement *parent, *children, *next;
} XmlElement;

/* The root element, or NULL if the tags do not nest. Nothing else is checked. */
const XmlElement *xml_parse(Arena *arena, const char *text);

/* Moves the white space that follows each opening tag into the tag. */
void xml_trim_starts(char *text);

bool xml_is(const XmlElement *element, const char *name);

/* The value as it is written, in `arena`; or NULL. */
const char *xml_attribute(Arena *arena, const XmlElement *element, const char *name);

/* Undoes XML's five named escapes. */
const char *xml_unescape(Arena *arena, const char *text);
