// Where the model of Ascend 950 differs from that of A2. This file is compiled for the 950.
#include "rig.h"

using namespace rig;
using model::Chip;

namespace {

constexpr float kTiny = 0x1p-130F;
constexpr DivConfig kDiv{DivAlgo::PRECISION_1ULP_FTZ_FALSE};
constexpr LnConfig kLn{LnAlgo::PRECISION_1ULP_FTZ_FALSE};
constexpr ExpConfig kExp{ExpAlgo::PRECISION_1ULP_FTZ_FALSE};
constexpr SqrtConfig kSqrt{SqrtAlgo::PRECISION_1ULP_FTZ_FALSE};

void RunOn(Chip chip, const std::function<void()> &kernel) {
    model::Device(model::NanRule::Propagate, 1, chip).Launch(1, [&] {
        const TPipe pipe;
        kernel();
    });
}

using Floats = const LocalTensor<float> &;
using Call = void (*)(Floats);

float ResultOn(Chip chip, Call call, float operand) {
    float result = 0;
    RunOn(chip, [&] {
        Floats x = TensorOf({operand});
        call(x);
        result = x.GetValue(0);
    });
    return result;
}

void Flushes(float operand, float flushed, float kept, Call plain, Call told) {
    assert_true(ResultOn(Chip::Ascend950, plain, operand) == flushed);
    assert_true(std::fabs(ResultOn(Chip::Ascend950, told, operand) / kept - 1) < 1e-3F);
    assert_true(std::fabs(ResultOn(Chip::A2, plain, operand) / kept - 1) < 1e-3F);
}

TEST(subnormals_are_flushed_unless_told) {
    Flushes(
        kTiny, -INFINITY, -90.109F, [](Floats x) { Ln(x, x, 1); },
        [](Floats x) { Ln<float, kLn>(x, x, 1); });
    Flushes(
        -90.109F, 0, kTiny, [](Floats x) { Exp(x, x, 1); },
        [](Floats x) { Exp<float, kExp>(x, x, 1); });
    Flushes(
        kTiny, 0, 0x1p-65F, [](Floats x) { Sqrt(x, x, 1); },
        [](Floats x) { Sqrt<float, kSqrt>(x, x, 1); });
    Flushes(
        kTiny, INFINITY, 0x1p30F, [](Floats x) { Div(x, TensorOf({0x1p-100F}), x, 1); },
        [](Floats x) { Div<float, kDiv>(x, TensorOf({0x1p-100F}), x, 1); });
    Flushes(
        0x1p-100F, 0, kTiny, [](Floats x) { Div(x, x, TensorOf({0x1p30F}), 1, 1, {}); },
        [](Floats x) { Div<float, true, kDiv>(x, x, TensorOf({0x1p30F}), 1, 1, {}); });
    const Call doubles = [](Floats x) { Add(x, x, x, 1); };
    assert_true(ResultOn(Chip::Ascend950, doubles, kTiny) == 2 * kTiny);
}

void RefusedOn(Chip chip, const char *words, const std::function<void()> &kernel) {
    ExpectRefusal(words, [&] { RunOn(chip, kernel); });
}

TEST(the_buffer_has_248_kib) {
    const auto fill = [] { Duplicate(NewTensor<float>(248 * 1024), 0.0F, 62 * 1024); };
    RunOn(Chip::Ascend950, fill);
    RefusedOn(Chip::A2, "more than 184 KiB", fill);
    RefusedOn(Chip::Ascend950, "more than 248 KiB", [] { NewTensor<float>(248 * 1024 + 1); });
}

template <typename T> void GatherAt(uint32_t offset) {
    Gather(NewTensor<T>(), NewTensor<T>(140000), TensorOf({offset}), 0, 1);
}

TEST(a_16_bit_gather_reaches_128_kib) {
    RunOn(Chip::Ascend950, [] { GatherAt<half>((1 << 17) - 2); });
    RunOn(Chip::Ascend950, [] { GatherAt<float>(1 << 17); });
    RunOn(Chip::A2, [] { GatherAt<half>(1 << 17); });
    RefusedOn(Chip::Ascend950, "16-bit Gather", [] { GatherAt<half>(1 << 17); });
}

TEST(a_count_of_zero_is_refused) {
    const Call calls[] = {[](Floats x) { Exp<float, kExp>(x, x, 0); },
                          [](Floats x) { Adds(x, x, 1.0F, 0); },
                          [](Floats x) { Duplicate(x, 1.0F, 0); },
                          [](Floats x) { Div(x, x, x, 64, 0, {}); },
                          [](Floats x) { Gather(x, x, NewTensor<uint32_t>(), 0, 0); },
                          [](Floats x) { CopyIn(x, {}, 0); }};
    for (const Call call : calls)
        ExpectRefusal("out of range: 0", [&] { ResultOn(Chip::Ascend950, call, 1); });
}

} // namespace

int main() {
    const CMUnitTest tests[] = {cmocka_unit_test(subnormals_are_flushed_unless_told),
                                cmocka_unit_test(the_buffer_has_248_kib),
                                cmocka_unit_test(a_16_bit_gather_reaches_128_kib),
                                cmocka_unit_test(a_count_of_zero_is_refused)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
