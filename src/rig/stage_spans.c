#include "rig/stage_spans.h"

#include <string.h>

/* Of the struct that starts `base` bytes into the stage's state. Returns the end of the spans. */
static StateSpan *add_fields(StateSpan *out, const StageList *list, int index,
                             const StateField *fields, size_t base)
{
    const PoseStage *stage = &list->stages[index];
    for (const StateField *field = fields; field->key; field++) {
        size_t size = field->size ? field->size : stage->state_size - base - field->offset;
        if (size && field->role != ROLE_MEMORY)
            *out++ = (StateSpan){(int)((stage->offset + base + field->offset) / sizeof(float)),
                                 (int)(size / sizeof(float)), index, field->role};
    }
    return out;
}

StateSpans stage_list_spans(const StageList *list, Arena *arena)
{
    static const StateField inputs[] = {{.key = "inputs"}, {0}};
    StateSpan *spans = ARENA_TAKE(arena, StateSpan, list->latched_size / sizeof(float)),
              *end = spans;
    for (int i = 0; i < list->stage_count; i++) {
        const StageKind *kind = list->stages[i].kind;
        end = add_fields(end, list, i, kind->latch ? kind->fields : inputs, 0);
        for (size_t base = kind->items.offset;
             kind->items.size && base < list->stages[i].state_size; base += kind->items.size)
            end = add_fields(end, list, i, kind->items.fields, base);
    }
    return (StateSpans){spans, (int)(end - spans)};
}

static double dot(const float *a, const float *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

void floats_normalize(float *floats, int count)
{
    double length = sqrt(dot(floats, floats, count));
    for (int i = 0; length > 0 && i < count; i++)
        floats[i] = (float)(floats[i] / length);
}

float *stage_list_reduce(const StageList *list, const void *latched, Arena *arena)
{
    float *copy = arena_copy(arena, latched, list->latched_size);
    for (int i = 0; i < list->stage_count; i++) {
        const PoseStage *stage = &list->stages[i];
        if (stage->kind->reduce)
            stage->kind->reduce(stage, (char *)copy + stage->offset);
    }
    return copy;
}

static void unit_between(const StateSpan *span, float *from, const float *to, float amount)
{
    bool has_from = dot(from, from, span->count) > 0, has_to = dot(to, to, span->count) > 0;
    if (span->role == ROLE_OPTIONAL ? !has_from || !has_to : !has_from && !has_to) {
        memset(from, 0, sizeof(float) * (size_t)span->count);
        return;
    }
    const Quat identity = QUAT_IDENTITY;
    const float *a = has_from ? from : identity.raw, *b = has_to ? to : identity.raw;
    float share = span->count == 4 && dot(a, b, 4) < 0 ? -amount : amount;
    for (int i = 0; i < span->count; i++)
        from[i] = a[i] * (1 - amount) + b[i] * share;
    floats_normalize(from, span->count);
}

float *stage_list_between(const StageList *list, const void *from, const void *to, float amount,
                          Arena *arena)
{
    StateSpans spans = stage_list_spans(list, arena);
    float *a = arena_copy(arena, from, list->latched_size);
    const float *b = to;
    /* A stage that fades in or out has its other inputs at only one end. */
    float *amounts = ARENA_TAKE(arena, float, list->stage_count);
    for (int i = 0; i < list->stage_count; i++)
        amounts[i] = amount;
    for (const StateSpan *span = spans.items; span < spans.items + spans.count; span++) {
        if (span->role == ROLE_WEIGHT && (a[span->first] == 0 || b[span->first] == 0))
            amounts[span->stage] = a[span->first] == 0;
    }
    for (const StateSpan *span = spans.items; span < spans.items + spans.count; span++) {
        float part = span->role == ROLE_WEIGHT ? amount : amounts[span->stage];
        if (span_is_unit(span))
            unit_between(span, a + span->first, b + span->first, part);
        for (int i = span->first; i < span->first + span->count; i++) {
            if (span->role == ROLE_NUMBERS || span->role == ROLE_WEIGHT)
                a[i] += (b[i] - a[i]) * part;
        }
    }
    return a;
}
