// Running graphs. Options are accepted and ignored.
#ifndef MIDSPAN_GE_GE_API_H
#define MIDSPAN_GE_GE_API_H

#include "ge_api_types.h"
#include "graph/graph.h"

namespace ge {

// Graphs can be added and run between these two. Repeating either does no harm.
MIDSPAN_GE_API Status GEInitialize(const std::map<AscendString, AscendString> &options);
MIDSPAN_GE_API Status GEFinalize();

// Each returns this thread's latest text, or an empty one, and clears it.
MIDSPAN_GE_API AscendString GEGetErrorMsgV2();
MIDSPAN_GE_API AscendString GEGetWarningMsgV2();

// Threads may share a session. Runs of one graph that overlap each take memory of their own.
class MIDSPAN_GE_API Session {
  public:
    explicit Session(const std::map<AscendString, AscendString> &options);
    Session(const Session &) = delete;
    Session &operator=(const Session &) = delete;
    ~Session();

    // Checks the wiring and takes a copy: later changes to the graph or its nodes do not reach it.
    Status AddGraph(uint32_t id, const Graph &graph);
    Status AddGraph(uint32_t id, const Graph &graph,
                    const std::map<AscendString, AscendString> &options);
    Status RemoveGraph(uint32_t id);
    // Replaces `outputs` with tensors that no later run changes. A failure leaves it as it was.
    Status RunGraph(uint32_t id, const std::vector<Tensor> &inputs, std::vector<Tensor> &outputs);

  private:
    std::unique_ptr<detail::SessionState> state_;
};

} // namespace ge

#endif
