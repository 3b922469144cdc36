// The state of one vector core, and the checks that the calls share.
#ifndef TESTS_ASCEND_MODEL_NPU_CORE_H
#define TESTS_ASCEND_MODEL_NPU_CORE_H

#include "model.h"
#include "npu_machine.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

namespace model::machine {

constexpr int64_t kBlock = 32, kRepeat = 256, kMaxRepeats = 255;
constexpr int64_t kBufferBytes = 248 * 1024; // of the chip that has most
constexpr int kPipes = 4, kEventIds = 6;
// Fills memory that holds nothing yet. As a float or a half it is a NaN.
constexpr uint8_t kPoison = 0xff;

// For each pipe, a number of its calls.
using Clock = std::array<uint32_t, kPipes>;

// The last write to a block, and each pipe's last read since.
struct BlockHistory {
    Clock read;
    uint32_t written;
    pipe_t writer;
};

struct UnifiedBuffer {
    uint8_t data[kBufferBytes];
    uint8_t junk[kBufferBytes]; // A set bit marks the same bit of the data as junk.
    BlockHistory history[kBufferBytes / kBlock];
};

// Bytes of data beside their junk marks.
struct Bytes {
    uint8_t *data, *junk;
};

inline Bytes operator+(Bytes bytes, int64_t offset) {
    return {bytes.data + offset, bytes.junk + offset};
}

template <int64_t size> class Scratch {
  public:
    Bytes All() { return {data_, junk_}; }

  private:
    uint8_t data_[size], junk_[size];
};

struct Flag {
    bool held = false, handed_out = false, set = false;
    bool by_free = false; // TPipe's destructor waits for the flags that FreeTensor leaves.
    Clock finished{};
};

struct Queue {
    enum class State { Free, InUse, Queued };
    struct Slot {
        Local place;
        State state = State::Free;
        int flag = -1;
    };
    AscendC::HardEvent forward, backward;
    size_t depth;
    std::vector<Slot> slots;
    std::vector<size_t> queued;
    size_t next = 0;
};

class GlobalMemory;

struct Core {
    int index = 0, blocks = 0;
    Chip chip = Chip::A2;
    NanRule nan_rule = NanRule::Propagate;
    uint64_t tiling_key = 0;
    KernelMetaType task_type = KERNEL_TYPE_AIV_ONLY;
    GlobalMemory *global = nullptr;
    std::function<void()> meet; // Returns once every core has reached SyncAll.
    const char *call = "";
    Counts counts;

    std::unique_ptr<UnifiedBuffer> buffer;
    void *pipe = nullptr;
    int64_t used_bytes = 0, buffer_count = 0;
    std::vector<Queue> queues;

