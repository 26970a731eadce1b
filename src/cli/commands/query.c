/* waveprof query: SQL over a profile. */
#include "export/query.h"

#include <inttypes.h>

#include "base/io/directory.h"
#include "cli/commands/commands.h"
#include "cli/output.h"

static void show_schema(struct wp_document *doc)
{
    static const char *const types[] = {"integer", "real", "text"};
    static const struct wp_column columns[] = {{"table", "Table", WP_AS_TEXT, 0, NULL},
                                               {"column", "Column", WP_AS_TEXT, 0, NULL},
                                               {"type", "Type", WP_AS_TEXT, 0, NULL},
                                               {"meaning", "Meaning", WP_AS_PROSE, 0, NULL}};
    struct wp_section *section = wp_doc_section(doc, WP_SECTION_TABLE, "columns", NULL);
    doc->csv_section = section;
    section->footer = "No table has findings or a binary's instructions; `analyze` and `inspect` "
                      "give those as json.";
    wp_doc_columns(doc, section, columns, WP_COUNT(columns));
    for (const struct wp_table *table = wp_schema; table < wp_schema + WP_TABLES; table++) {
        for (const struct wp_field *field = table->fields; field->name; field++) {
            const struct wp_cell cells[] = {wp_cell_text(table->name), wp_cell_text(field->name),
                                            wp_cell_text(types[field->type]),
                                            wp_cell_text(field->meaning)};
            (void)wp_doc_cells(doc, section, cells, WP_COUNT(cells));
        }
    }
}

/*
 * Adds the query's columns under distinct keys. A join may give two columns one name, which JSON
 * cannot have.
 */
static wp_status add_columns(struct wp_document *doc, const struct wp_query *query,
                             struct wp_section *table, struct wp_error *err)
{
    struct wp_intern taken = {0};
    for (size_t c = 0; !doc->arena.failed && c < wp_query_column_count(query); c++) {
        const char *name = wp_query_column_name(query, c, &doc->arena);
        const char *key = name;
        for (size_t n = 2; !doc->arena.failed && wp_intern_find(&taken, wp_span_of(key)) != WP_NONE;
             n++)
            key = wp_doc_printf(doc, "%s_%zu", name, n);
        doc->arena.failed |= wp_intern_add(&taken, wp_span_of(key)) == WP_NONE;
        wp_doc_column(doc, table, (struct wp_column){key, key, WP_AS_ID, 0, NULL});
    }
    wp_intern_free(&taken);
    return wp_arena_status(&doc->arena, err);
}

/* The cell borrows the answer's text. */
static struct wp_cell exact_cell(struct wp_answer answer, struct wp_arena *arena)
{
    if (answer.type == WP_TEXT)
        return wp_cell_text(answer.datum.text);
    struct wp_cell cell = wp_cell_number(answer.type == WP_INTEGER ? (double)answer.datum.integer
                                                                   : answer.datum.real);
    if (answer.type == WP_INTEGER && fabs(cell.number) >= 0x1p53)
        cell.text = wp_arena_format(arena, "%" PRId64, answer.datum.integer);
    return cell;
}

static struct wp_cell cell_for_people(struct cli *cli, struct wp_answer answer)
{
    struct wp_document *doc = &cli->doc;
    struct wp_cell cell = exact_cell(answer, &doc->arena);
    if (answer.type == WP_TEXT) {
        uint32_t kernel = wp_intern_find(&doc->kernels, wp_span_of(cell.text));
        cell.text = kernel == WP_NONE ? wp_doc_printf(doc, "%s", cell.text)
                                      : wp_intern_text(&doc->kernels, kernel);
    } else if (!isnan(cell.number) && cell.number != floor(cell.number)) {
        int decimals = cli->style.decimals;
        cell.text = decimals >= 0 || fabs(cell.number) >= 1e5
                        ? wp_doc_printf(doc, "%.*f", WP_MAX(decimals, 0), cell.number)
                        : wp_doc_printf(doc, "%.6g", cell.number);
    }
    return cell;
}

