// The processors that the operators are built for.
#ifndef MIDSPAN_OPS_CHIPS_H
#define MIDSPAN_OPS_CHIPS_H

#include "register/op_def_registry.h"

namespace midspan {

inline void add_chips(ops::OpDef &definition) {
    definition.AICore().AddConfig("ascend910b");
    definition.AICore().AddConfig("ascend910_93");
// make-project defines this for that chip alone, as toolkits before CANN 9 do not know the name.
#ifdef MIDSPAN_ASCEND950
    definition.AICore().AddConfig("ascend950");
#endif
}

} // namespace midspan

#endif
