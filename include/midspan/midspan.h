/* midspan: pairwise distances and medians of strided tensors.
 *
 * Every function may be called from many threads at once and in a child after fork. None aborts
 * or prints. A call that is refused writes nothing. docs/semantics.md defines the results. */
#ifndef MIDSPAN_MIDSPAN_H
#define MIDSPAN_MIDSPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MIDSPAN_VERSION "0.2.0"
#define MIDSPAN_MAX_RANK 64

#if defined(__GNUC__)
#define MIDSPAN_API __attribute__((visibility("default")))
#else
#define MIDSPAN_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status and library facts ---- */

/* Later releases may add codes: treat every one but MIDSPAN_OK as a failure. */
typedef enum midspan_status {
    MIDSPAN_OK = 0,
    MIDSPAN_ERROR_NULL = 1,   /* a required pointer is null */
    MIDSPAN_ERROR_TYPE = 2,   /* an element type that the call does not take */
    MIDSPAN_ERROR_SHAPE = 3,  /* a wrong rank or shape, or sizes that overflow */
    MIDSPAN_ERROR_AXIS = 4,   /* an axis out of range or repeated */
    MIDSPAN_ERROR_VALUE = 5,  /* any other bad argument: p, k, an option, an overlap */
    MIDSPAN_ERROR_MEMORY = 6, /* out of memory */
    MIDSPAN_CANCELLED = 7     /* the progress callback stopped the call */
} midspan_status;

/* Why this thread's latest failed call failed. Never null; valid until its next failure. */
MIDSPAN_API const char *midspan_last_error(void);

/* The version of the library that is loaded, as MIDSPAN_VERSION spells it. */
MIDSPAN_API const char *midspan_version(void);

/* The instruction set in use: "portable", "avx2", "avx512" or "neon". */
MIDSPAN_API const char *midspan_isa(void);

/* The most threads that a call uses when its options name no number. */
MIDSPAN_API int midspan_default_threads(void);

/* ---- Tensors ---- */

/* Zero is no type, so that a forgotten field is an error. */
typedef enum midspan_dtype {
    MIDSPAN_FLOAT16 = 1,
    MIDSPAN_BFLOAT16 = 2,
    MIDSPAN_FLOAT32 = 3,
    MIDSPAN_FLOAT64 = 4,
    MIDSPAN_INT8 = 5,
    MIDSPAN_INT16 = 6,
    MIDSPAN_INT32 = 7,
    MIDSPAN_INT64 = 8,
    MIDSPAN_UINT8 = 9,
    MIDSPAN_UINT16 = 10,
    MIDSPAN_UINT32 = 11,
    MIDSPAN_UINT64 = 12,
    MIDSPAN_BOOL = 13,  /* one byte; any value but 0 is true */
    MIDSPAN_TIME64 = 14 /* int64 ticks of a date or duration; INT64_MIN is NaT, and acts as NaN */
} midspan_dtype;

/* The bytes in one element, or 0 for an unknown type. */
MIDSPAN_API size_t midspan_dtype_size(midspan_dtype dtype);

/* The elements are in the opposite byte order to the machine's. For inputs only. */
#define MIDSPAN_BYTE_SWAPPED 1U

/* A view of the caller's memory. Inputs are never written. No alignment is required. */
typedef struct midspan_tensor {
    void *data; /* the element at index (0, ..., 0); may be null if there is none */
    midspan_dtype dtype;
    int rank;               /* 0 to MIDSPAN_MAX_RANK */
    const int64_t *shape;   /* rank lengths */
    const int64_t *strides; /* rank steps in BYTES, of any sign; null means row-major */
    uint64_t flags;         /* 0 or MIDSPAN_BYTE_SWAPPED */
} midspan_tensor;

/* ---- Options ----
 *
 * A null pointer or a zeroed struct gives the defaults. Start from {0}: later releases take new
 * fields out of `reserved`, which must be zero. */

