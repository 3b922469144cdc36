#include "trial.h"

#include <cmath>

#include <midspan/midspan.h>

extern "C" {
#include "pdist/reference.h"
#include "support/random.h"

using Entry = void(uint8_t *x, uint8_t *y, uint8_t *workspace, uint8_t *tiling);
Entry pdist_float_2201, pdist_half_2201, pdist_float_3510, pdist_half_3510;
}

namespace {

midspan_dtype DtypeOf(Type type) {
    return type == Type::Half ? MIDSPAN_FLOAT16 : MIDSPAN_FLOAT32;
}

bool IsAccurate(double got, long double exact, Type type, float p) {
    const long double rounded = round_to_type(exact, DtypeOf(type));
    if (std::isnan(exact) || std::isnan(got))
        return std::isnan(exact) && std::isnan(got);
    if (p == 0 || std::isinf(p) || exact == 0 || std::isinf(got) || std::isinf(exact))
        // A float16 difference is rounded twice, to float and back.
        return got == rounded || got == round_to_type(static_cast<float>(exact), DtypeOf(type));
    const long double subnormal_step = type == Type::Half ? 0x1p-24L : 0x1p-149L;
    const long double allowed = exact * (type == Type::Half ? 1e-3L : 1e-4L);
    return std::fabs(got - exact) <= std::fmax(allowed, subnormal_step);
}

} // namespace

Matrix RandomMatrix(Type type, int64_t rows, int64_t columns, uint64_t *seed, double scale) {
    Matrix x{type, rows, columns, std::vector<double>(rows * columns)};
    for (double &value : x.values)
        value = (2 * random_unit(seed) - 1) * scale;
    return x;
}

PdistSplit SplitOf(int64_t rows, int64_t columns, float p, Type type, int cores,
                   int64_t buffer_bytes) {
    PdistSplit split{};
    const char *error =
        pdist_split(rows, columns, p, static_cast<int>(type), cores, buffer_bytes, &split);
    if (error)
        fail_msg("%s", error);
    assert_in_range(split.blocks, 1, cores);
    return split;
}

std::vector<uint8_t> Encode(const Matrix &x) {
    const auto size = static_cast<size_t>(x.type);
    const midspan_dtype dtype = DtypeOf(x.type);
    std::vector<uint8_t> bytes(x.values.size() * size);
    for (size_t k = 0; k < x.values.size(); k++)
        encode(&bytes[k * size], dtype, false,
               static_cast<double>(round_to_type(x.values[k], dtype)));
    return bytes;
}

std::vector<double> Decode(const uint8_t *bytes, int64_t count, Type type) {
    std::vector<double> values(count);
    for (int64_t k = 0; k < count; k++)
        values[k] = decode(bytes + k * static_cast<int>(type), DtypeOf(type));
    return values;
}

void ExpectAccurate(const Matrix &x, float p, const std::vector<double> &distances) {
    const std::vector<double> stored = Decode(Encode(x).data(), x.rows * x.columns, x.type);
    const midspan_pdist_options defaults{};
    assert_int_equal(distances.size(), x.rows * (x.rows - 1) / 2);
    const double *got = distances.data();
    for (long i = 0; i < x.rows; i++)
        for (long j = i + 1; j < x.rows; j++, got++) {
            const long double exact = reference_distance(
                &stored[i * x.columns], &stored[j * x.columns], x.columns, p, &defaults);
            if (!IsAccurate(*got, exact, x.type, p))
                fail_msg("%ld x %ld of %d bytes, p = %g, rows %ld and %ld: %.9g, not %.9Lg",
                         static_cast<long>(x.rows), static_cast<long>(x.columns),
                         static_cast<int>(x.type), static_cast<double>(p), i, j, *got, exact);
        }
}

Outcome Launch(const Matrix &x, const PdistSplit &split, model::NanRule rule,
               model::Chip built_for) {
    const int64_t pairs = x.rows * (x.rows - 1) / 2;
    const std::vector<uint8_t> bytes = Encode(x);
    model::Device device(rule, split.blocks);
    uint8_t *input = device.Input(bytes.data(), bytes.size());
    uint8_t *output = device.Output(pairs * static_cast<int>(x.type));
    uint8_t *workspace = device.Workspace(split.workspace_bytes);
    uint8_t *tiling = device.Input(&split.data, sizeof split.data);
    device.SetTilingKey(split.key);
    Entry *kernel = x.type == Type::Half ? pdist_half_2201 : pdist_float_2201;
    if (built_for == model::Chip::Ascend950)
        kernel = x.type == Type::Half ? pdist_half_3510 : pdist_float_3510;
    const model::Counts counts =
        device.Launch(split.blocks, [&] { kernel(input, output, workspace, tiling); });
    return {Decode(output, pairs, x.type), counts, split.blocks};
}

Outcome Check(const Matrix &x, float p, int cores, model::NanRule rule) {
    Outcome outcome = Launch(x, SplitOf(x.rows, x.columns, p, x.type, cores), rule);
    ExpectAccurate(x, p, outcome.distances);
    return outcome;
}
