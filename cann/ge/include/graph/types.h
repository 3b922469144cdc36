// Element types, formats and strings.
#ifndef MIDSPAN_GE_GRAPH_TYPES_H
#define MIDSPAN_GE_GRAPH_TYPES_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#define MIDSPAN_GE_API __attribute__((visibility("default")))

namespace ge {

// Nothing in this namespace is for programs to name.
namespace detail {
struct Access;
struct Description;
struct Node;
struct Outline;
struct SessionState;
struct Storage;
} // namespace detail

// The type is fixed so that it holds -1, the DT_UNDEFINED of programs built with midspan 0.1.
enum DataType : int {
    DT_FLOAT = 0,
    DT_FLOAT16 = 1,
    DT_INT8 = 2,
    DT_INT32 = 3,
    DT_UINT8 = 4,
    DT_INT16 = 6,
    DT_UINT16 = 7,
    DT_UINT32 = 8,
    DT_INT64 = 9,
    DT_UINT64 = 10,
    DT_DOUBLE = 11,
    DT_BOOL = 12,
    DT_STRING = 13,
    DT_COMPLEX64 = 16,
    DT_COMPLEX128 = 17,
    DT_BF16 = 27,
    DT_UNDEFINED = 28 // not -1, as ACL_DT_UNDEFINED is
};

// All of these are plain row-major layouts.
enum Format { FORMAT_NCHW = 0, FORMAT_NHWC = 1, FORMAT_ND = 2 };

// Both are the host's memory.
enum Placement { kPlacementHost = 0, kPlacementDevice = 1 };

class MIDSPAN_GE_API AscendString {
  public:
    AscendString() = default;
    AscendString(const char *text);
    const char *GetString() const; // never null
    bool operator<(const AscendString &other) const;
    bool operator==(const AscendString &other) const;

  private:
    std::shared_ptr<const std::string> text_;
};

} // namespace ge

#endif