/* Called on the calling thread, about 20 times a second, with an estimate of the share that is
 * done. Returning false cancels: the outputs are then partly written. It must not fork. */
typedef bool (*midspan_progress_fn)(void *context, double fraction);

/* How a call runs. Nothing here changes a bit of its result. */
typedef struct midspan_execution {
    int threads; /* the most to use, the caller included; 0 means midspan_default_threads() */
    midspan_progress_fn progress;
    void *progress_context;
    uint64_t reserved[4];
} midspan_execution;

/* The entries start <= i < stop. */
typedef struct midspan_range {
    int64_t start;
    int64_t stop;
} midspan_range;

/* As SciPy defines them. All but the first ignore p. */
typedef enum midspan_metric {
    MIDSPAN_MINKOWSKI = 0, /* the p-norm of the difference */
    MIDSPAN_COSINE = 1,
    MIDSPAN_CORRELATION = 2,
    MIDSPAN_HAMMING = 3, /* the fraction of columns that differ */
    MIDSPAN_JACCARD = 4, /* of the sets of columns that are not 0 */
    MIDSPAN_BRAYCURTIS = 5,
    MIDSPAN_CANBERRA = 6
} midspan_metric;

/* Looks up SciPy's or scikit-learn's name of a metric. Sets *p and *squared only if the name fixes
 * them, as "cityblock" and "sqeuclidean" do. The error for an unknown name lists the known. */
MIDSPAN_API midspan_status midspan_metric_named(const char *name, midspan_metric *metric, double *p,
                                                bool *squared);

typedef struct midspan_pdist_options {
    bool squared;               /* leave out the root; needs p = 2 */
    bool propagate_nan;         /* a NaN difference gives NaN at p = 0 and p = inf too */
    const midspan_range *range; /* the part of the result to compute; null means all */
    midspan_execution execution;
    midspan_metric metric;
    uint64_t reserved[3];
} midspan_pdist_options;

typedef struct midspan_cdist_options {
    bool squared; /* all three as for midspan_pdist */
    bool propagate_nan;
    midspan_metric metric;
    midspan_execution execution;
    uint64_t reserved[4];
} midspan_cdist_options;

/* The median of an even number of values. */
typedef enum midspan_even {
    MIDSPAN_EVEN_LOWER = 0, /* the lower middle */
    MIDSPAN_EVEN_MEAN = 1   /* the mean of the middles; float64 for integers; has no indices */
} midspan_even;

/* Which of several equal elements an index points at. */
typedef enum midspan_ties {
    MIDSPAN_TIES_FIRST = 0, /* the first */
    MIDSPAN_TIES_STABLE = 1 /* the one that a stable sort puts at the selected rank */
} midspan_ties;

typedef struct midspan_select_options {
    const int *axes;   /* the axes to reduce; negative ones count from the end */
    int axis_count;    /* 0 reduces everything */
    bool skip_nan;     /* leave NaNs out, as nanmedian does; not for kthvalue */
    midspan_even even; /* median only */
    midspan_ties ties;
    midspan_execution execution;
    /* Null, or MIDSPAN_BOOL tensors that broadcast to x; not for kthvalue. An element takes part if
     * `where` is true and `mask` is false. Indices count the places that are left out. */
    const midspan_tensor *where;
    const midspan_tensor *mask;
    /* Null, or an output shaped as a median is: how many elements of each slice took part (int64),
     * or whether any did (MIDSPAN_BOOL). Where none did, the result is NaN at index 0. An integer
     * result is 0 there, so with `where` or `mask` it needs counts. Not for kthvalue. */
    const midspan_tensor *counts;
    uint64_t reserved[1];
} midspan_select_options;

