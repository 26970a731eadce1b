#include "read/link/numbered_ranges.h"

#include <math.h>

#include "base/buffer.h"

/* Numbers that lie further apart than this on average are sizes, and count nothing. */
static const double MAX_STRIDE = 4;

/* The names that are alike but for their numbers. */
struct form {
    double count;
    double min, max; /* of the sum of a name's numbers */
    bool is_of_steps;
};

struct grouper {
    struct wp_arena scratch;
    struct wp_buffer text;
    struct wp_intern texts; /* numbered like the forms */
    WP_ARRAY(struct form) forms;
    uint32_t *form_of_name;
};

static bool is_letter(char c)
{
    return wp_is_word_char(c) && c != '_' && !wp_is_digit(c);
}

/* Writes N for each number that is no part of a word, as those in conv2d and fp16 are. */
static double write_form(struct wp_span name, struct wp_buffer *text)
{
    double sum = NAN;
    for (size_t at = 0, end = 0; at < name.size; at = end) {
        double number = 0;
        for (; end < name.size && wp_is_digit(name.data[end]); end++)
            number = 10 * number + (name.data[end] - '0');
        if (end > at && (at == 0 || !is_letter(name.data[at - 1])) &&
            (end == name.size || !is_letter(name.data[end]))) {
            sum = fmax(sum, 0) + number;
            wp_buffer_putc(text, 'N');
            continue;
        }
        while (end < name.size && !wp_is_digit(name.data[end]))
            end++;
        wp_buffer_add(text, (struct wp_span){name.data + at, end - at});
    }
    return sum;
}

static wp_status add_name(struct grouper *grouper, struct wp_span name,
                          struct wp_step_marker marker, uint32_t *number, struct wp_error *err)
{
    struct form fresh = {.min = INFINITY,
                         .is_of_steps =
                             marker.role == WP_MARKS_STEP && marker.kind != WP_STEP_OTHER};
    double sum = 0;
    grouper->text.size = 0;
    if (fresh.is_of_steps)
        wp_buffer_printf(&grouper->text, "%s steps", wp_step_kind_words[marker.kind]);
    else if (isnan(sum = write_form(name, &grouper->text)))
        return WP_OK;
    WP_TRY_ALLOC(!grouper->text.failed, err);
    *number = wp_intern_add(&grouper->texts, wp_buffer_span(&grouper->text));
    WP_TRY_ALLOC(
        *number < grouper->forms.count ||
            (*number != WP_NONE && WP_ARENA_PUSH(&grouper->scratch, &grouper->forms, fresh)),
        err);
    struct form *form = &grouper->forms.items[*number];
    form->count++;
    form->min = fmin(form->min, sum);
    form->max = fmax(form->max, sum);
    return WP_OK;
}

static wp_status find_forms(struct grouper *grouper, const struct wp_profile *profile,
                            const struct wp_known_names *known, struct wp_error *err)
{
    const struct wp_activity *activity = &profile->activity;
    size_t count = activity->names.keys.count;
    bool *is_range = WP_NEW(&grouper->scratch, bool, count);
    grouper->form_of_name = WP_NEW(&grouper->scratch, uint32_t, count);
    WP_TRY_ALLOC(is_range && grouper->form_of_name, err);
    wp_mark_range_names(activity, is_range);
    for (size_t n = 0; n < count; n++) {
        struct wp_span name = activity->names.keys.items[n];
        grouper->form_of_name[n] = WP_NONE;
        if (is_range[n] || wp_intern_find(&profile->digests.range_names, name) != WP_NONE)
            WP_TRY(add_name(grouper, name, wp_known_marker(known, name), &grouper->form_of_name[n],
                            err));
    }
    return WP_OK;
}

static wp_status name_groups(const struct grouper *grouper, struct wp_profile *profile,
                             struct wp_error *err)
{
    struct wp_intern *names = &profile->activity.names;
    size_t count = names->keys.count;
    size_t most = count + grouper->forms.count;
    uint32_t *groups = WP_NEW(&profile->arena, uint32_t, most);
    WP_TRY_ALLOC(groups, err);
    for (uint32_t n = 0; n < most; n++) {
        uint32_t number = n < count ? grouper->form_of_name[n] : WP_NONE;
        const struct form *form =
            number < grouper->forms.count ? &grouper->forms.items[number] : NULL;
        groups[n] = n;
        if (!form ||
            !(form->is_of_steps ||
              (form->count > 1 && form->max - form->min <= MAX_STRIDE * (form->count - 1))))
            continue;
        groups[n] = wp_intern_add(names, grouper->texts.keys.items[number]);
        WP_TRY_ALLOC(groups[n] != WP_NONE, err);
        profile->range_groups = groups;
    }
    return WP_OK;
}

wp_status wp_group_numbered_ranges(struct wp_profile *profile, const struct wp_known_names *known,
                                   struct wp_error *err)
{
    if (profile->activity.scopes.count + profile->digests.range_names.keys.count == 0)
        return WP_OK;
    struct grouper grouper = {0};
    wp_status status = find_forms(&grouper, profile, known, err);
    if (status == WP_OK && grouper.forms.count > 0)
        status = name_groups(&grouper, profile, err);
    wp_intern_free(&grouper.texts);
    wp_buffer_free(&grouper.text);
    wp_arena_free(&grouper.scratch);
    return status;
}
