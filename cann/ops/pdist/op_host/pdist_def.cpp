// Pdist's inputs, outputs and attribute, and the processors that it is built for.
#include "../../common/chips.h"

namespace ops {

class Pdist : public OpDef {
  public:
    explicit Pdist(const char *name) : OpDef(name) {
        const std::vector<ge::DataType> types = {ge::DT_FLOAT, ge::DT_FLOAT16};
        const std::vector<ge::Format> formats(types.size(), ge::FORMAT_ND);
        Input("x")
            .ParamType(REQUIRED)
            .DataType(types)
            .Format(formats)
            .UnknownShapeFormat(formats)
            .AutoContiguous();
        Output("y").ParamType(REQUIRED).DataType(types).Format(formats).UnknownShapeFormat(formats);
        Attr("p").AttrType(OPTIONAL).Float(2);
        midspan::add_chips(*this);
    }
};

OP_ADD(Pdist);

} // namespace ops
