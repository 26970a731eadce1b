#include "read/formats/common/database_rows.h"

#include "read/sink/read_notes.h"

wp_status wp_with_database(struct wp_read_state *state, struct wp_file *file,
                           wp_database_reader *read, void *user_data, struct wp_error *err)
{
    struct wp_source *source;
    struct wp_database database = {.threads = state->threads};
    WP_TRY(wp_read_state_open(state, file->path, NULL, &source, err));
    wp_status status = wp_database_open(source, &database, err);
    if (status == WP_OK)
        status = read(user_data, &database, err);
    if (status == WP_OK)
        status = wp_note_cut_table(state, file->name, database.is_cut_short, false, err);
    wp_database_close(&database);
    wp_source_close(source);
    return status;
}

wp_status wp_texts_add_row(void *texts, struct wp_db_row *row, struct wp_error *err)
{
    return wp_texts_add(texts, wp_db_id(row, 0), wp_db_text(row, 1), err);
}
