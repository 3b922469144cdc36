#include "harness.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace median_test {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "the reference must hold any int64");

long double FloatValue(uint64_t bits, int exponent_bits, int fraction_bits) {
    const int64_t fraction = bits & ((1U << fraction_bits) - 1);
    const int top = (1 << exponent_bits) - 1;
    const int exponent = static_cast<int>(bits >> fraction_bits) & top;
    const int64_t significand = exponent ? fraction + (1 << fraction_bits) : fraction;
    double value = std::ldexp(significand, std::max(exponent, 1) - top / 2 - fraction_bits);
    if (exponent == top)
        value = fraction ? NAN : INFINITY;
    return bits >> (exponent_bits + fraction_bits) & 1 ? -value : value;
}

void Launch(Type type, const Elements &input, int64_t rows, const Setup &setup, Outcome &outcome) {
    const size_t bytes = kBytes[type];
    std::vector<uint8_t> packed(input.size() * bytes);
    for (size_t i = 0; i < input.size(); ++i)
        std::memcpy(&packed[i * bytes], &input[i], bytes);

    model::Device device(setup.nan_rule, setup.cores);
    uint8_t *in = device.Input(packed.data(), packed.size());
    uint8_t *values = device.Output(rows * bytes);
    uint8_t *indices = setup.with_indices ? device.Output(rows * 8) : nullptr;
    uint8_t *workspace = device.Workspace(outcome.split.workspace_bytes);
    uint8_t *tiling = device.Input(&outcome.split.data, sizeof outcome.split.data);
    device.SetTilingKey(outcome.split.key);
    outcome.counts = device.Launch(outcome.split.blocks, [&] {
        if (indices)
            kEntryPoints[type].along_axis(in, values, indices, workspace, tiling);
        else
            kEntryPoints[type].global(in, values, workspace, tiling);
    });
    outcome.values.resize(rows);
    outcome.indices.resize(indices ? rows : 0);
    for (int64_t row = 0; row < rows; ++row) {
        std::memcpy(&outcome.values[row], values + row * bytes, bytes);
        if (indices)
            std::memcpy(&outcome.indices[row], indices + row * 8, 8);
    }
}

std::string Check(Type type, const Shape &shape, const Elements &input, const Outcome &outcome) {
    if (shape.length == 0) {
        const long double value = ValueOf(type, outcome.values[0]);
        const int64_t whole = type == kInt64 ? INT64_MIN : type == kInt32 ? INT32_MIN : 0;
        return (type <= kFloat ? std::isnan(value) : value == whole) ? "" : "not CANN's answer";
    }
    const uint64_t mask = UINT64_MAX >> (64 - 8 * kBytes[type]);
    for (int64_t row = 0; row < shape.outer * shape.inner; ++row) {
        const int64_t index = ReferenceIndex(type, shape, input, row);
        const uint64_t bits = ElementOf(shape, input, row, index) & mask;
        if (outcome.values[row] != bits)
            return "row " + std::to_string(row) + " has bits " +
                   std::to_string(outcome.values[row]) + ", not " + std::to_string(bits);
        if (!outcome.indices.empty() && outcome.indices[row] != index)
            return "row " + std::to_string(row) + " has index " +
                   std::to_string(outcome.indices[row]) + ", not " + std::to_string(index);
    }
    return "";
}

} // namespace

long double ValueOf(Type type, uint64_t bits) {
    switch (type) {
    case kHalf:
        return FloatValue(bits, 5, 10);
    case kBfloat16:
        return FloatValue(bits, 8, 7);
    case kFloat:
        return FloatValue(bits, 8, 23);
    case kInt8:
        return static_cast<int8_t>(bits);
    case kUint8:
        return static_cast<uint8_t>(bits);
    case kInt16:
        return static_cast<int16_t>(bits);
    case kInt32:
        return static_cast<int32_t>(bits);
    default:
        return static_cast<int64_t>(bits);
    }
}

uint64_t BitsOf(float value) {
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

uint64_t ElementOf(const Shape &shape, const Elements &input, int64_t row, int64_t position) {
    return input[(row / shape.inner * shape.length + position) * shape.inner + row % shape.inner];
}

int64_t ReferenceIndex(Type type, const Shape &shape, const Elements &input, int64_t row) {
    std::vector<long double> values(shape.length);
    for (int64_t i = 0; i < shape.length; ++i) {
        values[i] = ValueOf(type, ElementOf(shape, input, row, i));
        if (std::isnan(values[i]))
            return i;
    }
    std::vector<long double> sorted = values;
    std::sort(sorted.begin(), sorted.end());
    return std::find(values.begin(), values.end(), sorted[(shape.length - 1) / 2]) - values.begin();
}

Outcome Run(Type type, const Shape &shape, const Elements &input, const Setup &setup) {
    Outcome outcome;
    try {
        if (const char *refused =
                median_split(shape.outer, shape.length, shape.inner, kBytes[type],
                             setup.with_indices, setup.cores, setup.buffer_bytes, &outcome.split))
            throw model::Refusal(refused);
        Launch(type, input, shape.outer * shape.inner, setup, outcome);
        outcome.fault = Check(type, shape, input, outcome);
    } catch (const model::Refusal &refusal) {
        outcome.fault = refusal.what();
    }
    if (!outcome.fault.empty()) {
        outcome.fault += "; type, outer, length, inner, cores, buffer, key:";
        for (const int64_t fact :
             {int64_t{type}, shape.outer, shape.length, shape.inner, int64_t{setup.cores},
              setup.buffer_bytes, int64_t{outcome.split.key}})
            outcome.fault += " " + std::to_string(fact);
    }
    return outcome;
}

} // namespace median_test
