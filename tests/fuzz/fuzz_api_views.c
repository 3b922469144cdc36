/* Valid views: axes in any order, with gaps, reversals and odd alignment; inputs may also repeat
 * and overlap their elements, and swap their bytes. */
#include <stdlib.h>
#include <string.h>

#include "fuzz_api.h"
#include "select/trial.h"

enum { FILL = 0xA5 };

static void *heap_copy(const void *source, size_t size) {
    if (size == 0)
        return NULL;
    void *copy = malloc(size);
    REQUIRE(copy);
    return memcpy(copy, source, size);
}

/* `span` is what the inner axes cover. Gaps compound, so there are none past `roomy`. */
static int64_t choose_stride(choices *from, int64_t size, int64_t span, bool roomy, bool output) {
    const int64_t gap = roomy ? 1 + choose_below(from, 9) : 0;
    const int64_t strides[] = {span, span, span, span + gap, roomy ? 2 * span : span, size, 0, gap};
    const int64_t stride = strides[choose_below(from, output ? 5 : COUNT(strides))];
    return one_in(from, 4) ? -stride : stride;
}

static void choose_strides(view *v, choices *from, int rank, int64_t size, bool output) {
    int order[MIDSPAN_MAX_RANK] = {0};
    const bool shuffled = one_in(from, 2);
    for (int i = 0; i < rank; i++) {
        const int64_t other = shuffled ? choose_below(from, i + 1) : i;
        order[i] = order[other];
        order[other] = rank - 1 - i;
    }
    int64_t span = size, dense = size;
    for (int i = 0; i < rank; i++) {
        const int64_t length = v->shape[order[i]];
        if (length == 1 || v->count == 0) { /* such a stride reaches nothing, so any is valid */
            v->strides[order[i]] = one_in(from, 4) ? choose_extreme(from) : span;
            continue;
        }
        v->strides[order[i]] = choose_stride(from, size, span, span <= 4 * dense, output);
        span += llabs(v->strides[order[i]]) * (length - 1);
        dense *= length;
    }
}

static void place_view(view *v, choices *from, midspan_dtype dtype, int rank, bool output) {
    const int64_t size = element_bytes(dtype);
    v->count = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        v->strides[axis] = v->count * size;
        v->count *= v->shape[axis];
    }
    const bool strided = one_in(from, 2);
    if (strided)
        choose_strides(v, from, rank, size, output);
    v->tensor = (midspan_tensor){NULL,
                                 dtype,
                                 rank,
                                 heap_copy(v->shape, rank * sizeof(int64_t)),
                                 heap_copy(v->strides, strided ? rank * sizeof(int64_t) : 0),
                                 !output && one_in(from, 8) ? MIDSPAN_BYTE_SWAPPED : 0};
    if (v->count == 0)
        return;
    const guard_side side = (guard_side)choose_below(from, 2);
    /* Slack beside the guard puts the elements out of alignment. */
    const int64_t slack = one_in(from, 4) ? choose_below(from, 16) : 0;
    int64_t below = side == GUARD_BEFORE ? slack : 0;
    int64_t above = size + slack - below;
    for (int axis = 0; axis < rank; axis++)
        if (v->shape[axis] > 1)
            *(v->strides[axis] < 0 ? &below : &above) +=
                llabs(v->strides[axis]) * (v->shape[axis] - 1);
    v->memory = guarded_alloc((size_t)(below + above), side);
    memset(v->memory.data, FILL, v->memory.size);
    v->tensor.data = v->memory.data + below;
}

void free_view(view *v) {
    free((void *)v->tensor.shape);
    free((void *)v->tensor.strides);
    if (v->memory.mapping)
        guarded_free(v->memory);
    free(v->before);
}

