#include "analysis/roofline/placement.h"

#include <math.h>

#include "analysis/thresholds.h"

/* Addresses and loops take a few integer operations for each FLOP, but fewer than this. */
static const double INTEGERS_FOR_EACH_FLOP = 10;

struct arithmetic {
    double rate; /* of the types that were counted; NaN if none was */
    enum wp_roof_id type;
    const struct wp_missing *gap;
};

static struct arithmetic add_up(const double *rates, const struct wp_missing *const *why_empty,
                                enum wp_roof_id first, enum wp_roof_id end)
{
    struct arithmetic sum = {0, WP_ROOFS, NULL};
    for (enum wp_roof_id r = first; r < end; r++) {
        sum.gap = sum.gap ? sum.gap : why_empty[r];
        if (!(rates[r] > 0))
            continue;
        sum.rate += rates[r];
        sum.type = sum.type == WP_ROOFS || rates[r] > rates[sum.type] ? r : sum.type;
    }
    sum.rate = sum.gap && sum.type == WP_ROOFS ? NAN : sum.rate;
    return sum;
}

static double share_of_roof(const struct wp_roofline *roofline, struct arithmetic counted)
{
    return counted.type == WP_ROOFS ? 0 : counted.rate / roofline->roofs[counted.type].value;
}

static bool is_integer_kernel(const struct wp_roofline *roofline, struct arithmetic floats,
                              struct arithmetic integers)
{
    if (integers.type == WP_ROOFS || floats.type == WP_ROOFS)
        return integers.type != WP_ROOFS;
    /*
     * The limit is halved, as the roofs take an integer multiply-add as two operations and the
     * counters as one.
     */
    double busy = fmax(WP_SHARE(BUSY) / 2, share_of_roof(roofline, floats));
    return integers.rate > INTEGERS_FOR_EACH_FLOP * floats.rate ||
           share_of_roof(roofline, integers) > busy;
}

static void choose_arithmetic(const struct wp_roofline *roofline, struct wp_roofline_entry *entry,
                              const double *rates, const struct wp_missing *const *why_empty)
{
    struct arithmetic floats = add_up(rates, why_empty, WP_ROOF_FP32, WP_ROOF_INT32);
    struct arithmetic integers = add_up(rates, why_empty, WP_ROOF_INT32, WP_ROOF_VALU);
    struct arithmetic counted = is_integer_kernel(roofline, floats, integers) ? integers : floats;
    entry->flop_rate = floats.rate;
    entry->integer_rate = integers.rate;
    entry->type = counted.type;
    /* To do no arithmetic is to do neither kind. */
    entry->rate = counted.type == WP_ROOFS ? floats.rate + integers.rate : counted.rate;
    entry->rate_gap = floats.gap || floats.type == counted.type ? floats.gap : integers.gap;
    if (isnan(entry->rate) && !entry->rate_gap)
        entry->rate_gap = integers.gap;
}

static void take_instructions(struct wp_roofline_entry *entry, const double *rates,
                              const struct wp_missing *const *why_empty)
{
    entry->flop_rate = entry->integer_rate = NAN;
    entry->rate = rates[WP_ROOF_VALU];
    entry->rate_gap = why_empty[WP_ROOF_VALU];
    entry->type = entry->rate > 0 ? WP_ROOF_VALU : WP_ROOFS;
}

/* Returns the roof from `first` up to `end` with the highest share, or WP_ROOFS if all are 0. */
static enum wp_roof_id nearest(const double *percents, enum wp_roof_id first, enum wp_roof_id end)
{
    enum wp_roof_id found = WP_ROOFS;
    for (enum wp_roof_id r = first; r < end; r++)
        if (percents[r] > (found == WP_ROOFS ? 0 : percents[found]))
            found = r;
    return found;
}

static enum wp_roof_id roof_of_verdict(enum wp_verdict_kind verdict, const double *percents)
{
    switch (verdict) {
    case WP_VERDICT_MEMORY:
        return nearest(percents, WP_ROOF_HBM, WP_ROOF_L2);
    case WP_VERDICT_CACHE:
        return nearest(percents, WP_ROOF_L2, WP_ROOF_LDS);
    case WP_VERDICT_LDS:
        return nearest(percents, WP_ROOF_LDS, WP_ROOF_FP32);
    case WP_VERDICT_COMPUTE:
        return nearest(percents, WP_ROOF_FP32, WP_ROOFS);
    default:
        return WP_ROOFS;
    }
}