/* NumPy's methods. One that "picks" always gives an element. */
typedef enum midspan_quantile_method {
    MIDSPAN_QUANTILE_LINEAR = 0,
    MIDSPAN_QUANTILE_LOWER = 1,   /* picks */
    MIDSPAN_QUANTILE_HIGHER = 2,  /* picks */
    MIDSPAN_QUANTILE_NEAREST = 3, /* picks */
    MIDSPAN_QUANTILE_MIDPOINT = 4,
    MIDSPAN_QUANTILE_INVERTED_CDF = 5, /* picks */
    MIDSPAN_QUANTILE_AVERAGED_INVERTED_CDF = 6,
    MIDSPAN_QUANTILE_CLOSEST_OBSERVATION = 7, /* picks */
    MIDSPAN_QUANTILE_INTERPOLATED_INVERTED_CDF = 8,
    MIDSPAN_QUANTILE_HAZEN = 9,
    MIDSPAN_QUANTILE_WEIBULL = 10,
    MIDSPAN_QUANTILE_MEDIAN_UNBIASED = 11,
    MIDSPAN_QUANTILE_NORMAL_UNBIASED = 12
} midspan_quantile_method;

/* Looks up NumPy's name of a method. `picks` may be null. */
MIDSPAN_API midspan_status midspan_quantile_method_named(const char *name,
                                                         midspan_quantile_method *method,
                                                         bool *picks);

/* Where quantile q of `count` sorted values lies: *fraction of the way from the value of *rank,
 * counting from 0, to the next. The fraction is below 1; if it is 0, there may be no next. */
MIDSPAN_API midspan_status midspan_quantile_rank(double q, midspan_quantile_method method,
                                                 int64_t count, int64_t *rank, double *fraction);

/* The scale at which the MAD estimates a normal distribution's standard deviation. */
#define MIDSPAN_MAD_NORMAL 0.6744897501960817

typedef struct midspan_pdist_median_options {
    bool squared; /* both as for midspan_pdist */
    bool propagate_nan;
    midspan_even even;
    midspan_execution execution;
    midspan_metric metric;
    uint64_t reserved[3];
} midspan_pdist_median_options;

/* ---- One call ---- */

/* The distance between every two rows of x, a float or boolean tensor of shape (..., N, M): the
 * p-norm, for p from 0 to INFINITY, or the options' metric. `out` has any float type, x's leading
 * axes, and a last one of N(N-1)/2 entries or those of the range. Rows i < j go to entry
 * i(2N-i-1)/2 + (j-i-1). */
MIDSPAN_API midspan_status midspan_pdist(const midspan_tensor *x, double p,
                                         const midspan_tensor *out,
                                         const midspan_pdist_options *options);

/* The distance from every row of a, of shape (..., N, M), to every row of b, of shape (..., K, M).
 * The leading axes broadcast. `out` has any float type and shape (..., N, K). If b is null, it is
 * the square matrix of midspan_pdist's results, with zeros on the diagonal. */
MIDSPAN_API midspan_status midspan_cdist(const midspan_tensor *a, const midspan_tensor *b, double p,
                                         const midspan_tensor *out,
                                         const midspan_cdist_options *options);

/* For each row of a, of shape (N, M), its k nearest rows of b, nearest first. `distances`, of any
 * float type, and `indices`, of int64, have shape (N, k). If b is null, they are a's other rows. */
MIDSPAN_API midspan_status midspan_nearest(const midspan_tensor *a, const midspan_tensor *b,
                                           int64_t k, double p, const midspan_tensor *distances,
                                           const midspan_tensor *indices,
                                           const midspan_cdist_options *options);

/* The pairs of a row i of a and a row j of b at a distance of at most `radius`, ordered by i, then
 * j; if b is null, the pairs i < j of a. `i` and `j`, of int64, and `distances`, of any float type,
 * are vectors of one length. *count becomes the number of pairs. If they do not fit, the call still
 * succeeds, but the vectors hold nothing of use: call again with that much room. */
MIDSPAN_API midspan_status midspan_within(const midspan_tensor *a, const midspan_tensor *b,
                                          double radius, double p, const midspan_tensor *i,
                                          const midspan_tensor *j, const midspan_tensor *distances,
                                          int64_t *count, const midspan_cdist_options *options);

