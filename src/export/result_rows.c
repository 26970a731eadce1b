#include "export/result_rows.h"

#include "export/plugin_profile.h"
#include "model/public_numbers.h"

struct lister {
    const struct wp_plugin_profile *shown;
    const struct wp_profile *profile;
    wp_row_sink *sink;
    void *user_data;
};

static int list_operator(const struct lister *lister, size_t index)
{
    const struct wp_profile *profile = lister->profile;
    const struct wp_operators *operators = lister->shown->export->operators;
    const struct wp_operator_row *own = &operators->rows[index];
    const struct wp_operator_rates *rates = &own->rates;
    const char *shape = lister->shown->shapes[index];
    const union wp_datum row[WP_MAX_FIELDS] = {
        {(int64_t)index},
        {.text = own->name},
        {.text = own->scope == WP_NONE ? NULL : own->name},
        {.text = shape[0] ? shape : NULL},
        {.text = own->input_dims},
        {.text = own->input_types},
        {.text = wp_class_name(own->work_class)},
        {.text = wp_part_name(own)},
        {wp_integer_of(own->calls)},
        {wp_integer_of(own->launches)},
        {.real = own->gpu_ns},
        {.real = own->gpu_ns - own->copy_ns},
        {.real = 100 * own->gpu_ns / operators->total_ns},
        {.real = round(own->flops)},
        {.real = round(own->bytes)},
        {.text = wp_basis_name(own)},
        {.real = rates->gflops},
        {.real = rates->gbs},
        {.real = rates->gflops / rates->gbs},
        {.text = wp_arithmetic_name(rates->arithmetic)},
        {.text = wp_bound_name(rates->bound)},
        {.real = rates->percent},
        {.real = rates->roof_ns},
        {.real = rates->attainable_ns},
        {own->kernel == WP_NONE ? WAVEPROF_UNKNOWN : profile->kernel_order[own->kernel]},
        {.text = own->facts.kernel_file},
        {.text = own->facts.kernel_kwargs},
        {wp_integer_of(own->facts.num_warps)},
        {wp_integer_of(own->facts.num_stages)}};
    return lister->sink(lister->user_data, WP_TABLE_OPERATORS, row);
}

/* Fills in the fields that a step and each rank's part in it share, and returns their end. */
static union wp_datum *put_step(union wp_datum *at, uint32_t rank,
                                const struct wp_step_times *times,
                                const struct wp_step_marker *marker)
{
    const union wp_datum shared[] = {{rank},
                                     {.real = times->from_ns},
                                     {.real = times->wall_ns},
                                     {.real = times->gpu_ns},
                                     {.real = times->idle_ns},
                                     {.real = times->host_ns},
                                     {wp_integer_of(times->kernel_count)},
                                     {wp_known_small(marker->batch)},
                                     {wp_known_small(marker->tokens)}};
    return mempcpy(at, shared, sizeof shared);
}

static int list_step(const struct lister *lister, const struct wp_steps *steps, size_t index)
{
    const struct wp_job_step *step = &steps->items[index];
    const union wp_datum own[] = {{(int64_t)index + 1},
                                  {step->number},
                                  {step->phase > 0 ? step->phase : WAVEPROF_UNKNOWN},
                                  {.text = step->name},
                                  {.text = wp_step_kind_words[step->marker.kind]}};
    union wp_datum row[WP_MAX_FIELDS];
    union wp_datum *at =
        put_step(mempcpy(row, own, sizeof own), step->rank, &step->times, &step->marker);
    at[0].real = wp_tokens_per_s(step);
    at[1].real = step->usual_ns;
    at[2].integer = step->is_slow;
    return lister->sink(lister->user_data, WP_TABLE_STEPS, row);
}

static int list_steps(const struct lister *lister, const struct wp_steps *steps)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < steps->count; i++)
        result = steps->items[i].is_selected ? list_step(lister, steps, i) : 0;
    for (size_t i = 0; result == 0 && i < steps->part_count; i++) {
        const struct wp_rank_step *part = &steps->parts[i];
        if (!part->is_selected || part->step == WP_NONE)
            continue;
        union wp_datum row[WP_MAX_FIELDS] = {{(int64_t)part->step + 1}};
        (void)put_step(row + 1, lister->profile->ranks.items[part->rank].number, &part->times,
                       &part->marked.marker);
        result = lister->sink(lister->user_data, WP_TABLE_STEP_PARTS, row);
    }
    return result;
}

static int list_share(const struct lister *lister, const struct wp_collectives *all,
                      const struct wp_share *share)
{
    const struct wp_collective *whole = &all->items[share->collective];
    const struct wp_gpu_part *part = share->part;
    bool has_wait = !isnan(whole->wait_ns);
    const union wp_datum row[WP_MAX_FIELDS] = {
        {share->collective},
        {share->gpu->rank},
        {wp_known_small(share->gpu->gpu)},
        {part->is_selected ? wp_known_small(part->dispatch) : WAVEPROF_UNKNOWN},
        {part->start_ns},
        {part->end_ns},
        {.real = part->busy_ns},
        {.real = has_wait ? share->wait_ns : NAN},
        {.real = has_wait ? share->exposed_wait_ns : NAN},
        {.real = isnan(part->busy_ns) ? NAN : share->exposed_transfer_ns},
        {share == wp_late_share(all, whole)}};
    return lister->sink(lister->user_data, WP_TABLE_COLLECTIVE_PARTS, row);
}

