/* A tensor that holds its own shape, and perhaps its own memory. */
#ifndef MIDSPAN_CLI_ARRAY_H
#define MIDSPAN_CLI_ARRAY_H

#include <midspan/midspan.h>

typedef struct array {
    void *data;
    void *allocation; /* null if the data lies in the bytes of a file */
    midspan_dtype dtype;
    bool boolean; /* stored as MIDSPAN_UINT8 */
    bool byte_swapped;
    bool column_major;
    int rank;
    int64_t shape[MIDSPAN_MAX_RANK];
} array;

/* The bytes of data, or -1 if the lengths other than 0 multiply past 2^63 bytes. */
int64_t array_bytes(const array *a);

int64_t array_count(const array *a);

/* Gives memory to an array whose type and shape are set, or reports that it cannot. */
bool array_allocate(array *a, const char *purpose);

void array_free(array *a);

/* `strides` must outlive the view. It may be null unless the array is column-major. */
midspan_tensor array_view(const array *a, int64_t strides[MIDSPAN_MAX_RANK]);

bool is_float(midspan_dtype dtype);
bool is_signed_integer(midspan_dtype dtype);

/* The bits of the element at `index` in memory order, with a signed integer's sign extended. */
uint64_t array_bits(const array *a, int64_t index);

/* The value of that element, rounded if it is an integer past 2^53. */
double array_value(const array *a, int64_t index);

#endif
