#include "analysis/diagnosis/inspection.h"

#include <stdlib.h>

#include "names/kernel_name.h"

enum {
    NAMES_FOR_A_TASK = 128
};

struct naming {
    struct wp_inspection *inspection;
    uint32_t *name_of_symbol;
    struct wp_buffer texts[WP_MAX_THREADS]; /* a task's names, each ended by a NUL */
};

static wp_status demangle_some(void *user_data, size_t worker, size_t task, struct wp_error *err)
{
    struct naming *naming = user_data;
    const struct wp_intern *symbols = &naming->inspection->binary.symbols;
    struct wp_buffer *text = &naming->texts[worker];
    wp_buffer_truncate(text, 0);
    size_t end = WP_MIN(symbols->keys.count, (task + 1) * NAMES_FOR_A_TASK);
    for (size_t s = task * NAMES_FOR_A_TASK; s < end; s++) {
        wp_kernel_name_normalize(symbols->keys.items[s], text);
        wp_buffer_putc(text, '\0');
    }
    return text->failed ? wp_fail_memory(err) : WP_OK;
}

static wp_status number_some(void *user_data, size_t worker, size_t task, struct wp_error *err)
{
    struct naming *naming = user_data;
    const struct wp_buffer *text = &naming->texts[worker];
    uint32_t *name = &naming->name_of_symbol[task * NAMES_FOR_A_TASK];
    for (size_t at = 0; at < text->size; at += strlen(text->data + at) + 1)
        if ((*name++ = wp_intern_add(&naming->inspection->names, wp_span_of(text->data + at))) ==
            WP_NONE)
            return wp_fail_memory(err);
    return WP_OK;
}

static wp_status name_symbols(struct wp_inspection *inspection, size_t threads,
                              const uint32_t **name_of_symbol, struct wp_error *err)
{
    size_t count = inspection->binary.symbols.keys.count;
    size_t tasks = (count + NAMES_FOR_A_TASK - 1) / NAMES_FOR_A_TASK;
    struct naming naming = {inspection,
                            .name_of_symbol = WP_NEW(&inspection->arena, uint32_t, count)};
    if (!(*name_of_symbol = naming.name_of_symbol))
        return wp_fail_memory(err);
    wp_status status = wp_parallel_in_order(WP_MIN(threads, tasks / 2 + 1), tasks, demangle_some,
                                            number_some, &naming, err);
    for (size_t w = 0; w < threads; w++)
        wp_buffer_free(&naming.texts[w]);
    return status;
}

static wp_status check_gpus(struct wp_inspection *inspection, const wp_strings *gpus,
                            struct wp_error *err)
{
    const struct wp_binary *binary = &inspection->binary;
    struct wp_arena *arena = &inspection->arena;
    inspection->gpus = WP_NEW(arena, struct wp_gpu_at_hand, gpus->count);
    WP_TRY_ALLOC(inspection->gpus, err);
    for (size_t g = 0; g < gpus->count; g++) {
        struct wp_gpu_at_hand *gpu = &inspection->gpus[inspection->gpu_count++];
        gpu->target = gpus->items[g];
        for (size_t t = 0; t < binary->targets.keys.count; t++) {
            enum wp_fit fit = wp_target_fit(wp_intern_text(&binary->targets, t), gpu->target);
            gpu->code = fit > gpu->fit ? wp_intern_text(&binary->targets, t) : gpu->code;
            gpu->fit = WP_MAX(gpu->fit, fit);
        }
        /* What is not compiled yet may still turn out to fit. */
        if (binary->has_spirv || binary->object_count == 0)
            continue;
        for (const struct wp_rule *rule = wp_rules; rule < wp_rules + wp_rule_count; rule++) {
            struct wp_target_finding found = {gpu->target, wp_empty_finding(rule, WP_NONE, arena)};
            if (rule->target && rule->target(gpu, &found.finding))
                WP_TRY_ALLOC(WP_ARENA_PUSH(arena, &inspection->target_findings, found), err);
        }
    }
    return wp_arena_status(arena, err);
}

struct setting {
    const struct wp_core *core;
    bool is_at_hand;
};

/*
 * Returns the GPU on which a target's code is judged. Generic code has the occupancy of the GPU
 * that runs it.
 */
