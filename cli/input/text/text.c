#include "steps.h"

/* Excel reads and writes a first line such as "sep=;". */
static char take_separator_line(cursor *at) {
    cursor next = *at;
    span line = cursor_take_line(&next);
    bool quoted = span_take(&line, "\"");
    if (!span_take(&line, "sep=") || span_size(line) != 1U + quoted ||
        !span_has_any((span){line.begin, line.begin + 1}, "\t;|, "))
        return 0;
    *at = next;
    return *line.begin;
}

static bool read_table(cursor at, array *out, char **names) {
    layout top = layout_find(at);
    table t = {.top = &top};
    bool read = layout_check(&top) && columns_choose(&t) && table_read(&t) &&
                columns_keep_numbers(&t) && columns_name(&t, names);
    *out = (array){t.values, t.values, MIDSPAN_FLOAT64, .rank = 2,
                   .shape = {(int64_t)t.height, (int64_t)t.width}};
    if (!read)
        array_free(out);
    free(t.columns);
    layout_free(&top);
    return read;
}

static bool read_decoded(cursor at, array *out, char **names) {
    if (span_size(at.rest) && at.rest.end[-1] == '\x1A') /* DOS marks the end of a file. */
        at.rest.end--;
    if (span_size(at.rest) == 0)
        return FAIL(at.file, 0, "the file is empty");
    at.separator = take_separator_line(&at);
    while (at.line <= at.options->skip_lines && span_size(at.rest))
        cursor_take_line(&at);
    if (at.options->separator)
        at.separator = at.options->separator;
    return (at.separator || separator_choose(&at)) && read_table(at, out, names);
}

bool text_read(const char *file, span bytes, const text_options *options, array *out,
               char **names) {
    *out = (array){0};
    cell gaps[MOST_REPEATS];
    for (int i = 0; i < options->na.count; i++) {
        gaps[i].text = span_of(options->na.values[i]);
        cell_classify(&gaps[i], 0);
    }
    bool out_of_memory = false;
    cursor at = {file, options, gaps, &out_of_memory, bytes, 1, .comments = !options->no_comments};
    char *decoded = NULL;
    bool read = decode(file, &at.rest, &decoded) && read_decoded(at, out, names);
    free(decoded);
    return read;
}