    Clock issued{};
    // finished[p][q]: the calls of pipe q that are sure to end before pipe p's next one starts.
    std::array<Clock, kPipes> finished{};
    // The compiler's own waits serve the scalar pipe alone: they order no two other pipes.
    Clock scalar_saw{};
    uint32_t last_overlapped = 0; // among the calls of MTE2
    Flag flags[kPipes * kPipes][kEventIds];
};

// The running core. It remembers the name for refusals.
Core &Enter(const char *call);
// The same, for a call that takes its turn on a pipe.
Core &Issue(const char *call, pipe_t pipe);
[[noreturn]] void Refuse(const std::string &rule);
[[noreturn]] void RefuseRange(const char *what, int64_t value, int64_t low, int64_t high);
[[noreturn]] void RefuseUnordered(const char *memory, pipe_t earlier, pipe_t later);

inline void CheckRange(const char *what, int64_t value, int64_t low, int64_t high) {
    if (value < low || value > high)
        RefuseRange(what, value, low, high);
}
inline void CheckCount(int64_t n) {
    CheckRange("count", n, 1, INT32_MAX);
}
// Refuses a misaligned operand, or one that leaves its buffer.
void CheckPlace(Local place, int64_t bytes, int64_t alignment = kBlock);
void CheckDisjoint(Local dst, int64_t dst_bytes, Local src, int64_t src_bytes);
void CheckSameOrDisjoint(Local dst, int64_t dst_bytes, Local src, int64_t src_bytes);
// Refuses to read a block that the running vector call wrote.
void CheckNotOwnOutput(const Core &core, int64_t address);

// Each checks the order of the access against earlier ones, and records it.
Bytes TouchForRead(Core &core, pipe_t pipe, int64_t address, int64_t bytes);
Bytes TouchForWrite(Core &core, pipe_t pipe, int64_t address, int64_t bytes);
// The same for a contiguous vector operand, after CheckPlace.
Bytes Read(Core &core, Local place, int64_t bytes, int64_t alignment = kBlock);
Bytes Write(Core &core, Local place, int64_t bytes, int64_t alignment = kBlock);
// Collects one repeat's bytes from blocks that lie `stride` blocks apart.
void ReadRepeat(Core &core, Bytes to, int64_t address, int64_t stride, int64_t bytes);

void ScalarWaitsFor(Core &core, pipe_t pipe);
void DrainPipes(Core &core);
int HoldAndSetFlag(Core &core, AscendC::HardEvent event, bool by_free);
void WaitAndReleaseFlag(Core &core, AscendC::HardEvent event, int id);
void CheckNoFlagLeft(const Core &core);

constexpr int64_t CeilDiv(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}
constexpr int64_t RoundUp(int64_t a, int64_t b) {
    return CeilDiv(a, b) * b;
}

// The bytes from the first to the last that a strided operand touches.
inline int64_t StridedExtent(int64_t repeat_bytes, int64_t repeats, int64_t block_stride,
                             int64_t repeat_stride) {
    const int64_t last = (repeat_bytes - 1) / kBlock;
    const int64_t in_repeat =
        std::max(last * (block_stride - 1) * kBlock + repeat_bytes, std::min(repeat_bytes, kBlock));
    return (repeats - 1) * repeat_stride * kBlock + in_repeat;
}

// Counts whole repeats of elements of `size` bytes, at `rate` elements a cycle.
inline void Charge(Core &core, int64_t elements, int size, int rate) {
    core.counts.vector_cycles += CeilDiv(RoundUp(elements, kRepeat / size), rate);
}
constexpr int FullRate(int size) {
    return kRepeat / size;
}

constexpr int SizeOf(Type type) {
    if (type == Type::Int8 || type == Type::Uint8)
        return 1;
    if (type == Type::Float || type == Type::Int32 || type == Type::Uint32)
        return 4;
    return type == Type::Int64 ? 8 : 2;
}

template <typename T> T Load(const uint8_t *array, int64_t index = 0) {
    T value;
    std::memcpy(static_cast<void *>(&value), array + index * sizeof(T), sizeof(T));
    return value;
}

template <typename T> void Store(uint8_t *array, int64_t index, T value) {
    std::memcpy(array + index * sizeof(T), &value, sizeof(T));
}

inline void Move(Bytes to, Bytes from, int64_t bytes) {
    std::memmove(to.data, from.data, bytes);
    std::memmove(to.junk, from.junk, bytes);
}

inline void Poison(Bytes place, int64_t bytes) {
    std::memset(place.data, kPoison, bytes);
    std::memset(place.junk, 0xff, bytes);
}

inline bool HasJunk(Bytes place, int64_t bytes) {
    uint8_t any = 0;
    for (int64_t i = 0; i < bytes; ++i)
        any |= place.junk[i];
    return any != 0;
}

void Fill(Bytes place, int size, uint64_t value, int64_t n);

inline float LoadFloating(Type type, const uint8_t *array, int64_t index = 0) {
    return type == Type::Half ? HalfToFloat(Load<uint16_t>(array, index))
                              : Load<float>(array, index);
}

// The unsigned integer as wide as T.
template <typename T>
using Word =
    std::conditional_t<sizeof(T) == 1, uint8_t,
                       std::conditional_t<sizeof(T) == 2, uint16_t,
                                          std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

// The type in which the host computes with T.
template <typename T> using Computed = std::conditional_t<std::is_same_v<T, half>, float, T>;

} // namespace model::machine

#endif
