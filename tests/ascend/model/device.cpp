// The device, and the turns that its cores take.
#include "npu_global_memory.h"

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace model {

struct DeviceState {
    NanRule nan_rule;
    int cores;
    Chip chip;
    uint64_t tiling_key = 0;
    machine::GlobalMemory global;
};

namespace machine {

namespace {

thread_local Core *running = nullptr;

// Unwinds the cores that wait in SyncAll after another has failed.
struct Abandoned : std::exception {};

// Mapping fresh pages for every core would take longer than most kernels do.
class BufferPool {
  public:
    std::unique_ptr<UnifiedBuffer> Take() {
        const std::lock_guard lock(mutex_);
        if (spare_.empty())
            return std::make_unique<UnifiedBuffer>();
        std::unique_ptr<UnifiedBuffer> buffer = std::move(spare_.back());
        spare_.pop_back();
        return buffer;
    }
    void Give(std::unique_ptr<UnifiedBuffer> buffer) {
        const std::lock_guard lock(mutex_);
        spare_.push_back(std::move(buffer));
    }

  private:
    std::mutex mutex_;
    std::vector<std::unique_ptr<UnifiedBuffer>> spare_;
};

BufferPool pool;

// One launch. Cores run in order under one lock. A core that waits in SyncAll keeps its thread and
// starts another for the next core, so a kernel without barriers needs no threads.
class Schedule {
  public:
    Schedule(DeviceState &device, int blocks, const std::function<void()> &kernel)
        : device_(device), kernel_(kernel), blocks_(blocks), wake_(blocks) {}

    Counts Run() {
        RunUnstartedCores();
        // Core 0 is done, so no core can be about to start.
        for (std::thread &thread : threads_)
            thread.join();
        if (failure_)
            std::rethrow_exception(failure_);
        return total_;
    }

  private:
    void RunUnstartedCores() {
        std::unique_lock lock(mutex_);
        try {
            while (started_ < blocks_ && !failure_)
                RunCore(started_++, lock);
        } catch (...) {
            if (!failure_)
                failure_ = std::current_exception();
            for (std::condition_variable &wake : wake_)
                wake.notify_one();
        }
        running = nullptr;
    }

    void RunCore(int index, std::unique_lock<std::mutex> &lock) {
        Core core;
        core.index = index;
        core.blocks = blocks_;
        core.chip = device_.chip;
        core.nan_rule = device_.nan_rule;
        core.tiling_key = device_.tiling_key;
        core.global = &device_.global;
        core.meet = [&] { Meet(core, lock); };
        core.buffer = pool.Take();
        running = &core;
        kernel_();
        CheckNoFlagLeft(Enter("end of kernel"));
        ++ended_;
        CheckEqualBarriers();
        AddCounts(core.counts);
        pool.Give(std::move(core.buffer));
        PassTurn(index);
    }

    void Meet(const Core &core, std::unique_lock<std::mutex> &lock) {
        if (core.task_type != KERNEL_TYPE_MIX_AIV_1_0)
            Refuse("hangs without the task type KERNEL_TYPE_MIX_AIV_1_0");
        if (blocks_ > device_.cores)
            Refuse("hangs with more blocks than cores");
        ++waiting_;
        CheckEqualBarriers();
        if (waiting_ == blocks_) {
            waiting_ = 0;
            device_.global.PassBarrier();
        }
        if (started_ < blocks_)
            threads_.emplace_back([this] { RunUnstartedCores(); });
        PassTurn(core.index);
        wake_[core.index].wait(lock, [&] { return turn_ == core.index || failure_; });
        if (failure_)
            throw Abandoned();
    }

    void PassTurn(int from) {
        turn_ = (from + 1) % blocks_;
        wake_[turn_].notify_one();
    }

    void CheckEqualBarriers() const {
        if (waiting_ > 0 && ended_ > 0)
            Refuse("unequal SyncAll counts: one core has ended while another waits");
    }

    void AddCounts(const Counts &counts) {
        total_.vector_cycles += counts.vector_cycles;
        total_.copies += counts.copies;
        total_.copies_in += counts.copies_in;
        total_.overlapped_copies_in += counts.overlapped_copies_in;
        total_.bytes_read += counts.bytes_read;
        total_.bytes_written += counts.bytes_written;
        total_.scalar_waits += counts.scalar_waits;
        total_.busiest_core_cycles = std::max(total_.busiest_core_cycles, counts.vector_cycles);
    }

    DeviceState &device_;
    const std::function<void()> &kernel_;
    int blocks_, started_ = 0, waiting_ = 0, ended_ = 0, turn_ = 0;
    std::mutex mutex_;
    std::vector<std::condition_variable> wake_;
    std::vector<std::thread> threads_;
    std::exception_ptr failure_;
    Counts total_;
};

} // namespace

Core &Enter(const char *call) {
    if (!running)
        throw Refusal(std::string(call) + " is called outside Launch");
    running->call = call;
    return *running;
}

void Refuse(const std::string &rule) {
    if (!running)
        throw Refusal(rule);
    throw Refusal("core " + std::to_string(running->index) + ", " + running->call + ": " + rule);
}

void RefuseRange(const char *what, int64_t value, int64_t low, int64_t high) {
    Refuse(std::string(what) + " out of range: " + std::to_string(value) + " is not in " +
           std::to_string(low) + " to " + std::to_string(high));
}

int64_t BlockIndex() {
    return Enter("GetBlockIdx").index;
}
int64_t BlockCount() {
    return Enter("GetBlockNum").blocks;
}
uint64_t TilingKey() {
    return Enter("TILING_KEY_IS").tiling_key;
}
void SetTaskType(KernelMetaType type) {
    Enter("KERNEL_TASK_TYPE_DEFAULT").task_type = type;
}
uint8_t *UserWorkspace(const uint8_t *workspace) {
    return Enter("GetUserWorkspace").global->UserPart(workspace);
}

void SyncAll() {
    Core &core = Enter("SyncAll");
    DrainPipes(core);
    core.meet();
}

} // namespace machine

using Kind = machine::GlobalMemory::Kind;

Chip ChosenChip() {
    const char *given = std::getenv("MIDSPAN_MODEL_CHIP");
    const std::string name = given ? given : "A2";
    if (name != "A2" && name != "950")
        throw std::invalid_argument("MIDSPAN_MODEL_CHIP must be A2 or 950");
    return name == "A2" ? Chip::A2 : Chip::Ascend950;
}

Device::Device(NanRule nan_rule, int cores, Chip chip)
    : state_(new DeviceState{nan_rule, cores, chip, 0, {}}) {}

Device::~Device() = default;

uint8_t *Device::Input(const void *data, size_t bytes) {
    return state_->global.Allocate(Kind::Input, data, bytes);
}

uint8_t *Device::Output(size_t bytes) {
    return state_->global.Allocate(Kind::Output, nullptr, bytes);
}

uint8_t *Device::Workspace(size_t user_bytes) {
    return state_->global.Allocate(Kind::Workspace, nullptr, user_bytes);
}

void Device::SetTilingKey(uint64_t key) {
    state_->tiling_key = key;
}

Counts Device::Launch(int blocks, const std::function<void()> &kernel) {
    machine::CheckRange("number of blocks", blocks, 1, UINT16_MAX);
    state_->global.PassBarrier();
    const Counts counts = machine::Schedule(*state_, blocks, kernel).Run();
    state_->global.CheckAfterLaunch();
    return counts;
}

} // namespace model
