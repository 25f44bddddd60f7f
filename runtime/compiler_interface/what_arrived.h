// A layer below ours may change a step on its way to the driver, and hide that from our queries. These ask the driver
// itself what has arrived, through the table at the start of its handles.
#pragma once

#include "runtime/compiler_interface/build_request.h"

namespace clkiln {

/// Whether the request's programs hold the source, IL and embedded headers of its recipe.
bool driver_has_texts_as_given(const BuildRequest& request);
/// Whether `program` has been built from the recipe's source with just these `options`.
bool driver_has_built_as_given(const BuildRequest& request, cl_program program, const std::string& options);
/// Whether `twin` has got no option beyond those of the request and of its inputs.
bool driver_has_loaded_as_given(const BuildRequest& request, cl_program twin);

}  // namespace clkiln
