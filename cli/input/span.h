/* A run of a file's bytes. */
#ifndef MIDSPAN_CLI_SPAN_H
#define MIDSPAN_CLI_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct span {
    const char *begin, *end;
} span;

static inline size_t span_size(span s) {
    return (size_t)(s.end - s.begin);
}

static inline span span_of(const char *string) {
    return (span){string, string + strlen(string)};
}

static inline bool span_equals(span a, span b) {
    return span_size(a) == span_size(b) && memcmp(a.begin, b.begin, span_size(a)) == 0;
}

static inline bool span_starts_with(span s, const char *prefix) {
    return span_size(s) >= strlen(prefix) && memcmp(s.begin, prefix, strlen(prefix)) == 0;
}

/* Drops the prefix if it is there. */
static inline bool span_take(span *s, const char *prefix) {
    bool found = span_starts_with(*s, prefix);
    s->begin += found ? strlen(prefix) : 0;
    return found;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Whether it has one of the characters. */
bool span_has_any(span s, const char *characters);

/* Whether it is one of `words`, in any case. A null pointer ends the list. */
bool span_is_among(span s, const char *const *words);

typedef struct excerpt {
    char text[48];
} excerpt;

/* Its beginning for a message: valid UTF-8, with nothing that a terminal would obey. */
excerpt span_excerpt(span s);

#endif