static struct setting setting_of(const struct wp_inspection *inspection,
                                 const struct wp_inspection_request *request, const char *target)
{
    for (size_t g = 0; g < inspection->gpu_count; g++) {
        const struct wp_gpu_at_hand *gpu = &inspection->gpus[g];
        if (gpu->code && wp_target_fit(target, gpu->target) >= WP_MIN(gpu->fit, WP_FITS_AS_GENERIC))
            return (struct setting){wp_target_core(request->hardware, gpu->target), true};
    }
    return (struct setting){
        wp_target_core(request->hardware, request->arch ? request->arch : target), false};
}

struct assessed {
    struct wp_assessment assessment;
    uint64_t rules;
    uint64_t spared_rules; /* those of them that do not hold for matrix code */
};

/* Most kernels of a large library have the resources of some other, so each is assessed once. */
struct cache {
    struct wp_intern keys;
    WP_ARRAY(const struct assessed *) entries;
};

static wp_status assess(struct wp_inspection *inspection, struct cache *cache,
                        const struct wp_binary_kernel *kernel, const struct wp_core *core,
                        const struct assessed **found, struct wp_error *err)
{
    struct wp_binary_kernel key = {0, kernel->target, kernel->code};
    uint32_t id = wp_intern_add(&cache->keys, WP_BYTES_OF(key));
    if (id < cache->entries.count) {
        *found = cache->entries.items[id];
        return WP_OK;
    }
    struct assessed *entry = WP_NEW(&inspection->arena, struct assessed, 1);
    WP_TRY_ALLOC(id != WP_NONE && entry && WP_PUSH(&cache->entries, entry), err);
    entry->assessment = wp_assess_code(core, &kernel->code, inspection->workgroup);
    const struct wp_rule *rules = wp_first_code_rule();
    for (size_t r = 0; rules[r].code; r++) {
        struct wp_finding unused = wp_empty_finding(&rules[r], WP_NONE, NULL);
        if (!rules[r].code(&entry->assessment, &unused))
            continue;
        entry->rules |= (uint64_t)1 << r;
        entry->spared_rules |= (uint64_t)rules[r].spares_matrix_code << r;
    }
    *found = entry;
    return WP_OK;
}

struct wp_finding wp_code_finding(const struct wp_inspected *row, const struct wp_rule *rule,
                                  struct wp_arena *arena)
{
    for (size_t f = 0; row->reading && f < row->reading->finding_count; f++)
        if (row->reading->findings[f].rule == rule)
            return row->reading->findings[f];
    struct wp_finding finding = wp_empty_finding(rule, row->name, arena);
    finding.gravity = wp_row_gravity(row, rule);
    (void)rule->code(row->assessment, &finding);
    return finding;
}

const struct wp_rule *wp_row_rule(const struct wp_inspected *row, size_t finding)
{
    if (row->reading)
        return row->reading->findings[finding].rule;
    uint64_t rest = row->rules;
    for (; finding > 0; finding--)
        rest &= rest - 1;
    return wp_first_rule(rest);
}

double wp_row_gravity(const struct wp_inspected *row, const struct wp_rule *rule)
{
    /* The resources alone say only that scratch comes before occupancy. */
    static const double of_scratch = 0.5;
    static const double of_occupancy = 0.05;
    for (size_t f = 0; row->reading && f < row->reading->finding_count; f++)
        if (row->reading->findings[f].rule == rule)
            return row->reading->findings[f].gravity;
    return row->assessment->has_costly_scratch && rule == wp_first_rule(row->rules) ? of_scratch
                                                                                    : of_occupancy;
}

static wp_status add_rows(struct wp_inspection *inspection,
                          const struct wp_inspection_request *request,
                          const uint32_t *name_of_symbol, struct cache *cache, struct wp_error *err)
{
    const struct wp_binary *binary = &inspection->binary;
    struct setting *settings =
        WP_NEW(&inspection->arena, struct setting, binary->targets.keys.count);
    inspection->rows = WP_NEW(&inspection->arena, struct wp_inspected, binary->kernels.keys.count);
    WP_TRY_ALLOC(settings && inspection->rows, err);
    bool is_narrowed = false;
    for (size_t t = 0; t < binary->targets.keys.count; t++) {
        settings[t] = setting_of(inspection, request, wp_intern_text(&binary->targets, t));
        is_narrowed |= request->is_only_for_gpus && settings[t].is_at_hand;
    }
    for (size_t k = 0; k < binary->kernels.keys.count; k++) {
        const struct wp_binary_kernel *kernel = wp_binary_kernel(binary, k);
        struct setting setting = settings[kernel->target];
        if (is_narrowed && !setting.is_at_hand)
            continue;
        const struct assessed *found;
        WP_TRY(assess(inspection, cache, kernel, setting.core, &found, err));
        uint32_t name = name_of_symbol[kernel->symbol];
        bool is_spared = found->spared_rules &&
                         wp_is_named_for_matrices(wp_intern_text(&inspection->names, name));
        inspection->rows[inspection->count++] = (struct wp_inspected){
            .assessment = &found->assessment,
            .target = wp_intern_text(&binary->targets, kernel->target),
            .kernel = (uint32_t)k,
            .symbol = kernel->symbol,
            .name = name,
            .rules = is_spared ? found->rules & ~found->spared_rules : found->rules,
            .is_at_hand = setting.is_at_hand};
    }
    return WP_OK;
}

