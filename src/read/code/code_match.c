#include "read/code/code_match.h"

#include <assert.h>

#include "binary/code/digest.h"
#include "gpu/occupancy.h"
#include "gpu/target_facts.h"
#include "names/kernel_name.h"

enum {
    COARSEST_SCRATCH = 256 /* bytes; no profiler rounds scratch more coarsely */
};

/* Removes the spaces from a name, since demanglers differ in where they put them. */
static struct wp_span key_of(struct wp_buffer *name)
{
    size_t size = 0;
    for (size_t i = 0; i < name->size; i++)
        if (name->data[i] != ' ')
            name->data[size++] = name->data[i];
    wp_buffer_truncate(name, size);
    return wp_buffer_span(name);
}

/* Returns the function's own identifier, which its symbol spells out too. It lives in `scratch`. */
static struct wp_span word_of(struct wp_span name, struct wp_buffer *scratch)
{
    wp_buffer_truncate(scratch, 0);
    wp_kernel_name_at_level(name, WP_NAME_LEVEL_BARE, scratch);
    struct wp_span bare = wp_buffer_span(scratch);
    while (bare.size > 0 && !wp_is_word_char(bare.data[bare.size - 1]))
        bare.size--;
    size_t start = bare.size;
    while (start > 0 && wp_is_word_char(bare.data[start - 1]))
        start--;
    return (struct wp_span){bare.data + start, bare.size - start};
}

static wp_status index_kernels(struct wp_code_matcher *matcher, struct wp_buffer *text,
                               struct wp_error *err)
{
    const struct wp_intern *kernels = &matcher->profile->kernels;
    for (uint32_t k = 0; k < kernels->keys.count; k++) {
        struct wp_span name = kernels->keys.items[k];
        WP_TRY_ALLOC(wp_intern_add(&matcher->words, word_of(name, text)) != WP_NONE, err);
        wp_buffer_truncate(text, 0);
        wp_buffer_add(text, name);
        uint32_t key = wp_intern_add(&matcher->keys, key_of(text));
        WP_TRY_ALLOC(key != WP_NONE && !text->failed, err);
        matcher->kernel_of_key[key] = k;
        matcher->first_launch[k] = WP_NONE;
        matcher->matches[k].is_wanted = !wp_span_take_prefix(&name, WP_RUNTIME_KERNEL_PREFIX);
    }
    return WP_OK;
}

wp_status wp_matcher_begin(struct wp_code_matcher *matcher, const struct wp_profile *profile,
                           const struct wp_hardware *hardware, struct wp_error *err)
{
    const struct wp_system *system = &profile->system;
    size_t count = profile->kernels.keys.count;
    struct wp_buffer text = {0};
    *matcher = (struct wp_code_matcher){
        .profile = profile, .hardware = hardware, .gpu = system->target ? system->target : ""};
    matcher->matches = WP_NEW(&matcher->arena, struct wp_code_match, count);
    matcher->kernel_of_key = WP_NEW(&matcher->arena, uint32_t, count);
    matcher->first_launch = WP_NEW(&matcher->arena, uint32_t, count);
    matcher->next_launch = WP_NEW(&matcher->arena, uint32_t, profile->launch_configs.keys.count);
    WP_TRY(wp_arena_status(&matcher->arena, err));
    wp_status status = index_kernels(matcher, &text, err);
    wp_buffer_free(&text);
    WP_TRY(status);
    for (uint32_t l = 0; l < profile->launch_configs.keys.count; l++) {
        uint32_t *first = &matcher->first_launch[wp_launch_config_at(profile, l)->kernel];
        matcher->next_launch[l] = *first;
        *first = l;
    }
    return WP_OK;
}

void wp_matcher_free(struct wp_code_matcher *matcher)
{
    wp_intern_free(&matcher->keys);
    wp_intern_free(&matcher->words);
    wp_arena_free(&matcher->arena);
}

bool wp_matcher_wants_target(void *matcher, const char *target)
{
    const char *gpu = ((const struct wp_code_matcher *)matcher)->gpu;
    return !gpu[0] || wp_target_fit(target, gpu) > WP_FITS_OTHER_MODE;
}

/*
 * Whether a profiler, with its rounding and known faults, may record the launch's VGPRs for this
 * code.
 */
