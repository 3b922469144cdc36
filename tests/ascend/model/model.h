// A strict host model of an Ascend NPU, as tests see it. Kernels see kernel_operator.h.
#ifndef TESTS_ASCEND_MODEL_MODEL_H
#define TESTS_ASCEND_MODEL_MODEL_H

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>

namespace model {

// Work summed over the cores. These are counts, not timings: a call costs whole repeats at the
// instruction's peak rate, and issue, transfers, stalls and bank conflicts cost nothing.
struct Counts {
    int64_t vector_cycles = 0;
    int64_t copies = 0;
    int64_t bytes_read = 0;
    int64_t bytes_written = 0;
    int64_t scalar_waits = 0;
    int64_t busiest_core_cycles = 0;
    int64_t copies_in = 0;
    // Those that some vector call is free to run beside: neither waits for the other.
    int64_t overlapped_copies_in = 0;
};

// what() names the core, the call and the broken rule.
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// The manual leaves open what Min, Max, their scalar forms and reductions make of a NaN.
enum class NanRule { Propagate, Ignore };

// A2 stands for A3 too: they have one core.
enum class Chip { A2, Ascend950 };

// The chip that MIDSPAN_MODEL_CHIP names: A2, which is the default, or 950.
Chip ChosenChip();

// The whole Unified Buffer, as CANN tells it to a tiling function.
inline int64_t BufferBytes(Chip chip = ChosenChip()) {
    return int64_t{chip == Chip::A2 ? 192 : 248} * 1024;
}

struct DeviceState;

// Global memory is host memory, which a test may read but not write.
class Device {
  public:
    explicit Device(NanRule nan_rule = NanRule::Propagate, int cores = 48,
                    Chip chip = ChosenChip());
    ~Device();

    // A read-only copy of the data.
    uint8_t *Input(const void *data, size_t bytes);
    // Must be wholly written by the end of Launch.
    uint8_t *Output(size_t bytes);
    // GetUserWorkspace() of the result gives the user's part, which starts as junk.
    uint8_t *Workspace(size_t user_bytes);
    void SetTilingKey(uint64_t key);
    // Runs the kernel once for each block, one at a time, switching at SyncAll. Throws Refusal.
    Counts Launch(int blocks, const std::function<void()> &kernel);

  private:
    std::unique_ptr<DeviceState> state_;
};

} // namespace model

#endif
