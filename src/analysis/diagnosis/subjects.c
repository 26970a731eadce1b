#include "analysis/diagnosis/subjects.h"

/* What the dispatches of one kernel share so far. Each is WP_NONE once two of them differ. */
struct common {
    bool has_dispatch;
    bool is_settled;                /* they share nothing */
    uint32_t names[WP_SCOPE_KINDS]; /* of the innermost scope of each kind */
    uint32_t input_dims;            /* among the texts of the attributes */
};

static uint32_t input_dims_of(const struct wp_profile *profile, size_t dispatch)
{
    const struct wp_scope *scopes = profile->activity.scopes.items;
    uint32_t at = profile->dispatches.scope ? profile->dispatches.scope[dispatch] : WP_NONE;
    while (at != WP_NONE && scopes[at].kind != WP_SCOPE_OPERATOR)
        at = scopes[at].outer;
    if (at == WP_NONE)
        return WP_NONE;
    const struct wp_attribute *dims =
        wp_attribute_find(&profile->attributes, scopes[at].attributes, WP_KEY_INPUT_DIMS);
    return dims ? dims->text : WP_NONE;
}

static void share(const struct common *common, uint32_t *shared, uint32_t own)
{
    *shared = !common->has_dispatch || *shared == own ? own : WP_NONE;
}

static void take_dispatch(const struct wp_profile *profile, uint32_t *const *innermost,
                          size_t dispatch, struct common *common)
{
    const uint32_t *stacks = profile->dispatches.range_stack;
    uint32_t stack = stacks ? stacks[dispatch] : WP_NONE;
    for (enum wp_scope_kind kind = 0; kind < WP_SCOPE_KINDS; kind++)
        share(common, &common->names[kind], stack == WP_NONE ? WP_NONE : innermost[kind][stack]);
    if (common->names[WP_SCOPE_OPERATOR] == WP_NONE)
        common->input_dims = WP_NONE;
    else if (!common->has_dispatch || common->input_dims != WP_NONE)
        share(common, &common->input_dims, input_dims_of(profile, dispatch));
    common->has_dispatch = true;
    common->is_settled =
        common->names[WP_SCOPE_RANGE] == WP_NONE && common->names[WP_SCOPE_OPERATOR] == WP_NONE;
}

static const char *text_of(const struct wp_intern *texts, uint32_t id)
{
    return id == WP_NONE ? NULL : wp_intern_text(texts, id);
}

wp_status wp_find_subjects(const struct wp_selection *selection, struct wp_arena *arena,
                           wp_kernel_subjects *subjects, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    const struct wp_intern *names = &profile->activity.names;
    struct common *kernels = WP_NEW(arena, struct common, profile->kernels.keys.count);
    subjects->items = WP_NEW(arena, struct wp_kernel_subject, profile->kernels.keys.count);
    WP_TRY_ALLOC(kernels && subjects->items, err);
    uint32_t *innermost[WP_SCOPE_KINDS];
    for (enum wp_scope_kind kind = 0; kind < WP_SCOPE_KINDS; kind++) {
        innermost[kind] = WP_NEW(arena, uint32_t, profile->activity.range_stacks.keys.count);
        WP_TRY_ALLOC(innermost[kind], err);
        wp_innermost_names(&profile->activity, kind, innermost[kind]);
    }
    for (size_t i = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        struct common *common = &kernels[wp_launch_config_of(profile, d)->kernel];
        if (!common->is_settled)
            take_dispatch(profile, innermost, d, common);
    }
    for (uint32_t k = 0; k < profile->kernels.keys.count; k++)
        if (kernels[k].has_dispatch)
            subjects->items[subjects->count++] = (struct wp_kernel_subject){
                k, .range = text_of(names, kernels[k].names[WP_SCOPE_RANGE]),
                .operator_name = text_of(names, kernels[k].names[WP_SCOPE_OPERATOR]),
                .input_dims = text_of(&profile->attributes.texts, kernels[k].input_dims)};
    return WP_OK;
}

void wp_carry_subjects(struct wp_digest_stream *stream, wp_kernel_subjects *subjects)
{
    WP_CARRY_ARRAY(stream, subjects);
    for (size_t i = 0; i < subjects->count; i++) {
        struct wp_kernel_subject *own = &subjects->items[i];
        wp_carry_kernel(stream, &own->kernel, false);
        wp_carry_text(stream, &own->range);
        wp_carry_text(stream, &own->operator_name);
        wp_carry_text(stream, &own->input_dims);
    }
}

static const char *if_equal(const char *text, const char *other)
{
    return text && other && (text == other || strcmp(text, other) == 0) ? text : NULL;
}

void wp_add_subjects(struct wp_kernel_subject *of_job, const wp_kernel_subjects *own, uint32_t rank)
{
    for (size_t i = 0; i < own->count; i++) {
        const struct wp_kernel_subject *one = &own->items[i];
        struct wp_kernel_subject *all = &of_job[one->kernel];
        const struct wp_kernel_subject *earlier = all->has_dispatch ? all : one;
        *all = (struct wp_kernel_subject){one->kernel,
                                          all->has_dispatch ? WP_NONE : rank,
                                          if_equal(earlier->range, one->range),
                                          if_equal(earlier->operator_name, one->operator_name),
                                          if_equal(earlier->input_dims, one->input_dims),
                                          true};
    }
}

void wp_name_subjects(const wp_kernel_subjects *of_job, const struct wp_profile *profile,
                      struct wp_findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        struct wp_finding *finding = &findings->items[i];
        if (finding->kernel >= of_job->count || !of_job->items[finding->kernel].has_dispatch)
            continue;
        const struct wp_kernel_subject *common = &of_job->items[finding->kernel];
        if (finding->rank == WP_NONE && profile->ranks.count > 1)
            finding->rank = common->rank;
        finding->range = common->range;
        if (finding->operator_name)
            continue;
        finding->operator_name = common->operator_name;
        if (finding->operator_name)
            finding->input_dims = common->input_dims;
    }
}
