/* The collectives of an open profile. */
#include "library/reading.h"

static wp_status find(struct waveprof *wp)
{
    struct wp_opened *opened = &wp->opened;
    const struct wp_collectives *all;
    struct wp_session *session;
    WP_TRY(wp_check_open(wp));
    WP_TRY(wp_with_all_collectives(wp, &session, &wp->error));
    WP_TRY(wp_session_collectives(session, &all, &wp->error));
    struct wp_arena arena = {0};
    wp_listed_indexes listed = {WP_NEW(&arena, uint32_t, all->count), 0};
    WP_TRY(wp_keep_lists(wp, &arena));
    for (uint32_t i = 0; i < all->count; i++)
        if (all->items[i].row != WP_NONE)
            listed.items[listed.count++] = i;
    opened->collectives = all;
    opened->listed_collectives = listed;
    return WP_OK;
}

enum waveprof_status waveprof_find_collectives(struct waveprof *wp)
{
    wp_enter_library(wp);
    return wp_leave_library(wp, wp->opened.collectives ? WP_OK : find(wp));
}

size_t waveprof_collective_count(const struct waveprof *wp)
{
    return wp->opened.listed_collectives.count;
}

static const struct wp_collective *collective_at(const struct waveprof *wp, size_t collective)
{
    const struct wp_opened *opened = &wp->opened;
    return collective < opened->listed_collectives.count
               ? &opened->collectives->items[opened->listed_collectives.items[collective]]
               : NULL;
}

const char *waveprof_collective_text(const struct waveprof *wp, size_t collective,
                                     enum waveprof_collective_text text)
{
    const struct wp_collective *own = collective_at(wp, collective);
    if (!own)
        return NULL;
    const struct wp_rank_group *group = &wp->opened.collectives->groups[own->group];
    const char *const texts[] = {
        [WAVEPROF_COLLECTIVE_KIND] = wp_collective_kind_name(own->kind),
        [WAVEPROF_COLLECTIVE_GROUP_NAME] = group->matched->facts.name,
    };
    return (size_t)text < WP_COUNT(texts) ? texts[text] : NULL;
}

double waveprof_collective_figure(const struct waveprof *wp, size_t collective,
                                  enum waveprof_collective_figure figure)
{
    const struct wp_collective *own = collective_at(wp, collective);
    if (!own)
        return NAN;
    const struct wp_collectives *all = wp->opened.collectives;
    const struct wp_share *late = wp_late_share(all, own);
    const double values[] = {
        [WAVEPROF_COLLECTIVE_GROUP] = own->group,
        [WAVEPROF_COLLECTIVE_RANKS] = all->groups[own->group].size,
        [WAVEPROF_COLLECTIVE_RANKS_SEEN] = (double)own->share_count,
        [WAVEPROF_COLLECTIVE_BYTES] = own->bytes,
        [WAVEPROF_COLLECTIVE_TRANSFER_NS] = own->transfer_ns,
        [WAVEPROF_COLLECTIVE_WAIT_NS] = own->wait_ns,
        [WAVEPROF_COLLECTIVE_LATE_RANK] = late ? (double)late->gpu->rank : NAN,
        [WAVEPROF_COLLECTIVE_BUS_GBS] = own->bus_gbs,
        [WAVEPROF_COLLECTIVE_LINK_GBS] = own->link_gbs,
    };
    return (size_t)figure < WP_COUNT(values) ? values[figure] : NAN;
}
