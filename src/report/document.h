/*
 * What a command has to say, before any format is chosen: a list of sections, each a table.
 *
 * Building never fails on the spot. Once the document's arena has failed, later calls do nothing,
 * and rendering the document reports the failure.
 */
#ifndef WP_REPORT_DOCUMENT_H
#define WP_REPORT_DOCUMENT_H

#include "base/buffer.h"
#include "metrics/missing.h"
#include "model/profile.h"

/* What the cells of a column hold, which decides how they are written. */
enum wp_quantity {
    WP_AS_TEXT,
    WP_AS_PROSE, /* text that may wrap */
    WP_AS_CODE,  /* a formula or a command */
    WP_AS_KERNEL,
    WP_AS_ID,    /* an integer that is a name */
    WP_AS_COUNT, /* an integer, shown in full */
    WP_AS_TIME_NS,
    WP_AS_TIME_CHANGE, /* a time with its sign */
    WP_AS_BYTES,
    WP_AS_PERCENT,
    WP_AS_CHANGE,  /* a percentage with its sign */
    WP_AS_SHARE,   /* a percentage with a bar */
    WP_AS_MEASURE, /* in the unit of its row */
    WP_AS_UNIT,    /* the unit of the row; its cells are not filled */
    WP_AS_FLAG,    /* true or false */
    WP_AS_JSON,    /* valid JSON, which json copies verbatim and other formats show as text */
};

enum wp_column_flag {
    WP_FOR_PEOPLE = 1,   /* not in csv and json */
    WP_FOR_PROGRAMS = 2, /* only in csv and json */
    WP_HIDDEN = WP_FOR_PEOPLE | WP_FOR_PROGRAMS,
    WP_NAMES_ROW = 4, /* the `metric` of tidy csv */
    WP_OPTIONAL = 8,  /* may go when the terminal is narrow; the rightmost goes first */
    WP_REPEATED = 16, /* stands in both halves of a table that is split for width */
    WP_SECOND_HALF = 32,
    WP_BAR_ONLY = 64,    /* a share whose number stands in another column */
    WP_LAST_TO_GO = 128, /* stays until names and prose can give no more */
    WP_JSON_ONLY = 256,
};

/*
 * What a column is for, where a front end treats it specially and its key does not tell. A column
 * has at most one role, which is ORed into its flags. No code goes by a heading.
 */
enum wp_column_role {
    WP_COLUMN_PLAIN = 0,
    WP_COLUMN_KERNEL_INDEX = 1 << 12, /* the kernel's index in the list by falling time */
    WP_COLUMN_RANGE = 2 << 12,        /* names a range where other tables name a kernel */
    WP_COLUMN_LDS = 3 << 12,
    WP_COLUMN_OCCUPANCY = 4 << 12,
    WP_COLUMN_OCCUPANCY_LIMIT = 5 << 12,
    WP_COLUMN_ROLE_BITS = 15 << 12,
};

struct wp_column {
    const char *key; /* in csv and json */
    const char *heading;
    enum wp_quantity quantity;
    unsigned flags;
    const char *unit; /* of a measure, where it goes by the column and not by the row */
};

static inline enum wp_column_role wp_column_role(const struct wp_column *column)
{
    return (enum wp_column_role)(column->flags & WP_COLUMN_ROLE_BITS);
}

/* A cell is empty when it has neither text nor a number. */
struct wp_cell {
    const char *text;
    double number;
    double up_to;     /* for a value that varies: people see the range, programs `number` */
    const char *note; /* why the cell is empty, or what to know about its value */
    bool is_rough;    /* the number is an estimate */
    /* wp_cell_missing sets these two where the note lists several inputs, so that it can be cut. */
    uint16_t further_inputs;
    uint32_t first_input_end; /* an offset into the note */
};

struct wp_description;
struct wp_finding;
struct wp_templates;

enum wp_trend {
    WP_NEITHER,
    WP_WORSE,
    WP_BETTER,
};

