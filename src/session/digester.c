#include "session/digester.h"

#include "analysis/diagnosis/job/judging.h"
#include "analysis/rank_sums.h"
#include "base/io/packing.h"
#include "read/roles.h"

/* An order and a digest are only understood by the release that wrote them. */
static const char FORMAT[] = "waveprof " WAVEPROF_VERSION ", digest 1";

static void carry_paths(struct wp_digest_stream *stream, wp_strings *paths, const char *directory)
{
    WP_CARRY_ARRAY(stream, paths);
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        wp_carry_path(stream, &path, directory);
        wp_require(stream, path || stream->lacks_memory);
        if (wp_is_reading(stream))
            paths->items[i] = path;
    }
}

static void carry_request(struct wp_digest_stream *stream, struct wp_digest_request *request,
                          const char *directory)
{
    struct wp_read_options *read = &request->read;
    wp_carry_bool(stream, &read->wants_activity);
    WP_CARRY_BELOW(stream, read->samples, WP_WANTS_ONLY_SAMPLES);
    wp_carry_uint64(stream, &read->attributes);
    carry_paths(stream, &read->name_files, directory);
    wp_carry_bool(stream, &read->check_system);
    wp_carry_uint32(stream, &read->roofs_device);
    wp_carry_text(stream, &read->system_corrections);
    carry_paths(stream, &request->operator_files, directory);
    WP_CARRY_BELOW(stream, request->sums, UINT32_MAX);
    wp_carry_bool(stream, &request->wants_classes);
    wp_carry_bool(stream, &request->wants_judging);
}

wp_status wp_write_preamble(struct wp_digest_request request, const char *directory,
                            struct wp_buffer *preamble, struct wp_error *err)
{
    struct wp_digest_stream stream = {.out = preamble};
    wp_carry_text(&stream, &(const char *){FORMAT});
    carry_request(&stream, &request, directory);
    wp_status status = wp_digest_stream_status(&stream, err);
    wp_digest_stream_free(&stream);
    return status;
}

static wp_status read_preamble(struct wp_digester *digester, struct wp_digest_stream *stream,
                               struct wp_error *err)
{
    const char *format = NULL;
    wp_carry_text(stream, &format);
    WP_TRY(wp_digest_stream_status(stream, err));
    if (!format || strcmp(format, FORMAT) != 0)
        return wp_fail(err, WP_ERR_FORMAT, "the task is for %.60s, and this is %s",
                       format ? format : "another program", FORMAT);
    carry_request(stream, &digester->request, NULL);
    return wp_digest_stream_status(stream, err);
}

static wp_status set_up(struct wp_digester *digester, struct wp_span order, struct wp_error *err)
{
    wp_digester_free(digester);
    struct wp_digest_request *request = &digester->request;
    struct wp_digest_stream stream = {
        .rest = order, .arena = &digester->arena, .texts = &digester->texts};
    wp_status status = read_preamble(digester, &stream, err);
    wp_digest_stream_free(&stream);
    WP_TRY(status);
    WP_TRY(wp_catalogues_open(&digester->catalogues,
                              &(struct wp_settings){.operator_files = request->operator_files},
                              err));
    request->read.hardware = &digester->catalogues.hardware;
    digester->known_names.has_classes = request->wants_classes;
    WP_TRY(wp_known_names_load(request->read.name_files, &digester->arena, &digester->known_names,
                               err));
    if (request->wants_judging)
        WP_TRY(wp_host_names_load(&digester->arena, &digester->host_names, err));
    order.size -= stream.rest.size;
    WP_TRY_ALLOC(order.data = wp_arena_copy(&digester->arena, order), err);
    digester->preamble = order;
    return WP_OK;
}

