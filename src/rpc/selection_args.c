#include "rpc/selection_args.h"

#include <math.h>
#include <stdio.h>

static const double FINEST_PRECISION = 1e-5, COARSEST_PRECISION = 1;

const Names *call_sorted_names(const Call *call, const char *arg)
{
    const cJSON *list = call_arg(call, arg), *item;
    if (!list)
        return NULL;
    const char **texts = ARENA_TAKE(call->scratch, const char *, cJSON_GetArraySize(list));
    int count = 0;
    cJSON_ArrayForEach (item, list)
        texts[count++] = item->valuestring;
    return sorted_names(call->scratch, texts, count);
}

bool call_actor_names(Call *call, const char *arg, const Names **names)
{
    *names = call_sorted_names(call, arg);
    const char *what = *names ? arena_format(call->scratch, "each name in '%s'", arg) : NULL;
    for (int i = 0; *names && i < (*names)->count; i++) {
        if (!name_check(what, (*names)->items[i], &call->err))
            return false;
    }
    return true;
}

bool check_precision(double precision, Error *err)
{
    return (precision >= FINEST_PRECISION && precision <= COARSEST_PRECISION) ||
           FAIL(err, "'precision' must be from %g to %g metres", FINEST_PRECISION,
                COARSEST_PRECISION);
}

static bool read_number(const cJSON *item, double *number)
{
    *number = cJSON_IsNumber(item) ? item->valuedouble : NAN;
    return fabs(*number) <= MAX_NUMBER;
}

static bool read_position(const cJSON *list, double position[3])
{
    bool valid = cJSON_IsArray(list) && cJSON_GetArraySize(list) == 3;
    for (int i = 0; valid && i < 3; i++)
        valid = read_number(cJSON_GetArrayItem(list, i), &position[i]);
    return valid;
}

static bool read_near(const cJSON *arg, Near *near, Error *err)
{
    const cJSON *actor = json_member(arg, "actor"), *margin = json_member(arg, "margin");
    *near = (Near){0};
    if (cJSON_GetArraySize(arg) != 2 + (margin != NULL) ||
        !(actor ? cJSON_IsString(actor)
                : read_position(json_member(arg, "position"), near->position)) ||
        !read_number(json_member(arg, "radius"), &near->radius) || near->radius < 0)
        return FAIL(err, "'near' must be {\"position\": [x, y, z], \"radius\": metres} or "
                         "{\"actor\": name, \"radius\": metres}, with finite numbers and a radius "
                         "of 0 or more; it may also have a \"margin\"");
    near->margin = actor ? HYSTERESIS * near->radius : 0;
    if (margin && (!read_number(margin, &near->margin) || near->margin < 0))
        return FAIL(err, "the margin of 'near' must be 0 or more metres");
    if (actor && !name_check("the actor of 'near'", actor->valuestring, err))
        return false;
    snprintf(near->actor, sizeof near->actor, "%s", actor ? actor->valuestring : "");
    return true;
}

/* What it leaves out is as in the tier `before` it. */
static bool read_tier(const cJSON *arg, Tier before, Tier *tier, Error *err)
{
    const cJSON *rate = json_member(arg, "rate"), *precision = json_member(arg, "precision");
    *tier = before;
    if ((!rate && !precision) ||
        cJSON_GetArraySize(arg) != 1 + (rate != NULL) + (precision != NULL) ||
        !read_number(json_member(arg, "distance"), &tier->distance) ||
        (rate && !read_number(rate, &tier->rate)) ||
        (precision && !read_number(precision, &tier->precision)))
        return FAIL(err, "it must have a number for 'distance', and for 'rate' or 'precision' or "
                         "both, and nothing else");
    if (tier->distance < 0 || tier->distance <= before.distance)
        return FAIL(err, "'distance' must be 0 or more, and more than that of the tier before");
    if (rate && tier->rate <= 0)
        return FAIL(err, "'rate' must be more than 0 frames a second");
    if (precision && !check_precision(tier->precision, err))
        return false;
    return ((before.rate == 0 || tier->rate <= before.rate) &&
            tier->precision >= before.precision) ||
           FAIL(err, "it must not be faster or finer than the tier before");
}

static bool read_tiers(const cJSON *list, Selection *selection, Error *err)
{
    if (cJSON_GetArraySize(list) > MAX_TIERS)
        return FAIL(err, "'tiers' may have at most %d entries", MAX_TIERS);
    const cJSON *item;
    Tier before = {.distance = -1};
    selection->tier_count = 0;
    cJSON_ArrayForEach (item, list) {
        Tier *tier = &selection->tiers[selection->tier_count++];
        Error why;
        if (!read_tier(item, before, tier, &why))
            return FAIL(err, "entry %d of 'tiers': %s", selection->tier_count, why.message);
        before = *tier;
    }
    return true;
}

bool call_near_and_tiers(Call *call, Selection *selection)
{
    const cJSON *near = call_arg(call, "near"), *tiers = call_arg(call, "tiers");
    selection->has_near |= near != NULL;
    if ((near && !read_near(near, &selection->near, &call->err)) ||
        (tiers && !read_tiers(tiers, selection, &call->err)))
        return false;
    return selection->has_near || !selection->tier_count ||
           FAIL(&call->err, "'tiers' need 'near', since their distances are from its centre");
}