struct wp_row {
    struct wp_cell *cells;
    const char *unit;
    const char *id;
    /* A row of facts has its own key, quantity and flags, as a column has in a table. */
    const char *key;
    enum wp_quantity fact_quantity;
    unsigned fact_flags;
    enum wp_trend trend; /* of the change that the row is about, for html to colour */
    /* Where the row leads in a view that has a cursor, if its cells do not tell. */
    const char *term;                         /* for `explain` */
    const char *kernel;                       /* a full name */
    const struct wp_finding *finding;         /* that the row words */
    const struct wp_description *description; /* of its metric, where there is room to show it */
};

enum wp_section_kind {
    WP_SECTION_TABLE,
    WP_SECTION_FACTS,          /* rows of a label and a value */
    WP_SECTION_MEMORY_DIAGRAM, /* a table that text and html can draw */
    WP_SECTION_HEADING,        /* a title and a caption, for people only */
    WP_SECTION_ROOFS,          /* a table that text and svg draw, with the points that follow it */
    WP_SECTION_POINTS,         /* only for that drawing; roofline_plot.h has the columns of both */
    WP_SECTION_PAGE,           /* only in html: what follows it is on the page that `key` names */
    WP_SECTION_SERIES,         /* only in html: numbers to draw, as the pages lay them out */
};

/*
 * What a section is for, where a front end treats it specially and its key does not tell. No code
 * goes by a title.
 */
enum wp_section_role {
    WP_ROLE_PLAIN,
    WP_ROLE_FINDINGS, /* the findings as people read them */
    /* The tracks of a timeline, by what they hold. */
    WP_ROLE_KERNEL_TRACK,
    WP_ROLE_COPY_TRACK,
    WP_ROLE_RANGE_TRACK,
    WP_ROLE_OPERATOR_TRACK,
    WP_ROLE_CALL_TRACK,
};

/*
 * Rows of a table too long to hold, which are made as they are written. Only csv and json take
 * them. `make` fills every cell, with any new text in the arena.
 *
 * Rows that come from a source of unknown length have the count SIZE_MAX and an `advance`, which is
 * called before each `make`. Such a table can be written only once.
 */
struct wp_row_maker {
    void (*make)(const void *user_data, size_t row, struct wp_arena *arena, struct wp_cell *cells);
    const void *user_data;
    size_t count;
    wp_status (*advance)(const void *user_data, bool *has_row, struct wp_error *err);
};

struct wp_section {
    enum wp_section_kind kind;
    enum wp_section_role role;
    const char *layout; /* of a memory diagram: its file under data/ */
    /* Its member in json; NULL to leave it out. A run of listed sections shares one array. */
    const char *key;
    bool is_listed;
    const char *id, *title;
    unsigned panel;           /* the number of the metrics' panel, for a table that has no id */
    const char *file_title;   /* for naming a file, where the title varies; else NULL */
    const char *caption;      /* below the title */
    const char *footer;       /* for people */
    const char *left_out;     /* the part of the footer that counts the rows not shown, or NULL */
    bool is_transposed;       /* in tidy csv, columns name the metrics and rows the kernels */
    bool are_rows_word_lists; /* in json, a row is a list of the words in its last cell */
    WP_ARRAY(struct wp_column) columns;
    WP_ARRAY(struct wp_row) rows;
    struct wp_row_maker maker; /* makes the rows that follow `rows` */
    const double *series;
    size_t series_count;
    struct wp_section *next;
};

/* What people see in place of a kernel's label. */
struct wp_alias {
    const char *name;  /* of its operator; NULL if the kernel has no alias */
    const char *shape; /* may be empty */
    size_t others;     /* how many more shapes or operators it serves */
};

/* Starts out as {0}. It borrows the text that it is given, unless that came from wp_doc_printf. */
struct wp_document {
    struct wp_arena arena;
    const char *command;
    struct wp_section *first, *last;
    /*
     * csv holds this table, or all facts if it is a section of facts. With NULL it is tidy: a row
     * for each number of every table that has an id.
     */
    const struct wp_section *csv_section;
    WP_ARRAY(struct wp_note) notes;
    struct wp_intern kernels; /* every name that labels must tell apart */
    const char **labels;      /* of the first `label_count` kernels, for sentences */
    size_t label_count;
    WP_ARRAY(struct wp_alias) aliases; /* of the first kernels */
    const char *next_step;
    const struct wp_templates *templates; /* of findings; NULL until one is worded */

