#include "writer.h"

#include "digits.h"
#include "npy_type.h"
#include "progress.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TEXT_BATCH = 4096, NPY_BATCH = 1 << 20, NPY_ALIGNMENT = 64 };

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool writer_takes(const char *path) {
    return strcmp(path, "-") == 0 || has_extension(path, ".npy") || has_extension(path, ".csv");
}

bool writer_open(writer *w, const char *path) {
    w->npy = has_extension(path, ".npy");
    return sink_open(&w->sink, path);
}

static bool write_npy_header(writer *w, const array *whole) {
    enum { PREFIX = NPY_MAGIC_SIZE + 4 };
    char header[256 + 24 * MIDSPAN_MAX_RANK] = NPY_MAGIC "\x01";
    char order = midspan_dtype_size(whole->dtype) == 1 ? '|' : NPY_NATIVE_ORDER;
    int size = PREFIX;
    size += sprintf(header + size, "{'descr': '%c%s', 'fortran_order': False, 'shape': (", order,
                    npy_type_code(whole));
    for (int axis = 0; axis < whole->rank; axis++)
        size += sprintf(header + size, "%s%" PRId64, axis ? ", " : "", whole->shape[axis]);
    size += sprintf(header + size, "%s), }", whole->rank == 1 ? "," : "");
    size += sprintf(header + size, "%*s\n", NPY_ALIGNMENT - 1 - size % NPY_ALIGNMENT, "");
    header[PREFIX - 2] = (char)((size - PREFIX) & 0xFF);
    header[PREFIX - 1] = (char)((size - PREFIX) >> 8);
    return sink_write(&w->sink, header, (size_t)size);
}

/* An apostrophe keeps a spreadsheet from running the name as a formula. */
static char *format_name(char *to, const char *name) {
    char first = name[strspn(name, " \t\r\n")];
    bool quoted = !first || strpbrk(name, ",;|\t\r\n\"") || strchr("#%/", first);
    if (quoted)
        *to++ = '"';
    if (first && strchr("=+-@", first))
        *to++ = '\'';
    for (; *name; *to++ = *name++)
        if (*name == '"')
            *to++ = '"';
    if (quoted)
        *to++ = '"';
    return to;
}

static bool write_names(writer *w) {
    bool written = true;
    const char *name = w->names;
    for (int64_t left = w->line_width; written && left--; name += strlen(name) + 1) {
        char *text = malloc(2 * strlen(name) + sizeof "\"'\","), *end;
        if (!text)
            return FAIL(w->sink.name, 0, "out of memory for the names");
        end = format_name(text, name);
        *end++ = left ? ',' : '\n';
        written = sink_write(&w->sink, text, (size_t)(end - text));
        free(text);
    }
    return written;
}

bool writer_begin(writer *w, const array *whole) {
    w->line_width = whole->rank > (w->names ? 0 : 1) ? whole->shape[whole->rank - 1] : 1;
    return w->npy ? write_npy_header(w, whole) : !w->names || write_names(w);
}

static bool write_text(writer *w, const array *piece, int64_t start, int64_t count) {
    static char text[TEXT_BATCH * (LONGEST_ELEMENT + 1)];
    char *end = text;
    for (int64_t i = start; i < start + count; i++) {
        end = format_element(end, piece, i);
        w->column = w->column + 1 == w->line_width ? 0 : w->column + 1;
        *end++ = w->column ? ',' : '\n';
    }
    return sink_write(&w->sink, text, (size_t)(end - text));
}

bool writer_add(writer *w, const array *piece, double from, double to) {
    int64_t total = array_count(piece), batch = w->npy ? NPY_BATCH : TEXT_BATCH;
    size_t size = midspan_dtype_size(piece->dtype);
    for (int64_t start = 0; start < total; start += batch) {
        int64_t count = total - start < batch ? total - start : batch;
        const char *bytes = (const char *)piece->data + (size_t)start * size;
        if (!(w->npy ? sink_write(&w->sink, bytes, (size_t)count * size)
                     : write_text(w, piece, start, count)))
            return false;
        progress_show(from + (to - from) * (double)(start + count) / (double)total);
    }
    return true;
}
