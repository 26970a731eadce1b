/* The steps of an open profile. */
#include "library/reading.h"

static wp_status find(struct waveprof *wp)
{
    struct wp_opened *opened = &wp->opened;
    const struct wp_steps *steps;
    WP_TRY(wp_check_open(wp));
    struct wp_session *session;
    WP_TRY(wp_with_all_steps(wp, &session, &wp->error));
    WP_TRY(wp_session_steps(session, &steps, &wp->error));
    struct wp_arena arena = {0};
    wp_listed_indexes listed = {WP_NEW(&arena, uint32_t, steps->count), 0};
    uint32_t *places = WP_NEW(&arena, uint32_t, steps->count);
    WP_TRY(wp_keep_lists(wp, &arena));
    for (uint32_t i = 0; i < steps->count; i++) {
        places[i] = steps->items[i].is_selected ? (uint32_t)listed.count : WP_NONE;
        if (places[i] != WP_NONE)
            listed.items[listed.count++] = i;
    }
    opened->steps = steps;
    opened->selection_of_steps = &session->selection;
    opened->listed_steps = listed;
    opened->place_of_step = places;
    return WP_OK;
}

enum waveprof_status waveprof_find_steps(struct waveprof *wp)
{
    wp_enter_library(wp);
    return wp_leave_library(wp, wp->opened.steps ? WP_OK : find(wp));
}

size_t waveprof_step_count(const struct waveprof *wp)
{
    return wp->opened.listed_steps.count;
}

static const struct wp_job_step *step_at(const struct waveprof *wp, size_t step)
{
    const struct wp_opened *opened = &wp->opened;
    return step < opened->listed_steps.count
               ? &opened->steps->items[opened->listed_steps.items[step]]
               : NULL;
}

const char *waveprof_step_text(const struct waveprof *wp, size_t step, enum waveprof_step_text text)
{
    const struct wp_job_step *own = step_at(wp, step);
    if (!own)
        return NULL;
    const char *const texts[] = {
        [WAVEPROF_STEP_NAME] = own->name,
        [WAVEPROF_STEP_KIND] = wp_step_kind_words[own->marker.kind],
    };
    return (size_t)text < WP_COUNT(texts) ? texts[text] : NULL;
}

double waveprof_step_figure(const struct waveprof *wp, size_t step,
                            enum waveprof_step_figure figure)
{
    const struct wp_job_step *own = step_at(wp, step);
    if (!own)
        return NAN;
    const double values[] = {
        [WAVEPROF_STEP_NUMBER] = own->number,
        [WAVEPROF_STEP_PHASE] = own->phase > 0 ? (double)own->phase : NAN,
        [WAVEPROF_STEP_RANK] = own->rank,
        [WAVEPROF_STEP_WALL_NS] = own->times.wall_ns,
        [WAVEPROF_STEP_GPU_NS] = own->times.gpu_ns,
        [WAVEPROF_STEP_IDLE_NS] = own->times.idle_ns,
        [WAVEPROF_STEP_KERNELS] = own->times.kernel_count,
        [WAVEPROF_STEP_BATCH] = wp_known_number(own->marker.batch),
        [WAVEPROF_STEP_TOKENS] = wp_known_number(own->marker.tokens),
    };
    return (size_t)figure < WP_COUNT(values) ? values[figure] : NAN;
}