    /* Callers get these once the arena has failed, so that they need not check. */
    struct wp_section spare_section;
    struct wp_row spare_row;
};

void wp_doc_free(struct wp_document *doc);

/* wp_arena_format and wp_arena_take for the document's arena. */
const char *wp_doc_printf(struct wp_document *doc, const char *format, ...) WP_PRINTF(2, 3);
const char *wp_doc_take(struct wp_document *doc, struct wp_buffer *text);

/* Appends a section. Never returns NULL. */
struct wp_section *wp_doc_section(struct wp_document *doc, enum wp_section_kind kind,
                                  const char *key, const char *title);
/* Appends a table with an id such as "2.1". Programs find all such tables in one list. */
struct wp_section *wp_doc_numbered_table(struct wp_document *doc, const char *id,
                                         const char *title);
/* Appends a series, and gives its numbers to fill; NULL if memory runs out. */
double *wp_doc_series(struct wp_document *doc, const char *key, const char *title, size_t count);

void wp_doc_column(struct wp_document *doc, struct wp_section *section, struct wp_column column);
void wp_doc_columns(struct wp_document *doc, struct wp_section *section,
                    const struct wp_column *columns, size_t count);

/* Adds a row of empty cells, after all columns are in. It is valid until the next is added. */
struct wp_row *wp_doc_row(struct wp_document *doc, struct wp_section *section);
/* Fills the cell of the last row that is in column `*at`, and moves on. */
void wp_doc_put(struct wp_document *doc, struct wp_section *section, size_t *at,
                struct wp_cell cell);
/* Adds a row with these cells from the left. */
struct wp_row *wp_doc_cells(struct wp_document *doc, struct wp_section *section,
                            const struct wp_cell *cells, size_t count);

/* Adds a row to a section of facts. People do not see a fact that has neither a value nor a note.
 */
void wp_doc_fact(struct wp_document *doc, struct wp_section *section, struct wp_column what,
                 struct wp_cell value);

/* Adds a fact in words, for people only. */
void wp_doc_line(struct wp_document *doc, struct wp_section *facts, const char *label,
                 const char *text);

void wp_doc_note(struct wp_document *doc, enum wp_note_kind kind, const char *text);
/* Takes over a profile's notes, with `prefix` before each, and its kernels' names. */
void wp_doc_add_profile(struct wp_document *doc, const struct wp_profile *profile,
                        const char *prefix);

/* Returns, for use in a sentence, a label that tells the kernel from all others of the document. */
const char *wp_doc_label(struct wp_document *doc, int name_level, const struct wp_profile *profile,
                         uint32_t kernel);

void wp_doc_set_alias(struct wp_document *doc, const struct wp_profile *profile, uint32_t kernel,
                      struct wp_alias alias);
/* Returns the end of an operator's name: "mm" of "aten::mm". */
const char *wp_without_namespace(const char *name);
/* Returns the alias of a kernel's cell, cut to a width other than 0; or NULL if it has none. */
const char *wp_doc_alias(const struct wp_document *doc, const struct wp_cell *cell, size_t width,
                         struct wp_arena *arena);

struct wp_cell wp_cell_text(const char *text); /* empty for NULL */
struct wp_cell wp_cell_number(double number);  /* empty unless the number is finite */
struct wp_cell wp_cell_flag(bool is_true);
/* Returns an empty cell whose note gives the reason. `why` may be NULL. */
struct wp_cell wp_cell_missing(const struct wp_missing *why);
struct wp_cell wp_cell_kernel(struct wp_document *doc, const struct wp_profile *profile,
                              uint32_t kernel);
/* Returns the cell of a kernel's name, which must last as long as the document and end in a NUL. */
struct wp_cell wp_cell_of_name(struct wp_document *doc, struct wp_span name);

bool wp_cell_is_empty(const struct wp_cell *cell);

static inline bool wp_is_numeric(enum wp_quantity quantity)
{
    return quantity >= WP_AS_ID && quantity <= WP_AS_MEASURE;
}

static inline const char *wp_plural(size_t count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}

#endif
