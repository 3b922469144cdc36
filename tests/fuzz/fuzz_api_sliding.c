/* Scenes of the median filter and the rolling median, checked against a sort of each window. */
#include <stdlib.h>
#include <string.h>

#include "fuzz_api.h"
#include "select/trial.h"

/* Past this many values in all, an even spread of the windows is sorted. */
enum { SORTED_VALUES = 20000, LARGEST_LAYER = 1 << 16 };

static void choose_box(scene *s, choices *from, int rank) {
    request *r = &s->request;
    int64_t budget = s->giant ? LARGEST_LAYER : from->large ? 1000 : 300;
    const int64_t square = one_in(from, 2) ? 2 + choose_below(from, 14) : 0;
    for (int axis = rank - 1; axis >= 0; axis--) {
        const int64_t most = one_in(from, 2) ? budget : 4;
        r->size[axis] = square && square <= budget ? square : 1 + choose_below(from, most) % budget;
        budget /= r->size[axis];
    }
    if (s->giant && rank > 0)
        r->size[0] = 1 + choose_giant_length(from) % (INT32_MAX / LARGEST_LAYER * r->size[0]);
    r->mode = (midspan_border)choose_below(from, MIDSPAN_BORDER_CONSTANT + 1);
    r->cval = s->cval;
}

static void choose_window(scene *s, choices *from, int rank) {
    request *r = &s->request;
    s->axes[0] = (int)choose_below(from, 2 * rank) - rank;
    r->axes = s->axes;
    const int64_t window =
        one_in(from, 8) ? choose_giant_length(from) : choose_side(s, from, &(int64_t){3000});
    r->size[0] = window ? window : 1;
    r->min_count = one_in(from, 2) ? 1 + choose_below(from, 256) % r->size[0] : 0;
    r->center = one_in(from, 2);
}

void build_sliding(scene *s, choices *from) {
    request *r = &s->request;
    view *x = &s->views[X], *out = &s->views[OUT];
    const bool rolling = r->operation == ROLLING;
    const midspan_dtype dtype = (midspan_dtype)(1 + choose_below(from, MIDSPAN_UINT64));
    const int rank = choose_shape(s, from, rolling, from->large ? 60000 : 1500);
    (rolling ? choose_window : choose_box)(s, from, rank);
    memcpy(out->shape, x->shape, sizeof x->shape);
    if (rank > 0 && x->shape[0] < INT64_MAX && one_in(from, 4)) {
        s->range.start = choose_below(from, x->shape[0] + 1);
        s->range.stop = x->shape[0] - choose_below(from, x->shape[0] - s->range.start + 1);
        out->shape[0] = s->range.stop - s->range.start;
        r->range = &s->range;
    }
    add_view(s, from, X, dtype, rank);
    add_view(s, from, OUT, rolling && !is_float_type(dtype) ? MIDSPAN_FLOAT64 : dtype, rank);
    trial kind = {.dtype = dtype, .pattern = (pattern)choose_below(from, PATTERN_COUNT)};
    uint64_t seed = kind.seed = choose_bytes(from, 2);
    for (int64_t at = 0; at < x->count; at++)
        write_bits(element_of(x, at), element_bytes(dtype), x->tensor.flags != 0,
                   pattern_bits(&kind, at, x->count, &seed));
    write_bits(s->cval, element_bytes(dtype), false, pattern_bits(&kind, 1, 2, &seed));
    scribble(x, from);
}

/* Where a place along an axis reads from, or -1 for the constant. */
static int64_t fold(int64_t at, int64_t length, midspan_border mode) {
    if (mode == MIDSPAN_BORDER_CONSTANT)
        return at >= 0 && at < length ? at : -1;
    if (mode == MIDSPAN_BORDER_NEAREST || length == 1)
        return at < 0 ? 0 : at < length ? at : length - 1;
    const bool mirror = mode == MIDSPAN_BORDER_MIRROR;
    const int64_t period = mode == MIDSPAN_BORDER_WRAP ? length : 2 * (length - mirror);
    at = (at % period + period) % period;
    return at < length ? at : period - at - !mirror;
}

static uint64_t member_of_box(const scene *s, int64_t centre, int64_t member) {
    const view *x = &s->views[X];
    int64_t position = 0, step = 1;
    for (int axis = x->tensor.rank - 1; axis >= 0; axis--) {
        const int64_t side = s->request.size[axis], length = x->shape[axis];
        const int64_t at =
            fold(centre % length - side / 2 + member % side, length, s->request.mode);
        if (at < 0)
            return read_bits(s->cval, element_bytes(x->tensor.dtype), false);
        position += at * step;
        step *= length;
        centre /= length;
        member /= side;
    }
    return bits_of(x, position);
}

/* Gathers the numbers in a window, and returns how many. */
static int64_t gather(const scene *s, int64_t centre, int64_t members, uint64_t *window) {
    const request *r = &s->request;
    const view *x = &s->views[X];
    int64_t count = 0, step = 1, first = 0;
    if (r->operation == ROLLING) {
        const int along = (s->axes[0] + x->tensor.rank) % x->tensor.rank;
        for (int axis = along + 1; axis < x->tensor.rank; axis++)
            step *= x->shape[axis];
        const int64_t at = centre / step % x->shape[along];
        const int64_t back = r->center ? r->size[0] / 2 : r->size[0] - 1,
                      ahead = r->size[0] - 1 - back;
        first = back < at ? -back : -at;
        members = 1 - first + (ahead < x->shape[along] - at ? ahead : x->shape[along] - at - 1);
    }
    for (int64_t member = 0; member < members; member++) {
        window[count] = r->operation == ROLLING ? bits_of(x, centre + (first + member) * step)
                                                : member_of_box(s, centre, member);
        count += !is_nan_element(x->tensor.dtype, window[count]);
    }
    return count;
}

void check_sliding(const scene *s) {
    const request *r = &s->request;
    const view *x = &s->views[X], *out = &s->views[OUT];
    if (out->count == 0)
        return;
    const bool rolling = r->operation == ROLLING;
    int64_t members = r->size[0] ? r->size[0] : 1;
    for (int axis = 1; !rolling && axis < x->tensor.rank; axis++)
        members *= r->size[axis];
    const int64_t needed = r->min_count ? r->min_count : members;
    members = rolling && members > x->count ? x->count : members;
    const int64_t skipped = r->range ? s->range.start * (x->count / x->shape[0]) : 0;
    const midspan_select_options options = {.even = (midspan_even)rolling};
    uint64_t *window = malloc((size_t)members * sizeof *window);
    REQUIRE(window);
    for (int64_t at = out->count - 1; at >= 0; at -= 1 + out->count * members / SORTED_VALUES) {
        const int64_t count = gather(s, skipped + at, members, window),
                      k = rolling ? 0 : count / 2 + 1;
        const uint64_t value = bits_of(out, at);
        REQUIRE(
            count < needed
                ? is_nan_element(out->tensor.dtype, value)
                : same_number(out->tensor.dtype, value,
                              reference_select(x->tensor.dtype, window, count, k, &options).value));
    }
    free(window);
}