/* The gradient of sum(grad * pdist(x, p)) with respect to x. `grad` is a float vector with an entry
 * for every pair; `out` has x's shape and any float type. The options may not name a range.
 * `distances` is null, or what midspan_pdist gave for these arguments, which can save time. */
MIDSPAN_API midspan_status midspan_pdist_backward(const midspan_tensor *x, double p,
                                                  const midspan_tensor *grad,
                                                  const midspan_tensor *distances,
                                                  const midspan_tensor *out,
                                                  const midspan_pdist_options *options);

/* The gradients of sum(grad * cdist(a, b, p)), for a p-norm. `grad`, and `distances` unless it is
 * null, have the shape of cdist's result. `out_a` has shape (..., N, M) and `out_b` (..., K, M),
 * with all the batch's axes even if the input is broadcast. One of them may be null; b may not. */
MIDSPAN_API midspan_status midspan_cdist_backward(const midspan_tensor *a, const midspan_tensor *b,
                                                  double p, const midspan_tensor *grad,
                                                  const midspan_tensor *distances,
                                                  const midspan_tensor *out_a,
                                                  const midspan_tensor *out_b,
                                                  const midspan_cdist_options *options);

/* The median of x over the options' axes. `values` has x's type, and x's shape with the reduced
 * axes either dropped or kept at length 1. `indices` is null, or int64 of the same shape: the
 * position along the one reduced axis, or the row-major position if everything is reduced. */
MIDSPAN_API midspan_status midspan_median(const midspan_tensor *x, const midspan_tensor *values,
                                          const midspan_tensor *indices,
                                          const midspan_select_options *options);

/* The k-th smallest value, counting from 1, with NaN last. Outputs as for midspan_median. */
MIDSPAN_API midspan_status midspan_kthvalue(const midspan_tensor *x, int64_t k,
                                            const midspan_tensor *values,
                                            const midspan_tensor *indices,
                                            const midspan_select_options *options);

/* The quantiles q[0] to q[q_count - 1], each from 0 to 1, in any order. `values` has an axis for q,
 * then a median's shape. Its type is x's, or float64 unless x holds times; an integer type needs a
 * method that picks. So do `indices`, which cost one selection for each q. */
MIDSPAN_API midspan_status midspan_quantile(const midspan_tensor *x, const double *q,
                                            int64_t q_count, midspan_quantile_method method,
                                            const midspan_tensor *values,
                                            const midspan_tensor *indices,
                                            const midspan_select_options *options);

/* median(|x - median(x)|) / scale, for a positive scale. Both medians are means of the middles, and
 * `values` is as for such a median. */
MIDSPAN_API midspan_status midspan_mad(const midspan_tensor *x, double scale,
                                       const midspan_tensor *values,
                                       const midspan_select_options *options);

/* The median of all of x's distances, in bounded memory. `out` has rank 0 and any float type, and
 * gets the bits that midspan_pdist into that type and then midspan_median would give. */
MIDSPAN_API midspan_status midspan_pdist_median(const midspan_tensor *x, double p,
                                                const midspan_tensor *out,
                                                const midspan_pdist_median_options *options);

/* ---- Plan, then run ----
 *
 * Planning checks the arguments and copies what it needs of them; it ignores the `data` fields.
 * A run takes the addresses and a workspace of any alignment, and allocates nothing. A plan never
 * changes, so threads may run one at the same time, each with its own workspace. */

typedef struct midspan_plan midspan_plan;

MIDSPAN_API midspan_status midspan_plan_pdist(midspan_plan **plan, const midspan_tensor *x,
                                              double p, const midspan_tensor *out,
                                              const midspan_pdist_options *options);

MIDSPAN_API midspan_status midspan_plan_cdist(midspan_plan **plan, const midspan_tensor *a,
                                              const midspan_tensor *b, double p,
                                              const midspan_tensor *out,
                                              const midspan_cdist_options *options);

