// The counts of single calls, and the results and counts of whole kernels on many cores.
#include "rig.h"

using namespace rig;

namespace {

void Costs(int64_t cycles, const Kernel &kernel) {
    assert_int_equal(Run(kernel).vector_cycles, cycles);
}

TEST(cycles_follow_the_peak_rates) {
    Costs(8, [](Rig &r) { Add(r.a, r.b, r.b, 512); });
    Costs(2, [](Rig &r) { Adds(r.a, r.b, 1.0F, 65); });
    Costs(5, [](Rig &r) { Sub(r.a, r.b, r.b, 1, 5, {}); });
    Costs(4, [](Rig & /*r*/) { Abs(NewTensor<half>(), NewTensor<half>(), 512); });
    Costs(16, [](Rig & /*r*/) { Ln(NewTensor<half>(), NewTensor<half>(), 512); });
    Costs(16, [](Rig &r) { Sqrt(r.a, r.b, 512); });
    Costs(16, [](Rig &r) { MulAddDst(r.a, r.b, r.b, 512); });
    Costs(8, [](Rig &r) { Cast(r.a, NewTensor<half>(), RoundMode::CAST_NONE, 512); });
    Costs(8, [](Rig &r) { Compare(r.bits, r.a, r.b, CMPMODE::LT, 512); });
    Costs(8, [](Rig &r) { Select(r.a, r.bits, r.b, 0.0F, kOrScalar, 512); });
    Costs(16, [](Rig &r) { GatherMask(r.a, r.b, 1, true, 512, kContiguous, r.kept); });
    Costs(3, [](Rig &r) { Brcb(r.a, r.b, 3, {1, 8}); });
    Costs(8, [](Rig &r) { BlockReduceSum(r.a, r.b, 8, 64, 1, 1, 8); });
    Costs(64, [](Rig &r) { WholeReduceSum(r.a, r.b, 64, 9, 1, 1, 0); });
    Costs(32, [](Rig &r) { Sort32(r.a, r.b, r.words, 2); });
    Costs(5 + 64, [](Rig &r) {
        Duplicate(r.words, 0U, 320);
        Gather(r.a, r.b, r.words, 0, 320);
    });
    Costs(30, [](Rig &r) {
        const uint16_t lengths[] = {10, 20, 30, 40};
        MrgSort(r.a, {r.b, r.b, r.b, r.b}, {lengths, false, 7, 1});
    });
}

TEST(the_scalar_pipe_waits_once_for_each_new_result) {
    const model::Counts counts = Run([](Rig &r) {
        Abs(r.a, r.ramp, 64);
        r.ramp.GetValue(0);
        r.a.GetValue(0); // The first wait.
        r.a.GetValue(63);
        Abs(r.b, r.a, 64);
        Order<HardEvent::V_S>(); // The second.
        r.b.GetValue(0);
        GatherMask(r.a, r.b, 1, true, 64, kContiguous, r.kept); // The third.
        r.a.GetValue(0);
    });
    assert_int_equal(counts.scalar_waits, 3);
}

struct ScaleTiling {
    uint32_t chunks;
    float factor;
};

constexpr uint32_t kChunk = 100;

__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(ScaleTiling);
    GET_TILING_DATA_WITH_STRUCT(ScaleTiling, data, tiling);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> loaded;
    TQue<TPosition::VECOUT, 1> scaled;
    pipe.InitBuffer(loaded, 2, kChunk * sizeof(float));
    pipe.InitBuffer(scaled, 2, kChunk * sizeof(float));
    GlobalTensor<float> input, output;
    input.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(x));
    output.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(y));
    for (int64_t chunk = GetBlockIdx(); chunk < data.chunks; chunk += GetBlockNum()) {
        LocalTensor<float> in = loaded.AllocTensor<float>(), out = scaled.AllocTensor<float>();
        CopyIn(in, input[chunk * kChunk], kChunk);
        loaded.EnQue(in);
        in = loaded.DeQue<float>();
        Muls(out, in, TILING_KEY_IS(7) ? data.factor : 0.0F, kChunk);
        loaded.FreeTensor(in);
        scaled.EnQue(out);
        out = scaled.DeQue<float>();
        CopyOut(output[chunk * kChunk], out, kChunk);
        scaled.FreeTensor(out);
    }
}

TEST(a_double_buffered_kernel) {
    const ScaleTiling data{201, 3.0F};
    std::vector<float> values(data.chunks * kChunk);
    std::iota(values.begin(), values.end(), 0.0F);
    const size_t bytes = values.size() * sizeof(float);
    model::Device device;
    device.SetTilingKey(7);
    uint8_t *x = device.Input(values.data(), bytes), *y = device.Output(bytes);
    uint8_t *tiling = device.Input(&data, sizeof data);
    const model::Counts counts = device.Launch(40, [&] { scale(x, y, tiling); });
    for (float &value : values)
        value *= 3;
    assert_memory_equal(y, values.data(), bytes);
    assert_int_equal(counts.vector_cycles, 2 * 201);
    assert_int_equal(counts.busiest_core_cycles, 2 * 6);
    assert_int_equal(counts.copies, 2 * 201);
    assert_int_equal(counts.bytes_read, bytes);
    assert_int_equal(counts.bytes_written, bytes);
    assert_int_equal(counts.scalar_waits, 0);
}

TEST(a_copy_overlaps_only_what_it_is_not_ordered_with) {
    for (const bool before : {false, true})
        for (const bool after : {false, true}) {
            const model::Counts counts = Run([&](Rig &r) {
                Abs(r.a, r.ramp, 8);
                if (before)
                    Order<HardEvent::V_MTE2>();
                CopyIn(r.b, r.input, 8);
                if (after)
                    Order<HardEvent::MTE2_V>();
                Abs(r.a, r.ramp, 8);
            });
            assert_int_equal(counts.copies_in, 1);
            assert_int_equal(counts.overlapped_copies_in, before && after ? 0 : 1);
        }
}

TEST(cores_share_results_across_barriers) {
    for (const int cores : {1, 40, 48}) {
        std::vector<float> totals;
        const auto sum_over_cores_twice = [&](Rig &r) {
            r.a.SetValue(0, static_cast<float>(GetBlockIdx() + 1));
            for (int round = 0; round < 2; ++round) {
                CopyOut(r.work[GetBlockIdx()], r.a, 1);
                SyncAll();
                CopyIn(r.b, r.work, cores);
                SyncAll();
                WholeReduceSum(r.a, r.b, cores, 1, 1, 1, 8);
                Order<HardEvent::V_MTE3>();
            }
            totals.push_back(r.a.GetValue(0));
        };
        Run(sum_over_cores_twice, cores);
        const int wanted = cores * cores * (cores + 1) / 2;
        assert_true(totals == std::vector<float>(cores, wanted));
    }
}

} // namespace

int main() {
    const CMUnitTest tests[] = {cmocka_unit_test(cycles_follow_the_peak_rates),
                                cmocka_unit_test(the_scalar_pipe_waits_once_for_each_new_result),
                                cmocka_unit_test(a_double_buffered_kernel),
                                cmocka_unit_test(a_copy_overlaps_only_what_it_is_not_ordered_with),
                                cmocka_unit_test(cores_share_results_across_barriers)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
