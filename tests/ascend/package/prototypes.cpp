// The package's prototypes equal the stock ones: C functions cannot be overloaded, so this file
// compiles only if both declarations of each agree.
#include "aclnnop/aclnn_median.h"
#include "aclnnop/aclnn_pdist.h"
#include "aclnnop/aclnn_pdist_forward.h"

#include "median/op_api/aclnn_median.h"
#include "pdist/op_api/aclnn_pdist.h"
