#include "cell.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Twice the longest exact expansion of a float64. */
enum { LONGEST_NUMBER = 2200 };

static inline size_t take_digits(span *s) {
    const char *first = s->begin;
    while (s->begin < s->end && is_digit(*s->begin))
        s->begin++;
    return (size_t)(s->begin - first);
}

static inline bool take_either(span *s, char one, char other) {
    bool found = s->begin < s->end && (*s->begin == one) | (*s->begin == other);
    s->begin += found;
    return found;
}

/* Whether the value has other digits than the `count` that start `digits`. */
static bool is_rounded(double value, const char *digits, size_t count) {
    char exact[320];
    size_t size = (size_t)snprintf(exact, sizeof exact, "%.0f", fabs(value));
    return size > count || memcmp(digits + count - size, exact, size) != 0;
}

/* Checks the spelling, which strtod would take too freely, and respells the marks for it. */
static bool read_plain(span s, char thousands, cell *c) {
    char plain[LONGEST_NUMBER + 1];
    size_t size = span_size(s);
    memcpy(plain, s.begin, size);
    plain[size] = '\0';
    const char *start = s.begin;
    take_either(&s, '-', '+');
    const char *first = s.begin;
    size_t whole = take_digits(&s);
    char *point = plain + (s.begin - start), mark = take_either(&s, '.', ',') ? *point : 0;
    size_t fraction = take_digits(&s);
    if (fraction == 0 && (whole == 0 || mark == ','))
        return false;
    bool exponent = s.begin < s.end;
    if (exponent) {
        plain[s.begin - start] = 'e';
        bool fortran = take_either(&s, 'd', 'D'); /* It always writes a sign. */
        if (!(fortran || take_either(&s, 'e', 'E')) || (!take_either(&s, '-', '+') && fortran) ||
            take_digits(&s) == 0 || s.begin < s.end)
            return false;
    }
    bool group = fraction == 3 && whole >= 1 && whole <= 3 && *first != '0' && !exponent;
    if (group && mark == thousands)
        memmove(point, point + 1, 4);
    else if (mark == ',')
        *point = '.';
    c->form = !mark         ? FORM_WHOLE
              : mark == '.' ? (group ? FORM_POINT_OR_GROUP : FORM_POINT)
                            : (group ? FORM_COMMA_OR_GROUP : FORM_COMMA);
    c->value = strtod(plain, NULL);
    c->rounded = fabs(c->value) >= 0x1p53 &&
                 (isinf(c->value) || (!exponent && is_rounded(c->value, first, whole)));
    return true;
}

/* Plain, no-break (in UTF-8, then in a code page), narrow no-break and thin. */
#define SPACES " ", "\xC2\xA0", "\xA0", "\xE2\x80\xAF", "\xE2\x80\x89"

/* The entry of a null-ended list that `s` started with, or null. */
static const char *take_any(span *s, const char *const *choices) {
    while (*choices && !span_take(s, *choices))
        choices++;
    return *choices;
}

static span strip(span s) {
    static const char *const padding[] = {SPACES, "\t", "'", NULL};
    while (take_any(&s, padding)) {
    }
    for (const char *const *pad = padding; *pad;) {
        size_t size = strlen(*pad);
        bool found = span_size(s) >= size && memcmp(s.end - size, *pad, size) == 0;
        s.end -= found ? size : 0;
        pad = found ? padding : pad + 1;
    }
    return s;
}

/* Digits in threes, as in 1,234.5, 1.234,5, 1 234,5 or 1'234.5. */
static bool read_grouped(span s, cell *c) {
    static const char *const dividers[] = {",", ".", "'", "\xE2\x80\x99", SPACES, NULL};
    char joined[LONGEST_NUMBER];
    const char *group = s.begin;
    size_t size = take_digits(&s);
    if (size < 1 || size > 3 || *group == '0')
        return false;
    memcpy(joined, group, size);
    const char *divider = take_any(&s, dividers);
    if (!divider)
        return false;
    do {
        group = s.begin;
        if (take_digits(&s) != 3)
            return false;
        memcpy(joined + size, group, 3);
        size += 3;
    } while (span_take(&s, divider));
    memcpy(joined + size, s.begin, span_size(s));
    if (!read_plain((span){joined, joined + size + span_size(s)}, 0, c))
        return false;
    if (*divider == ',' || *divider == '.')
        c->form = *divider == ',' ? FORM_GROUPED_POINT : FORM_GROUPED_COMMA;
    return true;
}

static cell_kind read_any(char thousands, cell *c) {
    static const char *const missing[] = {"na", "n/a", "#n/a", "<na>", "null", NULL};
    static const char *const nans[] = {"nan", "nan(ind)", NULL};
    static const char *const infinities[] = {"inf", "infinity", "\xE2\x88\x9E", NULL};
    if (read_plain(c->text, thousands, c))
        return CELL_NUMBER;
    span s = strip(c->text);
    c->value = NAN;
    if (s.begin == s.end)
        return CELL_EMPTY;
    if (span_is_among(s, missing))
        return CELL_SPECIAL;
    bool negative = span_take(&s, "\xE2\x88\x92") /* the typographic minus */ ||
                    (take_either(&s, '-', '+') && s.begin[-1] == '-');
    if (span_is_among(s, nans))
        return CELL_SPECIAL;
    if (span_is_among(s, infinities)) {
        c->value = negative ? -INFINITY : INFINITY;
        return CELL_SPECIAL;
    }
    if (span_starts_with(s, "-") || span_starts_with(s, "+") ||
        !(read_plain(s, thousands, c) || read_grouped(s, c)))
        return CELL_WORD;
    c->value = negative ? -c->value : c->value;
    return CELL_NUMBER;
}

void cell_classify(cell *c, char thousands) {
    c->kind = span_size(c->text) > LONGEST_NUMBER ? CELL_WORD : read_any(thousands, c);
    if (c->kind == CELL_WORD)
        c->value = NAN;
}
