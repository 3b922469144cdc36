// Runs Pdist's tiling and kernel on the model, and holds the results against the reference.
#ifndef TESTS_ASCEND_PDIST_TRIAL_H
#define TESTS_ASCEND_PDIST_TRIAL_H

#include <csetjmp>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/model.h"
#include "pdist/op_host/pdist_split.h"

extern "C" {
#include <cmocka.h>
}

// The value is the size in bytes.
enum class Type { Half = 2, Float = 4 };

// Values are rounded to the type when they are used.
struct Matrix {
    Type type;
    int64_t rows;
    int64_t columns;
    std::vector<double> values;
};

struct Outcome {
    std::vector<double> distances;
    model::Counts counts;
    int blocks;
};

// Uniform in [-scale, scale).
Matrix RandomMatrix(Type type, int64_t rows, int64_t columns, uint64_t *seed, double scale = 1);

PdistSplit SplitOf(int64_t rows, int64_t columns, float p, Type type, int cores,
                   int64_t buffer_bytes = model::BufferBytes());

std::vector<uint8_t> Encode(const Matrix &x);
std::vector<double> Decode(const uint8_t *bytes, int64_t count, Type type);

// Fails the test unless every distance is accurate.
void ExpectAccurate(const Matrix &x, float p, const std::vector<double> &distances);

Outcome Launch(const Matrix &x, const PdistSplit &split,
               model::NanRule rule = model::NanRule::Propagate,
               model::Chip built_for = model::ChosenChip());

// Splits, launches and expects accuracy.
Outcome Check(const Matrix &x, float p, int cores, model::NanRule rule = model::NanRule::Propagate);

#endif
