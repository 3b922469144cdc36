// Runs the tiling and a kernel on the model, and checks the result against a sort on the host.
#ifndef TESTS_ASCEND_MEDIAN_HARNESS_H
#define TESTS_ASCEND_MEDIAN_HARNESS_H

#include <string>
#include <vector>

#include "median/op_host/median_split.h"
#include "model/model.h"

namespace median_test {

enum Type { kHalf, kBfloat16, kFloat, kInt8, kUint8, kInt16, kInt32, kInt64, kTypes };

struct EntryPoints {
    void (*global)(uint8_t *, uint8_t *, uint8_t *, uint8_t *);
    void (*along_axis)(uint8_t *, uint8_t *, uint8_t *, uint8_t *, uint8_t *);
};
extern const EntryPoints kEntryPoints[kTypes];

constexpr int kBytes[kTypes] = {2, 2, 4, 1, 1, 2, 4, 8};

struct Shape {
    int64_t outer, length, inner;
};

// Each element's bits are the low bytes of a word.
using Elements = std::vector<uint64_t>;

struct Setup {
    int cores = 40;
    bool with_indices = true;
    int64_t buffer_bytes = model::BufferBytes();
    model::NanRule nan_rule = model::NanRule::Propagate;
};

struct Outcome {
    MedianSplit split{};
    model::Counts counts;
    Elements values;
    std::vector<int64_t> indices;
    std::string fault; // empty if the model took the kernel and the result is right
};

long double ValueOf(Type type, uint64_t bits);
uint64_t BitsOf(float value);
// The position in its row of the first NaN, else of the first element equal to the lower median.
int64_t ReferenceIndex(Type type, const Shape &shape, const Elements &input, int64_t row);
uint64_t ElementOf(const Shape &shape, const Elements &input, int64_t row, int64_t position);
Outcome Run(Type type, const Shape &shape, const Elements &input, const Setup &setup);

} // namespace median_test

#endif
