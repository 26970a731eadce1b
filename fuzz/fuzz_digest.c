/* The digests of a job of two ranks. The input's last piece says which of their bytes to change. */
#include "base/io/packing.h"
#include "report/pages/summary.h"
#include "report/views/collectives.h"
#include "report/views/operators/operators.h"
#include "report/views/steps.h"
#include "session/digester.h"
#include "support.h"

enum {
    EDIT_SIZE = 4 /* the block, two bytes of the place in it, and the new byte */
};

static void add_edited(struct wp_span digest, struct wp_span edits, struct wp_buffer *edited)
{
    struct wp_arena arena = {0};
    struct wp_error err;
    struct wp_span block;
    struct wp_span plain;
    for (unsigned number = 0; wp_take_block(&digest, &block); number++) {
        CHECK(wp_unpack_block(block, &arena, &plain, &err) == WP_OK);
        for (size_t at = 0; at + EDIT_SIZE <= edits.size && plain.size > 0; at += EDIT_SIZE) {
            const unsigned char *edit = (const unsigned char *)edits.data + at;
            if (edit[0] % 8U == number)
                ((char *)plain.data)[(edit[1] | (size_t)edit[2] << 8) % plain.size] = (char)edit[3];
        }
        CHECK(wp_pack_block(plain, edited, &err) == WP_OK);
    }
    wp_arena_free(&arena);
}

static wp_status run(void *user_data, struct wp_job_tasks *tasks, struct wp_error *err)
{
    static struct wp_digester digester;
    const struct wp_span *edits = user_data;
    for (size_t t = 0; t < tasks->count; t++) {
        struct wp_buffer digest = {0};
        wp_status status = wp_make_digest(&digester, tasks->items[t].order,
                                          (struct wp_host_cpu){.threads = 1}, NULL, &digest, err);
        if (status == WP_OK)
            add_edited(wp_buffer_span(&digest), t == 1 ? *edits : (struct wp_span){0},
                       &tasks->items[t].digest);
        wp_buffer_free(&digest);
        WP_TRY(status);
    }
    return WP_OK;
}

static void show(struct wp_session *session, enum wp_format format)
{
    struct wp_document doc = {.command = "analyze"};
    struct wp_style style = {format, .decimals = WP_DECIMALS_FITTING, .width = WP_USUAL_WIDTH};
    struct wp_presentation presentation = {.doc = &doc, .style = &style, .max_rows = -1};
    struct wp_view view = wp_view_of(&presentation, 0);
    struct wp_next_step next;
    struct wp_error err;
    const struct wp_operators *operators;
    const struct wp_steps *steps;
    const struct wp_collectives *collectives;
    (void)wp_view_summary(&presentation, session, true, &next, &err);
    if (wp_session_operators(session, &operators, &err) == WP_OK && operators->count > 0)
        wp_view_operators(&view, operators, NULL);
    if (wp_session_steps(session, &steps, &err) == WP_OK && steps->selected_count > 0)
        wp_view_steps(&view, session->profile, steps);
    if (wp_session_collectives(session, &collectives, &err) == WP_OK && collectives->row_count > 0)
        wp_view_collectives(&view, collectives);
    wp_doc_free(&doc);
}

void fuzz(struct wp_span input)
{
    static struct wp_catalogues catalogues;
    static bool has_catalogues;
    static const char *const names[] = {"rank0.json", "rank1.json"};
    static const char mark[] = "\n--8<--\n";
    struct wp_error err;
    CHECK(has_catalogues || wp_catalogues_open(&catalogues, NULL, &err) == WP_OK);
    has_catalogues = true;
    (void)write_pieces(input, names, WP_COUNT(names));
    struct wp_span edits = input;
    for (const char *cut; (cut = memmem(edits.data, edits.size, mark, sizeof mark - 1));)
        edits = wp_span_between(cut + sizeof mark - 1, input.data + input.size);

    struct wp_settings settings = wp_default_settings();
    settings.cpu.threads = 1;
    struct wp_input job = {.paths = {(const char *[]){scratch_path(".")}, 1, 1}};
    struct wp_session_request request = {
        &catalogues, &settings, &job, wp_summary_needs(&(struct wp_presentation){0}),
        .task_runner = &(struct wp_task_runner){run, .user_data = &edits}};
    request.needs.sums = WP_ALL_SUMS;
    struct wp_session session;
    if (wp_session_open(&session, &request, &err) == WP_OK) {
        show(&session, WP_FORMAT_TEXT);
        show(&session, WP_FORMAT_JSON);
    }
    wp_session_close(&session);
}