MIDSPAN_API midspan_status midspan_plan_nearest(midspan_plan **plan, const midspan_tensor *a,
                                                const midspan_tensor *b, int64_t k, double p,
                                                const midspan_tensor *distances,
                                                const midspan_tensor *indices,
                                                const midspan_cdist_options *options);

MIDSPAN_API midspan_status midspan_plan_within(midspan_plan **plan, const midspan_tensor *a,
                                               const midspan_tensor *b, double radius, double p,
                                               const midspan_tensor *i, const midspan_tensor *j,
                                               const midspan_tensor *distances,
                                               const midspan_cdist_options *options);

MIDSPAN_API midspan_status midspan_plan_pdist_backward(midspan_plan **plan, const midspan_tensor *x,
                                                       double p, const midspan_tensor *grad,
                                                       const midspan_tensor *distances,
                                                       const midspan_tensor *out,
                                                       const midspan_pdist_options *options);

MIDSPAN_API midspan_status midspan_plan_cdist_backward(
    midspan_plan **plan, const midspan_tensor *a, const midspan_tensor *b, double p,
    const midspan_tensor *grad, const midspan_tensor *distances, const midspan_tensor *out_a,
    const midspan_tensor *out_b, const midspan_cdist_options *options);

MIDSPAN_API midspan_status midspan_plan_median(midspan_plan **plan, const midspan_tensor *x,
                                               const midspan_tensor *values,
                                               const midspan_tensor *indices,
                                               const midspan_select_options *options);

MIDSPAN_API midspan_status midspan_plan_kthvalue(midspan_plan **plan, const midspan_tensor *x,
                                                 int64_t k, const midspan_tensor *values,
                                                 const midspan_tensor *indices,
                                                 const midspan_select_options *options);

MIDSPAN_API midspan_status midspan_plan_quantile(midspan_plan **plan, const midspan_tensor *x,
                                                 const double *q, int64_t q_count,
                                                 midspan_quantile_method method,
                                                 const midspan_tensor *values,
                                                 const midspan_tensor *indices,
                                                 const midspan_select_options *options);

MIDSPAN_API midspan_status midspan_plan_mad(midspan_plan **plan, const midspan_tensor *x,
                                            double scale, const midspan_tensor *values,
                                            const midspan_select_options *options);

MIDSPAN_API midspan_status midspan_plan_pdist_median(midspan_plan **plan, const midspan_tensor *x,
                                                     double p, const midspan_tensor *out,
                                                     const midspan_pdist_median_options *options);

/* The bytes of workspace that a run needs. If 0, the workspace may be null. */
MIDSPAN_API size_t midspan_plan_workspace_size(const midspan_plan *plan);

MIDSPAN_API midspan_status midspan_run_pdist(const midspan_plan *plan, const void *x, void *out,
                                             void *workspace, size_t workspace_size);

/* In these three, `b` is null if the plan was made without it. */
MIDSPAN_API midspan_status midspan_run_cdist(const midspan_plan *plan, const void *a, const void *b,
                                             void *out, void *workspace, size_t workspace_size);

MIDSPAN_API midspan_status midspan_run_nearest(const midspan_plan *plan, const void *a,
                                               const void *b, void *distances, void *indices,
                                               void *workspace, size_t workspace_size);

MIDSPAN_API midspan_status midspan_run_within(const midspan_plan *plan, const void *a,
                                              const void *b, void *i, void *j, void *distances,
                                              int64_t *count, void *workspace,
                                              size_t workspace_size);

/* `distances` is null if the plan was made without them. */
MIDSPAN_API midspan_status midspan_run_pdist_backward(const midspan_plan *plan, const void *x,
                                                      const void *grad, const void *distances,
                                                      void *out, void *workspace,
                                                      size_t workspace_size);