static uint32_t costly_scratch(const struct wp_inspected *row)
{
    return row->assessment->has_costly_scratch ? row->assessment->code->scratch_bytes + 1 : 0;
}

static double lost_percent(const struct wp_inspected *row)
{
    const struct wp_occupancy *occupancy = &row->assessment->occupancy;
    return occupancy->groups > 0 ? 100 - occupancy->percent : -1;
}

static int worst_first(const void *left, const void *right)
{
    const struct wp_inspected *a = left;
    const struct wp_inspected *b = right;
    const struct wp_kernel_code *of_a = a->assessment->code;
    const struct wp_kernel_code *of_b = b->assessment->code;
    int order = WP_ORDER(b->is_at_hand, a->is_at_hand);
    order = order ? order : WP_ORDER(wp_code_spills(of_b), wp_code_spills(of_a));
    order = order ? order : WP_ORDER(costly_scratch(b), costly_scratch(a));
    order = order ? order : WP_ORDER(b->rules != 0, a->rules != 0);
    order = order ? order : WP_ORDER(lost_percent(b), lost_percent(a));
    order = order ? order : WP_ORDER(of_b->registers, of_a->registers);
    order = order ? order : WP_ORDER(a->symbol, b->symbol);
    order = order ? order : strcmp(a->target, b->target);
    return order ? order : memcmp(of_a, of_b, sizeof *of_a);
}

/* Numbers the names in the order of their first rows. Names that have no row come last. */
static wp_status order_names(struct wp_inspection *inspection, struct wp_error *err)
{
    size_t count = inspection->names.keys.count;
    uint32_t *order = inspection->kernel_order = WP_NEW(&inspection->arena, uint32_t, count);
    WP_TRY_ALLOC(order, err);
    memset(order, 0xff, count * sizeof *order);
    uint32_t next = 0;
    for (size_t i = 0; i < inspection->count + count; i++) {
        size_t name = i < inspection->count ? inspection->rows[i].name : i - inspection->count;
        order[name] = order[name] == WP_NONE ? next++ : order[name];
    }
    return WP_OK;
}

wp_status wp_inspect_kernels(const struct wp_inspection_request *request,
                             struct wp_inspection *inspection, struct wp_error *err)
{
    const uint32_t *name_of_symbol;
    struct cache cache = {0};
    inspection->workgroup = request->workgroup;
    WP_TRY(name_symbols(inspection, request->cpu.threads, &name_of_symbol, err));
    WP_TRY(check_gpus(inspection, &request->gpus, err));
    wp_status status = add_rows(inspection, request, name_of_symbol, &cache, err);
    wp_intern_free(&cache.keys);
    free((void *)cache.entries.items);
    WP_TRY(status);
    wp_sort(inspection->rows, inspection->count, sizeof *inspection->rows, worst_first);
    return order_names(inspection, err);
}

static bool is_for_arch(void *arch, const char *target)
{
    return wp_target_fit(target, *(const char **)arch) > WP_FITS_OTHER_MODE;
}

/* The runtime's own kernels are left out, and so are files of which the profile has a note. */
static wp_status read_kept(const struct wp_inspection_request *request,
                           const struct wp_binary_filter *filter, struct wp_binary *binary,
                           struct wp_error *err)
{
    const struct wp_kept_kernel *all = request->kept;
    wp_status failure = WP_OK;
    for (size_t first = 0, end = 0; first < request->kept_count; first = end) {
        while (end < request->kept_count && strcmp(all[end].path, all[first].path) == 0)
            end++;
        if (wp_starts_with(all[first].symbol, WP_RUNTIME_KERNEL_PREFIX))
            continue;
        wp_status status = wp_read_kept_kernels(binary, &all[first], end - first, filter, err);
        if (status == WP_ERR_MEMORY)
            return status;
        failure = status == WP_OK ? failure : status;
    }
    return binary->object_count > 0 ? WP_OK : failure;
}