/* For people, aligns a column of text on the left, and shortens it if it holds only kernels. */
static void set_quantity(struct wp_document *doc, struct wp_section *table, size_t column)
{
    bool has_text = false;
    bool has_others = false;
    bool has_numbers = false;
    for (size_t r = 0; r < table->rows.count; r++) {
        const struct wp_cell *cell = &table->rows.items[r].cells[column];
        has_numbers |= !isnan(cell->number);
        has_text |= cell->text != NULL;
        has_others |=
            cell->text && wp_intern_find(&doc->kernels, wp_span_of(cell->text)) == WP_NONE;
    }
    if (has_numbers || !has_text)
        return;
    table->columns.items[column].quantity = has_others ? WP_AS_TEXT : WP_AS_KERNEL;
    for (size_t r = 0; !has_others && r < table->rows.count; r++) {
        struct wp_cell *cell = &table->rows.items[r].cells[column];
        if (cell->text)
            cell->number = wp_intern_find(&doc->kernels, wp_span_of(cell->text));
    }
}

/* People get columns as wide as their cells, so all rows must be known first. */
static wp_status show_rows(struct cli *cli, struct wp_query *query, struct wp_section *table,
                           struct wp_error *err)
{
    struct wp_document *doc = &cli->doc;
    while (!doc->arena.failed) {
        bool has_row;
        WP_TRY(wp_query_next(query, &has_row, err));
        if (!has_row)
            break;
        (void)wp_doc_row(doc, table);
        for (size_t c = 0, at = 0; c < table->columns.count; c++) {
            struct wp_answer answer;
            WP_TRY(wp_query_answer(query, c, &answer, err));
            wp_doc_put(doc, table, &at, cell_for_people(cli, answer));
        }
    }
    for (size_t c = 0; !doc->arena.failed && c < table->columns.count; c++)
        set_quantity(doc, table, c);
    return WP_OK;
}

static wp_status next_row(const void *query, bool *has_row, struct wp_error *err)
{
    return wp_query_next(query, has_row, err);
}

static void make_row(const void *query, size_t row, struct wp_arena *arena, struct wp_cell *cells)
{
    (void)row;
    for (size_t c = 0, count = wp_query_column_count(query); c < count; c++) {
        struct wp_answer answer;
        struct wp_error ignored; /* the only failure is that of memory */
        bool is_known = wp_query_answer(query, c, &answer, &ignored) == WP_OK;
        arena->failed |= !is_known;
        cells[c] = is_known ? exact_cell(answer, arena) : wp_cell_text(NULL);
    }
}

/* Writes the answer itself, since csv and json take each row from the query as they write it. */
static wp_status answer(struct cli *cli, struct wp_query *query,
                        struct wp_prepared_export *prepared, struct wp_error *err)
{
    WP_TRY(wp_query_open(query, cli->options->export.sql, err));
    WP_TRY(prepare_export(cli, &query->plugin, 0, prepared, err));
    WP_TRY(wp_query_load(query, &prepared->export, err));
    struct wp_section *table = wp_doc_section(&cli->doc, WP_SECTION_TABLE, "rows", NULL);
    cli->doc.csv_section = table;
    WP_TRY(add_columns(&cli->doc, query, table, err));
    if (wp_is_for_people(&cli->style))
        WP_TRY(show_rows(cli, query, table, err));
    else
        table->maker = (struct wp_row_maker){make_row, query, SIZE_MAX, next_row};
    cli->is_silent = true;
    return emit(cli, err);
}

/* Takes the last word as the SQL, and the words before it as the profile. */
wp_status settle_query(struct options *options, struct wp_error *err)
{
    wp_strings *words = &options->words;
    if (options->export.shows_schema)
        return WP_OK;
    if (words->count == 0 || wp_path_exists(words->items[words->count - 1]))
        return wp_fail(err, WP_ERR_USAGE,
                       "give the SQL after the profile, as in `waveprof query PATH 'SELECT * FROM "
                       "kernels'`; --schema lists the tables");
    options->export.sql = words->items[--words->count];
    return take_paths(options, 0, err);
}

wp_status run_query(struct cli *cli, struct wp_error *err)
{
    if (cli->options->export.shows_schema) {
        show_schema(&cli->doc);
        return WP_OK;
    }
    struct wp_query query = {0};
    struct wp_prepared_export prepared;
    wp_status status = answer(cli, &query, &prepared, err);
    wp_query_close(&query);
    return status;
}
