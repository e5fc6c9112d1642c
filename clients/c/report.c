/* Parses the report in a result of world.step into C structs. */
#include <string.h>

#include "animd.h"
#include "base/memory.h"
#include "result_reader.h"

typedef struct {
    AnimdReport shown;
    Arena arena;
} Report;

static void read_states(ResultReader *reader, Bytes array, AnimdActorReport *actor)
{
    actor->layer_count = result_count_items(array);
    const char **states = ARENA_NEW(reader->arena, const char *, actor->layer_count);
    Bytes item;
    for (int i = 0; scan_next_item(&array, !i, &item); i++)
        states[i] = result_read_text(reader, item);
    actor->states = states;
}

AnimdReport *animd_read_report(const char *step)
{
    Bytes columns = {0}, item;
    if (step)
        columns = scan_member((Bytes){(const uint8_t *)step, strlen(step)}, "report");
    if (!columns.size)
        return NULL;
    Bytes names = scan_member(columns, "names"), ids = scan_member(columns, "ids"),
          positions = scan_member(columns, "positions"),
          rotations = scan_member(columns, "rotations"), states = scan_member(columns, "states");
    Report *report = memory_new(sizeof *report);
    ResultReader reader = result_reader_open(&report->arena);
    int count = result_count_items(names);
    AnimdActorReport *actors = ARENA_NEW(&report->arena, AnimdActorReport, count);
    for (int i = 0; scan_next_item(&names, !i, &item); i++) {
        actors[i].name = result_read_text(&reader, item);
        scan_next_item(&ids, !i, &item);
        actors[i].id = (uint32_t)scan_integer(item);
        result_read_floats(&reader, &positions, !i, actors[i].position, 3);
        result_read_floats(&reader, &rotations, !i, actors[i].rotation, 4);
        scan_next_item(&states, !i, &item);
        read_states(&reader, item, &actors[i]);
    }
    result_reader_close(&reader);
    report->shown = (AnimdReport){actors, count};
    return &report->shown;
}

void animd_report_free(AnimdReport *report)
{
    if (report)
        arena_free(&((Report *)report)->arena);
    free(report);
}
