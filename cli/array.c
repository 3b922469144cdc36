#include "array.h"

#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int64_t array_bytes(const array *a) {
    int64_t bytes = (int64_t)midspan_dtype_size(a->dtype);
    bool empty = false;
    for (int axis = 0; axis < a->rank; axis++) {
        if (a->shape[axis] == 0)
            empty = true;
        else if (__builtin_mul_overflow(bytes, a->shape[axis], &bytes))
            return -1;
    }
    return empty ? 0 : bytes;
}

int64_t array_count(const array *a) {
    return array_bytes(a) / (int64_t)midspan_dtype_size(a->dtype);
}

bool array_allocate(array *a, const char *purpose) {
    int64_t bytes = array_bytes(a);
    if (bytes < 0 || (uint64_t)bytes >= SIZE_MAX)
        return FAIL(NULL, 0, "the size of %s overflows", purpose);
    a->data = a->allocation = malloc((size_t)bytes + 1);
    return a->data || FAIL(NULL, 0, "out of memory: %" PRId64 " bytes for %s", bytes, purpose);
}

void array_free(array *a) {
    free(a->allocation);
    a->data = a->allocation = NULL;
}

midspan_tensor array_view(const array *a, int64_t strides[MIDSPAN_MAX_RANK]) {
    int64_t step = (int64_t)midspan_dtype_size(a->dtype);
    for (int axis = 0; a->column_major && axis < a->rank; axis++) {
        strides[axis] = step;
        step *= a->shape[axis];
    }
    return (midspan_tensor){.data = a->data,
                            .dtype = a->dtype,
                            .rank = a->rank,
                            .shape = a->shape,
                            .strides = a->column_major ? strides : NULL,
                            .flags = a->byte_swapped ? MIDSPAN_BYTE_SWAPPED : 0};
}

bool is_float(midspan_dtype dtype) {
    return dtype >= MIDSPAN_FLOAT16 && dtype <= MIDSPAN_FLOAT64;
}

bool is_signed_integer(midspan_dtype dtype) {
    return dtype >= MIDSPAN_INT8 && dtype <= MIDSPAN_INT64;
}

uint64_t array_bits(const array *a, int64_t index) {
    size_t size = midspan_dtype_size(a->dtype);
    const unsigned char *bytes = (const unsigned char *)a->data + (size_t)index * size;
    bool big_endian = (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != a->byte_swapped;
    bool negative = is_signed_integer(a->dtype) && bytes[big_endian ? 0 : size - 1] >> 7;
    uint64_t bits = negative ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | bytes[big_endian ? i : size - 1 - i];
    return bits;
}

static double float16_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                       : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                      : ldexp(fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

static double float32_value(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double array_value(const array *a, int64_t index) {
    uint64_t bits = array_bits(a, index);
    double value;
    switch (a->dtype) {
    case MIDSPAN_FLOAT16:
        return float16_value(bits);
    case MIDSPAN_BFLOAT16:
        return float32_value((uint32_t)bits << 16);
    case MIDSPAN_FLOAT32:
        return float32_value((uint32_t)bits);
    case MIDSPAN_FLOAT64:
        memcpy(&value, &bits, sizeof value);
        return value;
    default:
        return is_signed_integer(a->dtype) ? (double)(int64_t)bits : (double)bits;
    }
}