/* `streams` has one for each block. */
static wp_status write_blocks(struct wp_digester *digester, struct wp_profile *profile,
                              bool is_of_model, struct wp_digest_stream *streams,
                              struct wp_error *err)
{
    const struct wp_digest_request *request = &digester->request;
    const struct wp_selection all = {profile, .count = profile->dispatches.count};
    const struct wp_device device = wp_device_of(profile, request->read.hardware);
    struct wp_operators operators;
    struct wp_rank_source source = {&all, NULL};
    if (request->sums & WP_SUM_OPERATORS) {
        struct wp_operator_options options = {.device = &device};
        if (wp_has_operators(profile))
            WP_TRY(wp_cost_models_of(&digester->catalogues, &options.models, err));
        WP_TRY(wp_operators(&all, &options, &profile->arena, &operators, err));
        source.operators = &operators;
    }
    WP_TRY(wp_write_rank_sums(source, request->sums, &streams[WP_BLOCK_SUMS], err));
    if (!request->wants_judging)
        return WP_OK;
    struct wp_rank_to_judge rank = {&all, &device, .names = &digester->host_names,
                                    .is_of_model = is_of_model};
    if (source.operators && wp_rank_may_have_pieces(&all, &profile->arena))
        rank.operators = source.operators;
    WP_TRY(wp_arena_status(&profile->arena, err));
    return wp_write_judged_rank(&rank, &streams[WP_BLOCK_JUDGED], &streams[WP_BLOCK_TALLIES], err);
}

static wp_status sum_up(struct wp_digester *digester, struct wp_profile *profile, bool is_of_model,
                        struct wp_buffer *digest, struct wp_error *err)
{
    struct wp_buffer blocks[WP_DIGEST_BLOCKS] = {0};
    struct wp_digest_stream streams[WP_DIGEST_BLOCKS];
    for (size_t b = 0; b < WP_DIGEST_BLOCKS; b++)
        streams[b] = (struct wp_digest_stream){profile, .out = &blocks[b]};
    wp_status status = write_blocks(digester, profile, is_of_model, streams, err);
    for (size_t b = 0; b < WP_DIGEST_BLOCKS; b++) {
        if (status == WP_OK)
            status = wp_digest_stream_status(&streams[b], err);
        if (status == WP_OK)
            status = wp_pack_block(wp_buffer_span(&blocks[b]), digest, err);
        wp_digest_stream_free(&streams[b]);
        wp_buffer_free(&blocks[b]);
    }
    return status;
}

static wp_status finish_digest(struct wp_digester *digester, struct wp_digest_draft *draft,
                               struct wp_profile *profile, struct wp_buffer *digest,
                               struct wp_error *err)
{
    if (!draft->has_kernels)
        return wp_pack_draft(draft, profile, digest, err);
    WP_TRY(wp_find_roles(profile, &digester->known_names, err));
    WP_TRY(wp_pack_draft(draft, profile, digest, err));
    return sum_up(digester, profile, draft->is_of_model, digest, err);
}

wp_status wp_make_digest(struct wp_digester *digester, struct wp_span order, struct wp_host_cpu cpu,
                         struct wp_progress *progress, struct wp_buffer *digest,
                         struct wp_error *err)
{
    if (!digester->preamble.data ||
        wp_span_shared_size(order, digester->preamble) < digester->preamble.size)
        WP_TRY(set_up(digester, order, err));
    order = (struct wp_span){order.data + digester->preamble.size,
                             order.size - digester->preamble.size};
    struct wp_read_options options = digester->request.read;
    options.cpu = cpu;
    options.progress = progress;
    struct wp_profile *profile = NULL;
    struct wp_digest_draft draft = {.known_names = &digester->known_names};
    wp_status status = wp_read_for_digest(order, &options, &profile, &draft, err);
    if (status == WP_OK)
        status = finish_digest(digester, &draft, profile, digest, err);
    digester->needs_whole_job = draft.needs_whole_job;
    wp_digest_draft_free(&draft);
    wp_profile_free(profile);
    return status;
}

void wp_digester_free(struct wp_digester *digester)
{
    wp_catalogues_close(&digester->catalogues);
    wp_intern_free(&digester->texts);
    wp_arena_free(&digester->arena);
    *digester = (struct wp_digester){0};
}
