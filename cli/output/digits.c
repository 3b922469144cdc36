#include "digits.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* C has no format for the fewest digits that read back, so each count is tried. */
static int format_float(char *to, double value) {
    bool whole = fabs(value) < 1e16 && value == floor(value);
    for (int digits = whole ? 17 : 15;; digits++) {
        int size = snprintf(to, LONGEST_ELEMENT, "%.*g", digits, isnan(value) ? NAN : value);
        if (digits == 17 || strtod(to, NULL) == value)
            return size;
    }
}

char *format_element(char *to, const array *a, int64_t index) {
    if (is_float(a->dtype))
        return to + format_float(to, array_value(a, index));
    uint64_t bits = array_bits(a, index);
    return to + (is_signed_integer(a->dtype) ? sprintf(to, "%" PRId64, (int64_t)bits)
                                             : sprintf(to, "%" PRIu64, bits));
}