int64_t offset_of(const view *v, uint64_t axes, int64_t position) {
    int64_t offset = 0;
    for (int axis = v->tensor.rank - 1; position > 0; axis--)
        if (axes >> axis & 1 && v->shape[axis] > 1) {
            if (position < v->shape[axis])
                return offset + position * v->strides[axis];
            offset += position % v->shape[axis] * v->strides[axis];
            position /= v->shape[axis];
        }
    return offset;
}

char *element_of(const view *v, int64_t position) {
    return (char *)v->tensor.data + offset_of(v, ALL_AXES, position);
}

uint64_t bits_at(const view *v, const char *element) {
    return read_bits(element, element_bytes(v->tensor.dtype), v->tensor.flags != 0);
}

uint64_t bits_of(const view *v, int64_t position) {
    return bits_at(v, element_of(v, position));
}

void fill_points(view *v, choices *from, data_kind kind) {
    const midspan_dtype dtype = v->tensor.dtype;
    problem c = {.random = choose_bytes(from, 2),
                 .columns = v->shape[v->tensor.rank - 1],
                 .in = dtype == MIDSPAN_BOOL ? MIDSPAN_FLOAT32 : dtype,
                 .kind = kind};
    const double scale = any_magnitude(&c);
    for (int64_t at = 0; at < v->count; at++) {
        const double value = draw_value(&c, at / c.columns, at % c.columns, scale);
        encode(element_of(v, at), dtype, v->tensor.flags != 0, dtype == c.in ? value : value > 0);
    }
}

double value_at(const view *v, int64_t position) {
    if (v->tensor.dtype == MIDSPAN_BOOL)
        return bits_of(v, position) != 0;
    char native[8];
    write_bits(native, element_bytes(v->tensor.dtype), false, bits_of(v, position));
    return decode(native, v->tensor.dtype);
}

void scribble(view *v, choices *from) {
    const int size = element_bytes(v->tensor.dtype);
    for (int64_t left = v->count && one_in(from, 4) ? choose_below(from, 16) : 0; left > 0;
         left--) {
        char *element = element_of(v, choose_below(from, v->count));
        write_bits(element, size, v->tensor.flags != 0, choose_bytes(from, size));
    }
}

int64_t choose_side(const scene *s, choices *from, int64_t *budget) {
    static const int64_t longest[] = {1, 1, 2, 4, 20, 70, 300, 3000};
    if (s->giant)
        return choose_giant_length(from);
    const int64_t side = 1 + choose_below(from, CHOOSE(from, longest)) % *budget;
    *budget /= side;
    return side;
}

void add_view(scene *s, choices *from, role as, midspan_dtype dtype, int rank) {
    if (s->giant)
        describe_view(s, from, as, dtype, rank);
    else
        place_view(&s->views[as], from, dtype, rank, as >= OUT);
    s->request.tensors[as] = &s->views[as].tensor;
}

int choose_shape(scene *s, choices *from, int least_rank, int64_t budget) {
    int64_t *shape = s->views[X].shape;
    const int ranks = one_in(from, 8) ? MIDSPAN_MAX_RANK + 1 : 5;
    const int rank = least_rank + (int)choose_below(from, ranks - least_rank);
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = choose_side(s, from, &budget);
    if (rank > 0 && from->large && !s->giant)
        shape[choose_below(from, rank)] *= budget;
    if (rank > 0 && one_in(from, 32))
        shape[choose_below(from, rank)] = 0;
    return rank;
}

void remember_views(scene *s) {
    for (view *v = s->views; v < s->views + ROLES; v++)
        v->before = heap_copy(v->memory.data, v->memory.size);
}

bool is_untouched(scene *s, bool written) {
    for (role i = X; i < ROLES; i++) {
        const view *v = &s->views[i];
        for (int64_t at = 0; written && i >= OUT && at < v->count; at++)
            memset(element_of(v, at), FILL, (size_t)element_bytes(v->tensor.dtype));
        if (v->memory.size && memcmp(v->memory.data, v->before, v->memory.size) != 0)
            return false;
    }
    return true;
}