wp_status wp_inspect(const char *path, const struct wp_inspection_request *request,
                     struct wp_inspection *inspection, struct wp_error *err)
{
    const char *arch = request->arch;
    struct wp_binary_filter filter = {arch ? is_for_arch : NULL, NULL, (void *)&arch};
    inspection->path = path;
    WP_TRY(request->kept ? read_kept(request, &filter, &inspection->binary, err)
                         : wp_binary_read(&inspection->binary, path, &filter, err));
    if (inspection->binary.uncompiled.keys.count == 0)
        WP_TRY(wp_binary_check_code(&inspection->binary, path, err));
    return wp_inspect_kernels(request, inspection, err);
}

wp_status wp_inspection_select(struct wp_inspection *inspection, const struct wp_filter *filter,
                               struct wp_error *err)
{
    if (filter->kernels.count + filter->kernel_patterns.count == 0)
        return WP_OK;
    struct wp_kernel_list list = {&inspection->names, inspection->kernel_order,
                                  "; `waveprof inspect --max-stat-num 0` lists them",
                                  &inspection->arena};
    bool *marks = WP_NEW(&inspection->arena, bool, inspection->names.keys.count);
    if (!marks)
        return wp_fail_memory(err);
    if (inspection->count > 0)
        WP_TRY(wp_mark_kernels(&list, filter, marks, err));
    size_t kept = 0;
    for (size_t r = 0; r < inspection->count; r++)
        if (marks[inspection->rows[r].name])
            inspection->rows[kept++] = inspection->rows[r];
    inspection->count = kept;
    return kept > 0 ? WP_OK
                    : wp_fail(err, WP_ERR_EMPTY, "%.500s has no such kernel for the targets chosen",
                              inspection->path);
}

struct wp_inspection wp_part_of_inspection(const struct wp_inspection *whole, size_t room,
                                           struct wp_arena *arena)
{
    struct wp_inspection part = *whole;
    part.rows = WP_NEW(arena, struct wp_inspected, room);
    part.count = 0;
    part.arena = (struct wp_arena){0};
    return part;
}

void wp_inspection_free(struct wp_inspection *inspection)
{
    wp_binary_free(&inspection->binary);
    wp_intern_free(&inspection->names);
    wp_arena_free(&inspection->arena);
}

static void gather_cause(const struct wp_inspection *inspection, size_t count,
                         struct wp_arena *arena, struct wp_code_cause *cause)
{
    enum {
        MAX_NAMED = 3
    };
    struct wp_intern processors = {0};
    uint64_t bit = (uint64_t)1 << (cause->rule - wp_first_code_rule());
    bool *is_counted = WP_NEW(arena, bool, inspection->names.keys.count);
    for (size_t r = 0; is_counted && r < count; r++) {
        const struct wp_inspected *row = &inspection->rows[r];
        if (!(row->rules & bit))
            continue;
        double gravity = wp_row_gravity(row, cause->rule);
        if (!cause->worst || (row->reading && gravity > cause->gravity)) {
            cause->worst = row;
            cause->gravity = gravity;
        }
        cause->kernel_count += is_counted[row->name] ? 0 : 1;
        is_counted[row->name] = true;
        arena->failed |= wp_intern_add(&processors, wp_target_processor(row->target)) == WP_NONE;
    }
    cause->targets = processors.keys.count > MAX_NAMED
                         ? wp_arena_format(arena, "%zu architectures", processors.keys.count)
                         : wp_binary_list(&processors, arena);
    wp_intern_free(&processors);
}

static int gravest_first(const void *left, const void *right)
{
    const struct wp_code_cause *a = left;
    const struct wp_code_cause *b = right;
    if (a->gravity != b->gravity)
        return WP_ORDER(b->gravity, a->gravity);
    return a->worst != b->worst ? WP_ORDER(a->worst, b->worst) : WP_ORDER(a->rule, b->rule);
}

void wp_gather_code_causes(const struct wp_inspection *inspection, size_t count,
                           struct wp_arena *arena, wp_code_causes *causes)
{
    *causes = (wp_code_causes){0};
    for (const struct wp_rule *rule = wp_rules; rule < wp_rules + wp_rule_count; rule++) {
        struct wp_code_cause cause = {.rule = rule};
        if (rule->code || rule->listing)
            gather_cause(inspection, count, arena, &cause);
        if (cause.worst)
            (void)WP_ARENA_PUSH(arena, causes, cause);
    }
    wp_sort(causes->items, causes->count, sizeof *causes->items, gravest_first);
}
