// What is refused, and with which words.
#include "support.h"

#include "median_proto.h"
#include "pdist_proto.h"

#include <cmath>

namespace ge {
// clang-format off
REG_OP(Sort).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL()).OP_END_FACTORY_REG(Sort)
// clang-format on
} // namespace ge

using namespace ge;

namespace {

void refused(const Graph &graph, const Tensors &inputs, const char *words) {
    Tensors outputs = {tensor({}, {42})};
    fails(try_run(graph, inputs, outputs), words);
    assert_true(outputs.size() == 1 && holds(outputs[0], {}, {42}));
}

// The leak checker shows that the cycles are freed.
void cycles(void ** /*state*/) {
    const op::Data x;
    op::Median a("a"), b("b"), self("self");
    a.set_input_input(b);
    b.set_input_input(a);
    self.set_input_input(self);
    refused(graph_of({x}, {op::Median("after").set_input_input(a)}), {points()},
            "node 'a' (Median) is on a cycle");
    refused(graph_of({x}, {self}), {points()}, "node 'self' (Median) is on a cycle");
    a.set_input_input(x);
    assert_true(holds(run(graph_of({x}, {b}), {points()})[0], {}, {3}));
}

void wrong_wiring(void ** /*state*/) {
    op::Data x("x"), other("other");
    const auto middle = op::Median("m").set_input_input(x);
    const auto of = [&](const Operator &output) { return graph_of({x}, {output}); };
    refused(of(op::Sort("s").set_input_x(x)), {}, "node 's' (Sort) is an unknown operator");
    refused(of(Operator()), {}, "unknown operator");
    refused(of(op::Pdist("d")), {}, "node 'd' (Pdist): input 'x' is not connected");
    refused(of(op::Pdist("d").set_input_x(x, 1)), {},
            "node 'd' (Pdist): node 'x' (Data) has no output 1");
    refused(of(op::Pdist("d").set_input_x(x, "z")), {}, "node 'x' (Data) has no output 'z'");
    refused(of(other), {}, "node 'other' (Data) is missing from SetInputs");
    refused(graph_of({x}, {}), {}, "graph 'test' has no outputs");
    refused(graph_of({middle}, {middle}), {}, "node 'm' (Median) is in SetInputs");
    refused(graph_of({x, x}, {middle}), {}, "node 'x' (Data) is in SetInputs twice");
    const std::vector<std::pair<Operator, std::vector<size_t>>> second = {{middle, {1}}};
    refused(of(x).SetOutputs(second), {}, "node 'm' (Median) has no output 1");
    refused(graph_of({x, other.set_attr_index(2)}, {middle}), {}, "node 'other' (Data): index 2");
    refused(graph_of({x.set_attr_index(1), other.set_attr_index(1)}, {middle}), {},
            "node 'other' (Data): index 1");
    refused(graph_of({x.set_input_x(middle)}, {middle}), {}, "node 'x' (Data) is fed by RunGraph");
}

void unused_nodes_are_checked_and_reported(void ** /*state*/) {
    const op::Data x;
    Graph graph = graph_of({x}, {x});
    succeeds(graph.AddOp(op::Pdist("idle").set_input_x(x)));
    assert_true(holds(run(graph, {tensor({}, {1})})[0], {}, {1}));
    assert_true(GEGetWarningMsgV2() == "node 'idle' (Pdist) leads to no output and is not run");
    assert_true(GEGetWarningMsgV2() == "");
    succeeds(graph.AddOp(op::Median("loose")));
    refused(graph, {points()}, "node 'loose'");
}

void wrong_tensors_and_attributes(void ** /*state*/) {
    op::Data x("x");
    auto distances = op::Pdist("d").set_input_x(x);
    const Graph graph = graph_of({x}, {distances});
    refused(graph, {}, "node 'x' (Data) has no tensor");
    refused(graph, {points(), points()}, "has 1 input(s), but got 2");
    refused(graph, {tensor({2, 1}, {1, 2}, DT_INT32)},
            "node 'd' (Pdist): its input is DT_INT32, but it takes DT_FLOAT, DT_FLOAT16");
    refused(graph, {tensor({2, 1}, {1, 2}, DT_BOOL)}, "node 'x' (Data): type 12");
    refused(graph, {tensor({2}, {1, 2})}, "node 'd' (Pdist): its input has rank 1");
    refused(graph, {Tensor()}, "node 'd'");
    refused(graph, {tensor({2, 2}, {1})},
            "node 'x' (Data): its tensor has 4 bytes, but its shape needs 16");
    refused(graph, {tensor({-1, 2}, {1})}, "node 'x' (Data): a shape has a negative length");
    refused(graph, {tensor({INT64_MAX, 2}, {1})}, "too large");
    refused(graph, {tensor({INT64_MAX, 0}, {})}, "node 'd' (Pdist): its input has too many rows");
    for (float p : {-1.0F, NAN})
        refused(graph_of({x}, {distances.set_attr_p(p)}), {points()}, "node 'd' (Pdist): ");
    for (int64_t dim : {-3, 2})
        refused(graph_of({x}, {op::MedianDim("m").set_input_input(x).set_attr_dim(dim)}),
                {points()}, "node 'm' (MedianDim): dim is");
    succeeds(x.update_input_desc_x(TensorDesc(Shape(), FORMAT_ND, DT_FLOAT16)));
    refused(graph, {points()}, "node 'x' (Data): its input is DT_FLOAT, but it takes DT_FLOAT16");
    // Neither spelling of DT_UNDEFINED binds the input to a type.
    distances.set_attr_p(2);
    for (const int undefined : {28, -1}) {
        succeeds(x.update_input_desc_x(TensorDesc(Shape(), FORMAT_ND, DataType(undefined))));
        assert_true(holds(run(graph, {points()})[0], {3}, {5, 15, 10}));
    }
}

void wrong_use_of_a_session(void ** /*state*/) {
    const op::Data x;
    const Graph graph = graph_of({x}, {op::Pdist("d").set_input_x(x)});
    Session session{Options()};
    Tensors y;
    fails(session.RunGraph(3, {points()}, y), "no graph 3");
    succeeds(session.AddGraph(3, graph));
    fails(session.AddGraph(3, graph), "already has a graph 3");
    succeeds(session.RunGraph(3, {points()}, y));
    fails(session.RunGraph(3, {tensor<int32_t>({3, 2}, {1, 2, 3, 4, 5, 6}, DT_INT32)}, y),
          "node 'd'");
    y.clear();
    succeeds(session.RunGraph(3, {points()}, y));
    assert_true(holds(y[0], {3}, {5, 15, 10}));
    succeeds(session.RemoveGraph(3));
    fails(session.RemoveGraph(3), "no graph 3");
}

void running_out_of_memory_does_not_throw(void ** /*state*/) {
    const uint8_t byte = 0;
    assert_int_equal(Tensor(TensorDesc(), &byte, SIZE_MAX).GetSize(), 0);
    assert_true(GEGetErrorMsgV2() == "Tensor: out of memory");
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(cycles),
        cmocka_unit_test(wrong_wiring),
        cmocka_unit_test(unused_nodes_are_checked_and_reported),
        cmocka_unit_test(wrong_tensors_and_attributes),
        cmocka_unit_test(wrong_use_of_a_session),
        cmocka_unit_test(running_out_of_memory_does_not_throw),
    };
    return cmocka_run_group_tests(tests, initialize, nullptr);
}
