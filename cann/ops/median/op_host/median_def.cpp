// The inputs, outputs and attributes of Median and MedianDim, and their processors.
#include "../../common/chips.h"

namespace ops {

class MedianBase : public OpDef {
  protected:
    MedianBase(const char *name, bool with_indices) : OpDef(name) {
        const std::vector<ge::DataType> types = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16,
                                                 ge::DT_INT8,  ge::DT_UINT8,   ge::DT_INT16,
                                                 ge::DT_INT32, ge::DT_INT64};
        const std::vector<ge::Format> formats(types.size(), ge::FORMAT_ND);
        const auto describe = [&formats](OpParamDef &tensor,
                                         const std::vector<ge::DataType> &allowed) -> OpParamDef & {
            return tensor.ParamType(REQUIRED).DataType(allowed).Format(formats).UnknownShapeFormat(
                formats);
        };
        describe(Input("input"), types).AutoContiguous();
        describe(Output("values"), types);
        if (with_indices)
            describe(Output("indices"), std::vector<ge::DataType>(types.size(), ge::DT_INT64));
        midspan::add_chips(*this);
    }
};

class Median : public MedianBase {
  public:
    explicit Median(const char *name) : MedianBase(name, false) {}
};

class MedianDim : public MedianBase {
  public:
    explicit MedianDim(const char *name) : MedianBase(name, true) {
        Attr("dim").AttrType(OPTIONAL).Int(-1);
        Attr("keepdim").AttrType(OPTIONAL).Bool(false);
    }
};

OP_ADD(Median);
OP_ADD(MedianDim);

} // namespace ops
