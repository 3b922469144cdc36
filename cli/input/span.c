#include "span.h"

#include <strings.h>

bool span_has_any(span s, const char *characters) {
    while (*characters && !memchr(s.begin, *characters, span_size(s)))
        characters++;
    return *characters;
}

bool span_is_among(span s, const char *const *words) {
    for (; *words; words++)
        if (strlen(*words) == span_size(s) && strncasecmp(s.begin, *words, span_size(s)) == 0)
            return true;
    return false;
}

/* The bytes of the printable UTF-8 character that `s` starts with, or 0. */
static size_t printable_size(span s) {
    static const unsigned least[] = {0, 0x20, 0xA0, 0x800, 0x10000};
    unsigned lead = (unsigned char)*s.begin;
    size_t size = lead < 0x7F ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (size == 0 || size > span_size(s))
        return 0;
    unsigned code = size == 1 ? lead : lead & (0xFFU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((s.begin[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (s.begin[i] & 0x3FU);
    }
    bool surrogate = code >> 11 == 0x1B;
    return code >= least[size] && code <= 0x10FFFF && !surrogate ? size : 0;
}

excerpt span_excerpt(span s) {
    excerpt shown = {""};
    size_t used = 0;
    while (s.begin < s.end && used + 4 + sizeof "..." <= sizeof shown.text) {
        size_t size = printable_size(s);
        const char *character = size ? s.begin : "?";
        size += !size;
        memcpy(shown.text + used, character, size);
        used += size;
        s.begin += size;
    }
    if (s.begin < s.end)
        memcpy(shown.text + used, "...", sizeof "...");
    return shown;
}
