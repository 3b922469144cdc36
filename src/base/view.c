#include "base/view.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/status.h"

ms_shape_text ms_format_shape(const int64_t *shape, int rank) {
    enum { LONGEST_ENTRY = 32 };
    ms_shape_text result = {"("};
    size_t used = 1;
    int axis = 0;
    for (; axis < rank && used + LONGEST_ENTRY < sizeof result.text; axis++)
        used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64,
                                 axis ? ", " : "", shape[axis]);
    (void)snprintf(result.text + used, sizeof result.text - used, axis < rank ? ", ...)" : ")");
    return result;
}

static midspan_status check_header(const char *name, const midspan_tensor *tensor) {
    if (!tensor)
        return MS_FAIL(MIDSPAN_ERROR_NULL, "%s is null; it must point to a tensor", name);
    if (midspan_dtype_size(tensor->dtype) == 0)
        return MS_FAIL(MIDSPAN_ERROR_TYPE, "%s.dtype is %d; it must be a midspan_dtype", name,
                       (int)tensor->dtype);
    if (tensor->rank < 0 || tensor->rank > MIDSPAN_MAX_RANK)
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "%s.rank is %d; it must be 0 to %d", name, tensor->rank,
                       MIDSPAN_MAX_RANK);
    if (tensor->rank > 0 && !tensor->shape)
        return MS_FAIL(MIDSPAN_ERROR_NULL, "%s.shape is null; it must hold %d lengths", name,
                       tensor->rank);
    if (tensor->flags & ~(uint64_t)MIDSPAN_BYTE_SWAPPED)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "%s.flags is %" PRIu64 "; it must be 0 or MIDSPAN_BYTE_SWAPPED", name,
                       tensor->flags);
    return MIDSPAN_OK;
}

/* The non-zero lengths must not overflow even if another is 0: plans multiply any subset. */
static midspan_status copy_shape(ms_view *view, const char *name, const int64_t *shape) {
    int64_t bytes = view->item_size;
    view->count = 1;
    for (int axis = 0; axis < view->rank; axis++) {
        if (shape[axis] < 0)
            return MS_FAIL(MIDSPAN_ERROR_SHAPE, "%s.shape[%d] is %" PRId64 "; it must be 0 or more",
                           name, axis, shape[axis]);
        if (__builtin_mul_overflow(bytes, ms_max(shape[axis], 1), &bytes))
            return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                           "%s has shape %s, which overflows; its bytes must number under 2^63",
                           name, ms_format_shape(shape, view->rank).text);
        view->shape[axis] = shape[axis];
        view->count *= shape[axis];
    }
    return MIDSPAN_OK;
}

static midspan_status copy_strides(ms_view *view, const char *name, const int64_t *strides) {
    view->extent = (ms_extent){0, view->count ? view->item_size : 0};
    int64_t row_major = view->item_size;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        const int64_t length = view->shape[axis];
        int64_t stride = strides ? strides[axis] : row_major;
        if (length == 1 || view->count == 0)
            stride = 0;
        int64_t *end = stride < 0 ? &view->extent.low : &view->extent.high;
        int64_t reach;
        if (__builtin_mul_overflow(stride, length - 1, &reach) ||
            __builtin_add_overflow(*end, reach, end) ||
            __builtin_sub_overflow(view->extent.high, view->extent.low, &reach))
            return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                           "%s.strides[%d] is %" PRId64 ", which overflows at length %" PRId64
                           "; a tensor must span under 2^63 bytes",
                           name, axis, stride, length);
        view->strides[axis] = stride;
        row_major *= length;
    }
    return MIDSPAN_OK;
}

midspan_status ms_view_of_input(ms_view *view, const char *name, const midspan_tensor *tensor) {
    MS_TRY(check_header(name, tensor));
    view->dtype = tensor->dtype;
    view->item_size = (int)midspan_dtype_size(tensor->dtype);
    view->rank = tensor->rank;
    view->swapped = (tensor->flags & MIDSPAN_BYTE_SWAPPED) && view->item_size > 1;
    MS_TRY(copy_shape(view, name, tensor->shape));
    return copy_strides(view, name, tensor->strides);
}

/* The bytes covered by the axes that step less than `axis`; the later axis wins a tie. */
static int64_t span_inside(const ms_view *view, int axis) {
    const int64_t step = llabs(view->strides[axis]);
    int64_t span = view->item_size;
    for (int other = 0; other < view->rank; other++) {
        const int64_t other_step = llabs(view->strides[other]);
        if (other_step < step || (other_step == step && other > axis))
            span += other_step * (view->shape[other] - 1);
    }
    return span;
}

midspan_status ms_view_of_output(ms_view *view, const char *name, const midspan_tensor *tensor) {
    MS_TRY(ms_view_of_input(view, name, tensor));
    if (view->swapped)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "%s is byte-swapped; an output must have the machine's byte order", name);
    if (!tensor->strides || view->count == 0)
        return MIDSPAN_OK;
    for (int axis = 0; axis < view->rank; axis++)
        if (view->shape[axis] > 1 && llabs(view->strides[axis]) < span_inside(view, axis))
            return MS_FAIL(MIDSPAN_ERROR_VALUE,
                           "%s.strides[%d] is %" PRId64 ", so its elements may overlap; an output "
                           "must step by at least %" PRId64 " bytes there",
                           name, axis, view->strides[axis], span_inside(view, axis));
    return MIDSPAN_OK;
}

static bool is_empty(const ms_buffer *buffer) {
    return buffer->extent.low == buffer->extent.high;
}

static uintptr_t first_byte(const ms_buffer *buffer) {
    return (uintptr_t)buffer->data + (uintptr_t)buffer->extent.low;
}

static uintptr_t end_byte(const ms_buffer *buffer) {
    return (uintptr_t)buffer->data + (uintptr_t)buffer->extent.high;
}

midspan_status ms_check_buffers(const ms_buffer *buffers, int count) {
    for (const ms_buffer *a = buffers; a < buffers + count; a++) {
        if (is_empty(a))
            continue;
        if (!a->data)
            return MS_FAIL(MIDSPAN_ERROR_NULL,
                           "the address of %s is null; it must point to %" PRId64 " bytes", a->name,
                           a->extent.high - a->extent.low);
        if (end_byte(a) < first_byte(a))
            return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                           "%s at %p overflows; its strides must stay inside the address space",
                           a->name, a->data);
        for (const ms_buffer *b = buffers; b < a; b++)
            if ((a->written || b->written) && !is_empty(b) && first_byte(a) < end_byte(b) &&
                first_byte(b) < end_byte(a))
                return MS_FAIL(MIDSPAN_ERROR_VALUE,
                               "%s at %p overlaps %s at %p; they must lie in separate memory",
                               a->name, a->data, b->name, b->data);
    }
    return MIDSPAN_OK;
}