static int list_collective(const struct lister *lister, const struct wp_collectives *all,
                           size_t index)
{
    const struct wp_collective *own = &all->items[index];
    const struct wp_share *shares = all->matching.shares;
    const struct wp_rank_group *group = &all->groups[own->group];
    const struct wp_share *late = wp_late_share(all, own);
    int64_t number = shares[own->first_share].part->number;
    const union wp_datum row[WP_MAX_FIELDS] = {{(int64_t)index},
                                               {.text = wp_collective_kind_name(own->kind)},
                                               {own->group},
                                               {.text = group->matched->facts.name},
                                               {.text = group->matched->facts.role},
                                               {number >= 0 ? number : WAVEPROF_UNKNOWN},
                                               {wp_integer_of(group->size)},
                                               {(int64_t)own->share_count},
                                               {.real = own->bytes},
                                               {.real = own->transfer_ns},
                                               {.real = own->wait_ns},
                                               {wp_known_small(late ? late->gpu->rank : WP_NONE)},
                                               {wp_known_small(late ? late->gpu->gpu : WP_NONE)},
                                               {.real = own->algorithm_gbs},
                                               {.real = own->bus_gbs},
                                               {.real = own->link_gbs},
                                               {.real = own->expected_ns}};
    int result = lister->sink(lister->user_data, WP_TABLE_COLLECTIVES, row);
    for (uint32_t s = own->first_share; result == 0 && s != WP_NONE; s = shares[s].next)
        result = list_share(lister, all, &shares[s]);
    return result;
}

static union wp_datum count_if(bool is_known, double count)
{
    return (union wp_datum){is_known ? wp_integer_of(count) : WAVEPROF_UNKNOWN};
}

static int list_instruction(const struct lister *lister, const struct wp_hot_kernel *kernel,
                            const struct wp_hot_instruction *own, bool is_traced)
{
    const struct wp_listing *listing = &lister->shown->export->hotspots->listing;
    const struct wp_instruction *listed = &listing->rows.items[own->row];
    const struct wp_measured *counts = &own->counts;
    bool is_called = is_traced && listed->function != kernel->functions.items[0];
    const union wp_datum facts[] = {
        {wp_known_small(kernel->top_index)},
        {.text = lister->shown->hot_labels[kernel->kernel]},
        {.text = is_traced ? "thread_trace" : "samples"},
        {.text = is_called ? listing->functions.items[listed->function].symbol : NULL},
        {own->offset == WP_NO_OFFSET ? WAVEPROF_UNKNOWN : wp_known_large(own->offset)},
        {.text = own->text[0] ? own->text : NULL},
        {.text = own->text[0] ? wp_inst_class_keys[listed->op.class] : NULL},
        {.text = own->line->file},
        count_if(own->line->number > 0, own->line->number),
        {.text = own->line->source},
        count_if(is_traced && own->loop != WP_NONE, own->loop),
        {.real = 100 * wp_heat(counts) / wp_heat(&kernel->counts)},
        count_if(is_traced, counts->hits),
        count_if(is_traced, counts->latency_cycles),
        count_if(is_traced, counts->stall_cycles),
        count_if(is_traced, counts->idle_cycles),
        count_if(!is_traced, counts->samples),
        count_if(!is_traced, counts->samples - counts->moved_samples),
        {.real = wp_active_lanes(counts)},
        count_if(kernel->wave_size > 0, kernel->wave_size)};
    union wp_datum row[WP_MAX_FIELDS];
    union wp_datum *at = mempcpy(row, facts, sizeof facts);
    for (size_t state = WP_WAVE_ISSUED; state < WP_WAVE_STATES; state++)
        *at++ = count_if(wp_stochastic_samples(counts) > 0, counts->states[state]);
    return lister->sink(lister->user_data, WP_TABLE_INSTRUCTIONS, row);
}

static int list_instructions(const struct lister *lister, const struct wp_hot_kernel *kernels,
                             size_t count, bool is_traced)
{
    int result = 0;
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; result == 0 && i < kernels[k].instruction_count; i++)
            result = list_instruction(lister, &kernels[k], &kernels[k].instructions[i], is_traced);
    return result;
}

int wp_result_rows(const struct waveprof_profile *profile, wp_row_sink *sink, void *user_data)
{
    const struct wp_plugin_profile *shown = (const struct wp_plugin_profile *)profile;
    const struct wp_export *export = shown->export;
    const struct wp_collectives *collectives = export->collectives;
    const struct lister lister = {shown, export->selection->profile, sink, user_data};
    int result = export->steps ? list_steps(&lister, export->steps) : 0;
    for (size_t i = 0; result == 0 && export->operators && i < export->operators->count; i++)
        result = list_operator(&lister, i);
    for (size_t i = 0; result == 0 && collectives && i < collectives->count; i++)
        if (collectives->items[i].row != WP_NONE)
            result = list_collective(&lister, collectives, i);
    const struct wp_hotspots *hotspots = export->hotspots;
    if (result != 0 || !hotspots)
        return result;
    return list_instructions(&lister, hotspots->kernels, hotspots->count, false) ||
           list_instructions(&lister, hotspots->traced, hotspots->traced_count, true);
}