static bool may_be_registers(const struct wp_code_matcher *matcher,
                             const struct wp_launch_config *launch,
                             const struct wp_kernel_code *code)
{
    const struct wp_core *core = wp_hardware_core(matcher->hardware, wp_span_of(matcher->gpu));
    if (!core)
        return true;
    bool is_shared = core->agprs == WP_AGPRS_SHARED;
    uint64_t agprs = is_shared && launch->agprs != WP_NONE ? launch->agprs : 0;
    uint64_t total = launch->vgprs + agprs;
    uint64_t step = WP_MAX(core->vgpr_granule, 8);
    uint64_t given = code->allocated != WP_NONE ? code->allocated : WP_MAX(code->registers, 1);
    uint64_t max = (given + step - 1) / step * step;
    bool may_be_halved =
        agprs == 0 && (matcher->profile->counts_vgprs_in_fours ||
                       wp_target_has_trait(wp_span_of(core->name), WP_MAY_RECORD_HALF_THE_VGPRS));
    bool may_lack_agprs = is_shared && launch->agprs == WP_NONE;
    uint64_t alone =
        total + (total <= WP_VGPR_WRAP && code->vgprs > WP_VGPR_WRAP ? WP_VGPR_WRAP : 0);
    return (total >= code->registers && total <= max) ||
           (may_be_halved && 2 * total >= code->registers && 2 * total <= max) ||
           (may_lack_agprs && alone >= code->vgprs && alone <= code->vgprs + step);
}

/* A resource whose recorded value rules out the compiled one. */
struct clash {
    const char *what; /* NULL for none */
    uint32_t recorded, compiled;
};

static struct clash clash_with(const struct wp_code_matcher *matcher,
                               const struct wp_launch_config *launch,
                               const struct wp_kernel_code *code)
{
    uint32_t scratch = launch->scratch_bytes;
    if (launch->workgroup != WP_NONE && launch->workgroup > code->launch_bound)
        return (struct clash){"work-items in a workgroup", launch->workgroup, code->launch_bound};
    /* Tracers that know no registers know only the dynamic LDS, and no scratch. */
    if (launch->vgprs == WP_NONE)
        return (struct clash){0};
    if (!may_be_registers(matcher, launch, code))
        return (struct clash){"VGPRs", launch->vgprs, code->vgprs};
    if (launch->lds_bytes < code->lds_bytes)
        return (struct clash){"bytes of LDS", launch->lds_bytes, code->lds_bytes};
    if (scratch != WP_NONE && !code->has_dynamic_stack &&
        (scratch < code->scratch_bytes ||
         scratch - code->scratch_bytes >= (code->scratch_bytes ? COARSEST_SCRATCH : 1)))
        return (struct clash){"bytes of scratch", scratch, code->scratch_bytes};
    return (struct clash){0};
}

static struct clash find_clash(const struct wp_code_matcher *matcher, uint32_t kernel,
                               const struct wp_kernel_code *code)
{
    struct clash clash = {0};
    for (uint32_t l = matcher->first_launch[kernel]; l != WP_NONE && !clash.what;
         l = matcher->next_launch[l])
        clash = clash_with(matcher, wp_launch_config_at(matcher->profile, l), code);
    return clash;
}

/* Which kernel of the profile a symbol stands for. */
struct identity {
    uint32_t kernel; /* or WP_NONE */
    bool is_cut;     /* the profiler kept only the function's name, which overloads may share */
};

/* Updates a kernel's match with one candidate. Code for a target that fits better wins. */
static void consider(struct wp_code_matcher *matcher, const struct wp_binary *binary,
                     uint32_t number, struct identity identity)
{
    const struct wp_binary_kernel *candidate = wp_binary_kernel(binary, number);
    struct wp_code_match *match = &matcher->matches[identity.kernel];
    const char *target = wp_intern_text(&binary->targets, candidate->target);
    enum wp_fit fit = wp_target_fit(target, matcher->gpu);
    if (fit <= WP_FITS_OTHER_MODE || fit < match->fit)
        return;
    struct clash clash = find_clash(matcher, identity.kernel, &candidate->code);
    if (clash.what) {
        if (match->state != WP_MATCH_ABSENT || identity.is_cut)
            return;
        match->state = WP_MATCH_CONTRADICTED;
        match->contradiction =
            wp_arena_format(&matcher->arena, "ran with %u %s, but was compiled for %u",
                            clash.recorded, clash.what, clash.compiled);
        return;
    }
    if (fit == match->fit) {
        if (memcmp(&match->code, &candidate->code, sizeof match->code) != 0)
            match->state = WP_MATCH_AMBIGUOUS;
        return;
    }
    const char *path = wp_file_of_kernel(binary, number);
    *match = (struct wp_code_match){
        .state = WP_MATCH_FOUND,
        .fit = fit,
        .file = {path ? wp_arena_text(&matcher->arena, wp_span_of(path)) : NULL,
                 wp_arena_text(&matcher->arena, binary->symbols.keys.items[candidate->symbol]),
                 wp_arena_text(&matcher->arena, wp_span_of(target))},
        .candidate = number,
        .code = candidate->code,
        .is_wanted = match->is_wanted};
}

/*
 * Whether a mangled symbol has one of the profile's identifiers. Demangling is slow, and most
 * symbols of a library have none.
 */
