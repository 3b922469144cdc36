/* Encodings. Numbers and separators are ASCII, so UTF-8 and code pages are read as they are. */
#include "steps.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

static const char *wide_encoding(span text) {
    if (span_size(text) < 2)
        return NULL;
    if (span_size(text) >= 4 && memcmp(text.begin, "\xFF\xFE\0\0", 4) == 0)
        return "UTF-32LE";
    if (span_size(text) >= 4 && memcmp(text.begin, "\0\0\xFE\xFF", 4) == 0)
        return "UTF-32BE";
    if (span_starts_with(text, "\xFF\xFE") || (text.begin[0] && !text.begin[1]))
        return "UTF-16LE";
    if (span_starts_with(text, "\xFE\xFF") || (!text.begin[0] && text.begin[1]))
        return "UTF-16BE";
    return NULL;
}

static bool convert(const char *file, const char *encoding, span *text, char **buffer) {
    size_t unread = span_size(*text), room = unread / 2 * 3;
    char *from = (char *)text->begin, *to = *buffer = malloc(room);
    if (!to)
        return FAIL(file, 0, "out of memory: %zu bytes to decode %s", room, encoding);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAIL(file, 0, "this system cannot decode %s: %s", encoding, strerror(errno));
    int error = iconv(converter, &from, &unread, &to, &room) == (size_t)-1 ? errno : 0;
    iconv_close(converter);
    *text = (span){*buffer, to};
    return !error || FAIL(file, last_line_number(*text), "%s %s; save it again as UTF-8",
                          error == EINVAL ? "the file is truncated inside a character of"
                                          : "the file is binary, or is broken",
                          encoding);
}

bool decode(const char *file, span *text, char **buffer) {
    const char *encoding = wide_encoding(*text);
    if (encoding && !convert(file, encoding, text, buffer))
        return false;
    span_take(text, "\xEF\xBB\xBF");
    return true;
}