/* `distances`, `out_a` and `out_b` are each null if the plan was made without it. */
MIDSPAN_API midspan_status midspan_run_cdist_backward(const midspan_plan *plan, const void *a,
                                                      const void *b, const void *grad,
                                                      const void *distances, void *out_a,
                                                      void *out_b, void *workspace,
                                                      size_t workspace_size);

/* Runs a plan for a median, k-th value, quantile or MAD. `indices` is null if it has none. */
MIDSPAN_API midspan_status midspan_run_select(const midspan_plan *plan, const void *x, void *values,
                                              void *indices, void *workspace,
                                              size_t workspace_size);

/* The same with the addresses of the options' tensors; each is null if the plan has none. */
MIDSPAN_API midspan_status midspan_run_select_masked(const midspan_plan *plan, const void *x,
                                                     const void *where, const void *mask,
                                                     void *values, void *indices, void *counts,
                                                     void *workspace, size_t workspace_size);

MIDSPAN_API midspan_status midspan_run_pdist_median(const midspan_plan *plan, const void *x,
                                                    void *out, void *workspace,
                                                    size_t workspace_size);

/* Frees a plan. Null is allowed. */
MIDSPAN_API void midspan_plan_destroy(midspan_plan *plan);

/* ---- Sliding medians ---- */

/* What a filter finds past the ends of a row a b c d. */
typedef enum midspan_border {
    MIDSPAN_BORDER_REFLECT = 0, /* b a | a b c d | d c */
    MIDSPAN_BORDER_MIRROR = 1,  /* c b | a b c d | c b */
    MIDSPAN_BORDER_NEAREST = 2, /* a a | a b c d | d d */
    MIDSPAN_BORDER_WRAP = 3,    /* c d | a b c d | a b */
    MIDSPAN_BORDER_CONSTANT = 4 /* the options' cval */
} midspan_border;

typedef struct midspan_filter_options {
    midspan_border mode;
    double cval;                /* x's type must hold it; a float type rounds it */
    const void *cval_element;   /* if not null, replaces cval: one element of x's type */
    const midspan_range *range; /* the part of the first axis to compute; null means all */
    midspan_execution execution;
    uint64_t reserved[4];
} midspan_filter_options;

typedef struct midspan_rolling_options {
    int64_t min_count;          /* a window with fewer values gives NaN; 0 means the whole window */
    bool center;                /* the window lies around its element, as a filter's box does */
    const midspan_range *range; /* as for a filter */
    midspan_execution execution;
    uint64_t reserved[4];
} midspan_rolling_options;

/* The value of rank n / 2 in the box of n values around each element, or NaN if it has one. `size`
 * holds a side for each axis; an even side reaches one further back than forward. `out` has x's
 * type, and x's shape or that of the range. */
MIDSPAN_API midspan_status midspan_median_filter(const midspan_tensor *x, const int64_t *size,
                                                 const midspan_tensor *out,
                                                 const midspan_filter_options *options);

/* The median of the window that ends at each element, with NaNs left out and the mean of two
 * middles. `out` is as for a filter, but float64 for integers. */
MIDSPAN_API midspan_status midspan_rolling_median(const midspan_tensor *x, int64_t window, int axis,
                                                  const midspan_tensor *out,
                                                  const midspan_rolling_options *options);

MIDSPAN_API midspan_status midspan_plan_median_filter(midspan_plan **plan, const midspan_tensor *x,
                                                      const int64_t *size,
                                                      const midspan_tensor *out,
                                                      const midspan_filter_options *options);

MIDSPAN_API midspan_status midspan_plan_rolling_median(midspan_plan **plan, const midspan_tensor *x,
                                                       int64_t window, int axis,
                                                       const midspan_tensor *out,
                                                       const midspan_rolling_options *options);

/* Runs a median filter's or a rolling median's plan. */
MIDSPAN_API midspan_status midspan_run_sliding(const midspan_plan *plan, const void *x, void *out,
                                               void *workspace, size_t workspace_size);

#ifdef __cplusplus
}
#endif

#endif