static bool has_known_word(const struct wp_code_matcher *matcher, struct wp_span symbol)
{
    for (size_t at = 0; at < symbol.size; at++) {
        size_t size = 0;
        size_t start = at;
        for (; start < symbol.size && wp_is_digit(symbol.data[start]) && size <= symbol.size;
             start++)
            size = 10 * size + (size_t)(symbol.data[start] - '0');
        if (size > 0 && size <= symbol.size - start &&
            wp_intern_find(&matcher->words, (struct wp_span){symbol.data + start, size}) != WP_NONE)
            return true;
    }
    return false;
}

static struct identity identify(const struct wp_code_matcher *matcher, struct wp_span symbol,
                                struct wp_buffer *name, struct wp_buffer *word)
{
    uint32_t key = wp_intern_find(&matcher->keys, symbol);
    bool is_cut = false;
    if (key == WP_NONE && has_known_word(matcher, symbol)) {
        wp_buffer_truncate(name, 0);
        wp_kernel_name_normalize(symbol, name);
        struct wp_span own = word_of(wp_buffer_span(name), word);
        key = wp_intern_find(&matcher->keys, key_of(name));
        is_cut = key == WP_NONE;
        key = is_cut ? wp_intern_find(&matcher->keys, own) : key;
    }
    return (struct identity){key == WP_NONE ? WP_NONE : matcher->kernel_of_key[key], is_cut};
}

/* Takes the processor of the targets for the GPU, if they all have the same one. */
static void guess_gpu(struct wp_code_matcher *matcher, const struct wp_intern *targets)
{
    if (targets->keys.count == 0)
        return;
    struct wp_span first = wp_target_processor(wp_intern_text(targets, 0));
    for (size_t t = 0; t < targets->keys.count; t++) {
        const char *target = wp_intern_text(targets, t);
        if (wp_target_is_generic(target) || !wp_span_equal(wp_target_processor(target), first))
            return;
    }
    matcher->gpu = wp_arena_text(&matcher->arena, first);
}

wp_status wp_matcher_offer(struct wp_code_matcher *matcher, const struct wp_binary *binary,
                           struct wp_error *err)
{
    struct identity *identities =
        WP_NEW(&matcher->arena, struct identity, binary->symbols.keys.count);
    WP_TRY_ALLOC(identities, err);
    if (!matcher->gpu[0])
        guess_gpu(matcher, &binary->targets);
    struct wp_buffer name = {0};
    struct wp_buffer word = {0};
    for (size_t s = 0; s < binary->symbols.keys.count; s++)
        identities[s] = identify(matcher, binary->symbols.keys.items[s], &name, &word);
    matcher->arena.failed |= name.failed || word.failed;
    wp_buffer_free(&name);
    wp_buffer_free(&word);
    for (uint32_t k = 0; k < binary->kernels.keys.count; k++) {
        const struct wp_binary_kernel *candidate = wp_binary_kernel(binary, k);
        if (identities[candidate->symbol].kernel != WP_NONE)
            consider(matcher, binary, k, identities[candidate->symbol]);
    }
    return wp_arena_status(&matcher->arena, err);
}

void wp_matcher_count(const struct wp_code_matcher *matcher, size_t counts[WP_MATCH_STATES])
{
    memset(counts, 0, WP_MATCH_STATES * sizeof *counts);
    for (size_t k = 0; k < matcher->profile->kernels.keys.count; k++)
        counts[matcher->matches[k].state] += matcher->matches[k].is_wanted ? 1 : 0;
}

const char *wp_matcher_contradiction(const struct wp_code_matcher *matcher, struct wp_arena *arena)
{
    const struct wp_profile *profile = matcher->profile;
    size_t count = 0;
    size_t hottest = 0;
    for (size_t k = 0; k < profile->kernels.keys.count; k++)
        if (matcher->matches[k].state == WP_MATCH_CONTRADICTED &&
            (count++ == 0 || profile->kernel_order[k] < profile->kernel_order[hottest]))
            hottest = k;
    assert(count > 0);
    struct wp_buffer text = {0};
    wp_kernel_name_at_level(profile->kernels.keys.items[hottest], WP_NAME_LEVEL_BARE, &text);
    wp_buffer_printf(&text, " %s", matcher->matches[hottest].contradiction);
    if (count > 1)
        wp_buffer_printf(&text, ", and %zu more %s", count - 1,
                         count == 2 ? "kernel differs" : "kernels differ");
    return wp_arena_take(arena, &text);
}

wp_status wp_matcher_list_found(struct wp_code_matcher *matcher, struct wp_stored_kernel **kernels,
                                size_t *count, struct wp_error *err)
{
    size_t kernel_count = matcher->profile->kernels.keys.count;
    *count = 0;
    *kernels = WP_NEW(&matcher->arena, struct wp_stored_kernel, kernel_count);
    WP_TRY_ALLOC(*kernels, err);
    for (size_t k = 0; k < kernel_count; k++) {
        const struct wp_code_match *match = &matcher->matches[k];
        if (match->state == WP_MATCH_FOUND)
            (*kernels)[(*count)++] = (struct wp_stored_kernel){match->file, &match->code};
    }
    return WP_OK;
}