static const char *explain_discord(const struct wp_roofline_entry *entry)
{
    bool is_near = entry->percent >= WP_LIMIT(BUSY);
    switch (entry->verdict) {
    case WP_VERDICT_MEMORY:
        return entry->roof == WP_ROOF_HBM ? NULL : "memory is busy too, for what it can sustain";
    case WP_VERDICT_CACHE:
        return is_near && entry->roof > WP_ROOF_HBM && entry->roof < WP_ROOF_LDS
                   ? NULL
                   : "a cache is busier than its bytes show, as with narrow accesses";
    case WP_VERDICT_LDS:
        return is_near && entry->roof == WP_ROOF_LDS ? NULL
                                                     : "the LDS is busier than its bytes show, as "
                                                       "with bank conflicts or narrow accesses";
    case WP_VERDICT_COMPUTE:
        if (entry->basis != WP_BY_OPERATIONS && !(is_near && entry->roof == WP_ROOF_VALU))
            return "the ALUs are busier than the rate shows: the roof assumes the top clock, and "
                   "matrix or FP64 instructions take longer than others";
        return is_near && entry->roof >= WP_ROOF_FP32
                   ? NULL
                   : "the ALUs are busier than the rate shows: the roof assumes the top clock "
                     "and only multiply-adds";
    case WP_VERDICT_LATENCY:
        return is_near ? "the verdict goes by theoretical peaks, which lie above this roof" : NULL;
    default:
        return NULL;
    }
}

static const char *explain_excess(const struct wp_roofline *roofline, enum wp_roof_id roof)
{
    if (roof == WP_ROOF_HBM && roofline->device->has_infinity_cache)
        return "above its roof: hits in the Infinity Cache count as memory traffic";
    if (roofline->roofs[roof].is_assumed)
        return "above its roof, which is only assumed: `waveprof roofs` measures it";
    return roofline->roofs[roof].is_measured
               ? "above its roof: the benchmark fell short of what the GPU can do, or the counts "
                 "are wrong"
               : "above its roof, which cannot be: the counts or the GPU's description are wrong";
}

void wp_place_under_roofs(const struct wp_roofline *roofline, struct wp_roofline_entry *entry,
                          const double rates[WP_ROOFS],
                          const struct wp_missing *const why_empty[WP_ROOFS])
{
    double percents[WP_ROOFS] = {0};
    if (roofline->is_of_instructions)
        take_instructions(entry, rates, why_empty);
    else
        choose_arithmetic(roofline, entry, rates, why_empty);
    if (entry->type != WP_ROOFS)
        percents[entry->type] = 100 * entry->rate / roofline->roofs[entry->type].value;
    enum wp_roof_id flat = nearest(percents, WP_ROOF_FP32, WP_ROOFS);
    for (enum wp_roof_id l = 0; l < WP_ROOF_FP32; l++) {
        percents[l] = 100 * rates[l] / roofline->roofs[l].value;
        enum wp_roof_id bound = percents[l] > (flat == WP_ROOFS ? 0 : percents[flat]) ? l : flat;
        entry->levels[l] =
            (struct wp_traffic){.gbs = rates[l],
                                .intensity = entry->rate / rates[l],
                                .percent = percents[l],
                                .why_empty = why_empty[l],
                                .bound = bound,
                                .bound_percent = bound == WP_ROOFS ? NAN : percents[bound]};
    }

    entry->roof = nearest(percents, WP_ROOF_HBM, WP_ROOFS);
    entry->level = nearest(percents, WP_ROOF_HBM, WP_ROOF_FP32);
    entry->percent = NAN;
    if (entry->roof == WP_ROOFS)
        return;
    /* Of several roofs that are all near, the verdict knows better which one holds it back. */
    enum wp_roof_id blamed = roof_of_verdict(entry->verdict, percents);
    if (percents[entry->roof] > WP_LIMIT(OVER_PEAK))
        entry->excess = explain_excess(roofline, entry->roof);
    else if (blamed != WP_ROOFS && percents[blamed] >= WP_LIMIT(BUSY))
        entry->roof = blamed;
    entry->level = entry->roof < WP_ROOF_FP32 ? entry->roof : entry->level;
    entry->percent = percents[entry->roof];
    entry->discord = explain_discord(entry);
}
