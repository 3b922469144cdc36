// The names and lifetimes that programs rely on. None of these headers may define op::Pdist.
#include "array_ops.h"
#include "ge_api.h"
#include "ge_api_types.h"
#include "ge_error_codes.h"
#include "ge_ir_build.h"
#include "graph.h"
#include "tensor.h"
#include "types.h"

#include "own_pdist.h"

#include <cstdio>
#include <fstream>
#include <iterator>
#include <type_traits>

#include "support.h"

using namespace ge;

static_assert(std::is_same<Status, uint32_t>::value, "");
static_assert(std::is_same<graphStatus, uint32_t>::value, "");
static_assert(std::is_base_of<Operator, op::Pdist>::value, "");
static_assert(std::is_same<decltype(op::Pdist().set_attr_p(1)), op::Pdist &>::value, "");

namespace {

void constants(void ** /*state*/) {
    const Dims types = {DT_UNDEFINED, DT_FLOAT,  DT_FLOAT16,   DT_INT8,       DT_INT32,  DT_UINT8,
                        DT_INT16,     DT_UINT16, DT_UINT32,    DT_INT64,      DT_UINT64, DT_DOUBLE,
                        DT_BOOL,      DT_STRING, DT_COMPLEX64, DT_COMPLEX128, DT_BF16};
    assert_true(types == Dims({28, 0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 16, 17, 27}));
    const Dims others = {SUCCESS,   GRAPH_SUCCESS,  FAILED,          GRAPH_FAILED,
                         FORMAT_ND, kPlacementHost, kPlacementDevice};
    assert_true(others == Dims({0, 0, 0xFFFFFFFF, 0xFFFFFFFF, 2, 0, 1}));
}

void strings_and_shapes(void ** /*state*/) {
    assert_string_equal(AscendString().GetString(), "");
    assert_true(AscendString(nullptr) == "");
    const Options options = {{"b", "2"}, {"a", "1"}};
    assert_string_equal(options.begin()->second.GetString(), "1");
    assert_true(options.at("b") == "2");
    const Shape shape({2, 3});
    assert_true(shape.GetDims() == Dims({2, 3}) && shape.GetShapeSize() == 6);
    assert_true(shape.GetDimNum() == 2 && shape.GetDim(1) == 3 && shape.GetDim(2) == 0);
    assert_int_equal(Shape(Dims()).GetShapeSize(), 0);
    assert_int_equal(Shape({2, -1}).GetShapeSize(), -1);
}

void descriptions_are_values_and_tensors_copy_bytes(void ** /*state*/) {
    const TensorDesc desc(Shape({1, 2}));
    TensorDesc changed = desc;
    changed.SetPlacement(kPlacementDevice);
    changed.SetFormat(FORMAT_NCHW);
    changed.SetRealDimCnt(3);
    changed.SetDataType(DT_UINT8);
    changed.SetShape(Shape({1, 1, 2}));
    assert_true(desc.GetFormat() == FORMAT_ND && desc.GetDataType() == DT_FLOAT &&
                desc.GetPlacement() == kPlacementHost);
    assert_true(changed.GetFormat() == FORMAT_NCHW && changed.GetPlacement() == kPlacementDevice &&
                changed.GetRealDimCnt() == 3);
    uint8_t bytes[2] = {1, 2};
    const Tensor made(changed, bytes, 2);
    bytes[0] = 9;
    const op::Data x;
    assert_true(holds<uint8_t>(run(graph_of({x}, {x}), {made})[0], {1, 1, 2}, {1, 2}, DT_UINT8));
    assert_true(Tensor().GetData() == nullptr && Tensor().GetSize() == 0);
    assert_int_equal(Tensor(desc, nullptr, 8).GetSize(), 0);
}

// Every handle is sliced, and gone on return.
Graph two_distances() {
    auto x = op::Data("x").set_attr_index(0);
    op::Pdist city("city");
    op::Pdist copy = city;
    Graph graph("two");
    succeeds(graph.AddOp(x));
    graph.SetInputs({x}).SetOutputs({city, euclidean_from_second_unit(x)});
    copy.set_input_rows(x);
    succeeds(copy.update_input_desc_rows(TensorDesc(Shape({3, 2}))));
    succeeds(copy.update_output_desc_pairs(TensorDesc(Shape({9, 9}))));
    return graph;
}

void a_program_registers_pdist_itself(void ** /*state*/) {
    Tensors y = run(two_distances(), {points()});
    assert_true(holds(y[0], {3}, {7, 21, 14}) && holds(y[1], {3}, {5, 15, 10}));
    y = run(two_distances(), {tensor<double>({2, 2}, {0, 0, 3, 4}, DT_DOUBLE)});
    assert_true(holds<double>(y[1], {1}, {5}, DT_DOUBLE));
}

void finalize_before_or_after_a_session_ends(void ** /*state*/) {
    Tensors y;
    {
        Session session{Options()};
        succeeds(session.AddGraph(0, two_distances()));
        succeeds(session.RunGraph(0, {points()}, y));
        succeeds(GEFinalize());
        fails(session.RunGraph(0, {points()}, y), "GEInitialize");
        fails(session.AddGraph(1, two_distances()), "GEInitialize");
    }
    assert_true(holds(y[1], {3}, {5, 15, 10}));
    succeeds(GEInitialize({{"ge.exec.deviceId", "0"}}));
    y = run(two_distances(), {points()});
    succeeds(GEFinalize());
    assert_true(holds(y[1], {3}, {5, 15, 10}));
    succeeds(GEInitialize(Options()));
}

void dumps(void ** /*state*/) {
    succeeds(aclgrphDumpGraph(two_distances(), "dump and more", 4));
    std::ifstream file("dump.txt");
    const std::string text{std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
    assert_int_equal(std::remove("dump.txt"), 0);
    assert_string_equal(text.c_str(), "graph two\ninput x\noutput city\noutput euclidean\n"
                                      "node x: Data index=0\n"
                                      "node city: Pdist rows=x.y p=1\n"
                                      "node euclidean: Pdist rows=x.y p=2\n");
    fails(aclgrphDumpGraph(two_distances(), "absent/dump", 11), "cannot write 'absent/dump.txt'");
    fails(aclgrphDumpGraph(two_distances(), nullptr, 4), "null");
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(constants),
        cmocka_unit_test(strings_and_shapes),
        cmocka_unit_test(descriptions_are_values_and_tensors_copy_bytes),
        cmocka_unit_test(a_program_registers_pdist_itself),
        cmocka_unit_test(finalize_before_or_after_a_session_ends),
        cmocka_unit_test(dumps),
    };
    return cmocka_run_group_tests(tests, initialize, nullptr);
}
