# Tests of the model itself: bad kernels that it must refuse, and good ones that it must run.
midspan_add_ascend_test(ascend_model_operand_refusals operand_refusals.cpp)
midspan_add_ascend_test(ascend_model_order_refusals order_refusals.cpp)
midspan_add_ascend_test(ascend_model_values values.cpp)
midspan_add_ascend_test(ascend_model_counts counts.cpp)
midspan_add_ascend_test(ascend_model_950 ascend950.cpp)
target_compile_definitions(ascend_model_950 PRIVATE __NPU_ARCH__=3510)

# The file compiles as it stands, so an error in a test below comes from that test's statement.
add_library(ascend_model_statement OBJECT statement.cpp)
target_link_libraries(ascend_model_statement PRIVATE ascend_model)

function(refuse_to_compile name statement diagnostic)
  add_test(NAME ascend_model_rejects_${name}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -I${CMAKE_CURRENT_SOURCE_DIR}/../model
            "-DSTATEMENT=${statement}" ${CMAKE_CURRENT_SOURCE_DIR}/statement.cpp)
  set_tests_properties(ascend_model_rejects_${name} PROPERTIES
    LABELS ascend ENVIRONMENT LC_ALL=C PASS_REGULAR_EXPRESSION "error: [^\n]*(${diagnostic})")
endfunction()

set(arithmetic "half, float, int16 and int32 only")
set(floating "for half and float only")
set(movable "16- and 32-bit types only")
refuse_to_compile(unknown_call "ReduceSum(f32, f32, f32, 64)"
  "'ReduceSum' was not declared|undeclared identifier 'ReduceSum'")
refuse_to_compile(config_on_a2 "LnConfig{}"
  "'LnConfig' was not declared|undeclared identifier 'LnConfig'")
refuse_to_compile(add_bfloat16 "Add(bf16, bf16, bf16, 64)" "${arithmetic}")
refuse_to_compile(max_int64 "Max(i64, i64, i64, 32, 1, {})" "${arithmetic}")
refuse_to_compile(adds_uint8 "Adds(u8, u8, uint8_t{1}, 64)" "${arithmetic}")
refuse_to_compile(abs_int32 "Abs(i32, i32, 64)" "${floating}")
refuse_to_compile(div_int32 "Div(i32, i32, i32, 64)" "${floating}")
refuse_to_compile(and_int32 "And(i32, i32, i32, 64)" "16-bit integers only")
refuse_to_compile(shift_float "ShiftRight(f32, f32, 1.0F, 64)" "16- and 32-bit integers only")
refuse_to_compile(scalar_type "Muls(f32, f32, 2, 64)" "exactly the tensor's type")
refuse_to_compile(compare_int16 "Compare(u8, i16, i16, CMPMODE::EQ, 128)"
  "compares half, float and int32 only")
refuse_to_compile(select_int32 "Select(i32, u8, i32, 0, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64)"
  "${floating}")
refuse_to_compile(duplicate_int64 "Duplicate(i64, int64_t{0}, 64)" "${movable}")
refuse_to_compile(gather_uint8 "Gather(u8, u8, u32, 0, 64)" "${movable}")
refuse_to_compile(narrow_mask "GatherMask(f32, f32, u8, true, 64, {}, words[0])"
  "as wide as the data")
refuse_to_compile(cast_pair "Cast(f32, u8, RoundMode::CAST_NONE, 64)" "no cast between")
refuse_to_compile(transpose_bfloat16 "TransDataTo5HD<bfloat16_t>(words, words, {})"
  "does not transpose bfloat16")
refuse_to_compile(reduce_int32 "WholeReduceSum(i32, i32, 64, 1, 1, 1, 8)" "${floating}")
refuse_to_compile(sort_int32 "Sort32(i32, i32, u32, 1)" "${floating}")
refuse_to_compile(wide_stride "Sub(f32, f32, f32, 64, 1, {1, 1, 1, 256, 8, 8})" "narrow")
refuse_to_compile(half_arithmetic "half(1) + half(2)" "operator[+]|invalid operands")
refuse_to_compile(scalar_global_write "GlobalTensor<float>().SetValue(0, 1.0F)"
  "scalar writes to global memory")
