/* Any bytes as delimited text: refused with a message, or a matrix that survives a round trip. */
#include "input/text/cell.h"
#include "input/text/text.h"
#include "output/digits.h"
#include "reports.h"

#include <math.h>
#include <stdlib.h>

static bool is_same(double a, double b) {
    return (isnan(a) && isnan(b)) || (a == b && signbit(a) == signbit(b));
}

static void compare_with_strtod(span bytes) {
    char *copy = strndup(bytes.begin, span_size(bytes)), *end;
    size_t size = strspn(copy, "0123456789+-.eE");
    copy[size] = '\0';
    double expected = strtod(copy, &end);
    cell c = {.text = {copy, copy + size}};
    cell_classify(&c, 0);
    if (size && size < 2000 && !*end)
        require(c.kind == CELL_NUMBER && is_same(c.value, expected),
                "a number is as strtod has it");
    free(copy);
}

static void write_and_read_back(const array *x) {
    int64_t count = array_count(x);
    char *text = malloc((size_t)count * (LONGEST_ELEMENT + 1)), *end = text;
    for (int64_t i = 0; i < count; i++) {
        end = format_element(end, x, i);
        *end++ = (i + 1) % x->shape[1] ? ',' : '\n';
    }
    array back;
    require(check_reports(text_read("fuzz", (span){text, end}, &(text_options){0}, &back, NULL)),
            "the command reads what it writes");
    require(back.shape[0] == x->shape[0] && back.shape[1] == x->shape[1], "the shape comes back");
    for (int64_t i = 0; i < count; i++)
        require(is_same(((double *)back.data)[i], ((double *)x->data)[i]), "each value comes back");
    array_free(&back);
    free(text);
}

static void read_with(span bytes, text_options options) {
    array x;
    char *names = NULL;
    if (!check_reports(text_read("fuzz", bytes, &options, &x, &names)))
        return;
    require(x.rank == 2 && array_count(&x) > 0, "a table has values");
    require(options.names == (names != NULL), "names come if they are asked for");
    const char *name = names;
    for (int64_t i = 0; name && i < x.shape[1]; i++)
        name += strlen(name) + 1;
    require(!names || name - names >= x.shape[1], "each column has a name");
    free(names);
    write_and_read_back(&x);
    array_free(&x);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    span bytes = {(const char *)data, (const char *)data + size};
    compare_with_strtod(bytes);
    read_with(bytes, (text_options){0});
    /* The size picks the options, so that seeds stay ordinary files. */
    read_with(bytes, (text_options){.separator = "\0,;\t |\n"[size % 7],
                                    .decimal = "\0.,"[size / 6 % 3],
                                    .skip_given = size / 18 % 3,
                                    .skip_lines = (int64_t)(size / 18 % 3 / 2)});
    read_with(bytes, (text_options){.header = size % 3 == 1,
                                    .no_header = size % 3 == 2,
                                    .no_comments = size % 5 == 0,
                                    .names = size % 2,
                                    .columns = {{"2,1,2"}, size / 2 % 2},
                                    .drop = {{"x"}, size % 7 == 0},
                                    .na = {{"?", "-9"}, 2}});
    return 0;
}
