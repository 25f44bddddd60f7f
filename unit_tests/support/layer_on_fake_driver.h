// A fixture that calls the layer's entry points as a loader would, with a fake driver below.
#pragma once

#include <CL/cl_layer.h>

#include "layer/layer.h"
#include "runtime/drivers/asking.h"
#include "unit_tests/support/fake_driver.h"
#include "unit_tests/support/in_folder.h"

extern "C" cl_int clInitLayerWithProperties(cl_uint, const cl_icd_dispatch*, cl_uint*, const cl_icd_dispatch**,
                                            const cl_ulong*);
extern "C" cl_int clDeinitLayer();

namespace clkiln {

/// Each test attaches the layer anew, as a loader that is loaded again would.
class LayerOnFakeDriver : public InFolder {
 protected:
  LayerOnFakeDriver() {
    set_variable("CLKILN_CACHE_DIR", path("cache"));
    set_variable("CLKILN_UNKNOWN_DRIVERS", "on");
    cl_uint entries = 0;
    EXPECT_EQ(clInitLayerWithProperties(149, &driver_.table, &entries, &cl_, nullptr), CL_SUCCESS);
  }
  ~LayerOnFakeDriver() override { clDeinitLayer(); }

  cl_program create() {
    const char* source = "kernel void k() {}";
    return cl_->clCreateProgramWithSource(driver_.context, 1, &source, nullptr, nullptr);
  }

  testing::NiceMock<FakeDriver> driver_;
  const Dispatch* cl_ = nullptr;
};

}  // namespace clkiln
