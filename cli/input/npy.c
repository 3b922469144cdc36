#include "npy.h"

#include "npy_type.h"
#include "report.h"

#include <inttypes.h>

enum { LONGEST_PREFIX = NPY_MAGIC_SIZE + 2 + 4 };

/* The header is a Python dictionary, which is parsed and never evaluated. */
typedef struct parser {
    const char *file;
    span rest;
} parser;

static void skip_blanks(parser *p) {
    while (span_take(&p->rest, " ") || span_take(&p->rest, "\n") || span_take(&p->rest, "\t") ||
           span_take(&p->rest, "\r")) {
    }
}

static bool take(parser *p, const char *token) {
    skip_blanks(p);
    return span_take(&p->rest, token);
}

static bool expected(const parser *p, const char *what) {
    return FAIL(p->file, 0, "the .npy header is broken: expected %s at \"%s\"", what,
                span_excerpt(p->rest).text);
}

static bool parse_string(parser *p, excerpt *string) {
    take(p, "u"); /* Python 2 wrote this. */
    if (!take(p, "'") && !take(p, "\""))
        return expected(p, "a string");
    const char *close = memchr(p->rest.begin, p->rest.begin[-1], span_size(p->rest));
    if (!close)
        return expected(p, "a closing quote");
    *string = span_excerpt((span){p->rest.begin, close});
    p->rest.begin = close + 1;
    return true;
}

static const char *kind_of(const char *description) {
    switch (description[strspn(description, "<>|=")]) {
    case 'O':
        return "an object array";
    case 'c':
    case 'F':
    case 'D':
        return "a complex array";
    case 'S':
    case 'U':
        return "an array of strings";
    case 'M':
    case 'm':
        return "an array of dates or times";
    default:
        return "an unsupported type";
    }
}

static bool parse_type(parser *p, array *out) {
    static const char advice[] = "save floats of up to 64 bits, integers or booleans";
    if (take(p, "[") || take(p, "("))
        return FAIL(p->file, 0, "it holds a structured array; %s", advice);
    excerpt description;
    return parse_string(p, &description) &&
           (npy_type_parse(description.text, out) ||
            FAIL(p->file, 0, "it holds %s ('%s'); %s", kind_of(description.text), description.text,
                 advice));
}

static bool parse_order(parser *p, array *out) {
    out->column_major = take(p, "True");
    return out->column_major || take(p, "False") || expected(p, "True or False");
}

static bool parse_length(parser *p, int64_t *length) {
    if (p->rest.begin == p->rest.end || !is_digit(*p->rest.begin))
        return expected(p, "a length of 0 or more");
    for (*length = 0; p->rest.begin < p->rest.end && is_digit(*p->rest.begin); p->rest.begin++)
        if (__builtin_mul_overflow(*length, 10, length) ||
            __builtin_add_overflow(*length, *p->rest.begin - '0', length))
            return FAIL(p->file, 0, "a length in the header's shape overflows 64 bits");
    span_take(&p->rest, "L"); /* Python 2 wrote this. */
    return true;
}

static bool parse_shape(parser *p, array *out) {
    if (!take(p, "("))
        return expected(p, "a tuple");
    while (!take(p, ")")) {
        if (out->rank == MIDSPAN_MAX_RANK)
            return FAIL(p->file, 0, "the array has more than %d axes", MIDSPAN_MAX_RANK);
        if (!parse_length(p, &out->shape[out->rank++]))
            return false;
        if (!take(p, ","))
            return take(p, ")") || expected(p, "a comma or the end of the shape");
    }
    return true;
}

static const struct {
    const char *key;
    bool (*parse)(parser *, array *);
} fields[] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};
enum { FIELD_COUNT = sizeof fields / sizeof *fields };

static bool parse_field(parser *p, bool seen[FIELD_COUNT], array *out) {
    excerpt key;
    if (!parse_string(p, &key))
        return false;
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (strcmp(key.text, fields[i].key) == 0 && !seen[i]) {
            seen[i] = true;
            return take(p, ":") ? fields[i].parse(p, out) : expected(p, "a colon");
        }
    }
    return FAIL(p->file, 0, "the .npy header has an unknown or repeated key, '%s'", key.text);
}

static bool parse_header(parser *p, array *out) {
    bool seen[FIELD_COUNT] = {false};
    if (!take(p, "{"))
        return expected(p, "a dictionary");
    while (!take(p, "}")) {
        if (!parse_field(p, seen, out))
            return false;
        if (!take(p, ",") && !span_starts_with(p->rest, "}"))
            return expected(p, "a comma or the end of the dictionary");
    }
    for (int i = 0; i < FIELD_COUNT; i++)
        if (!seen[i])
            return FAIL(p->file, 0, "the .npy header has no '%s'", fields[i].key);
    skip_blanks(p);
    return span_size(p->rest) == 0 || expected(p, "the end of the header");
}

typedef struct prefix {
    int major, minor;
    bool known_version;
    size_t size, header_size;
} prefix;

static prefix read_prefix(span bytes) {
    const unsigned char *version = (const unsigned char *)bytes.begin + NPY_MAGIC_SIZE;
    prefix p = {.major = version[0], .minor = version[1]};
    p.known_version = p.major >= 1 && p.major <= 3 && p.minor == 0;
    p.size = p.major == 1 ? LONGEST_PREFIX - 2 : LONGEST_PREFIX;
    for (size_t i = p.size; i-- > NPY_MAGIC_SIZE + 2;)
        p.header_size = p.header_size << 8 | (unsigned char)bytes.begin[i];
    return p;
}

bool npy_is_hopeless(span bytes) {
    if (span_size(bytes) < LONGEST_PREFIX)
        return false;
    prefix p = read_prefix(bytes);
    return !p.known_version || p.header_size > NPY_HEADER_LIMIT;
}

static bool check_data_size(const char *file, size_t present, const array *a) {
    int64_t needed = array_bytes(a);
    if (needed < 0)
        return FAIL(file, 0, "the header's shape overflows: its lengths multiply past 2^63 bytes");
    if (present == (uint64_t)needed)
        return true;
    return FAIL(file, 0, "%s: the header calls for %" PRId64 " bytes of data, and %zu follow it",
                present < (uint64_t)needed ? "the file is truncated"
                                           : "the file is damaged or holds several arrays",
                needed, present);
}

bool npy_read(const char *file, span bytes, array *out) {
    *out = (array){0};
    if (span_size(bytes) < LONGEST_PREFIX)
        return FAIL(file, 0, "the file is truncated: it has only %zu bytes", span_size(bytes));
    if (!span_starts_with(bytes, NPY_MAGIC))
        return FAIL(file, 0, "not a .npy file: it starts with \"%s\"", span_excerpt(bytes).text);
    prefix start = read_prefix(bytes);
    if (!start.known_version)
        return FAIL(file, 0, "the .npy version is %d.%d; versions 1.0, 2.0 and 3.0 can be read",
                    start.major, start.minor);
    if (start.header_size > NPY_HEADER_LIMIT)
        return FAIL(file, 0, "the .npy header claims %zu bytes; the limit is %d", start.header_size,
                    NPY_HEADER_LIMIT);
    bytes.begin += start.size;
    if (span_size(bytes) < start.header_size)
        return FAIL(file, 0, "the file is truncated inside its .npy header");
    parser header = {file, {bytes.begin, bytes.begin + start.header_size}};
    bytes.begin += start.header_size;
    out->data = (void *)bytes.begin;
    return parse_header(&header, out) && check_data_size(file, span_size(bytes), out);
}
