// IGC's two libraries, of any version, and the description of the hardware that they take.
#pragma once

#include <cif/common/cif_main.h>
#include <ocl_igc_interface/fcl_ocl_device_ctx.h>
#include <ocl_igc_interface/igc_ocl_device_ctx.h>

#include "runtime/model/target.h"

namespace clkiln {

/// The libraries stay loaded. A process uses one version of them.
struct IgcLibrary {
  /// Throws Error, naming the packages to install.
  static const IgcLibrary& open(uint32_t version);

  CIF::CIFMain* front;
  CIF::CIFMain* back;

  std::vector<HardwareFact> read_hardware(IGC::IgcOclDeviceCtx<1>& device) const;
  void write_hardware(const Target& target, IGC::FclOclDeviceCtxTagOCL& front_device,
                      IGC::IgcOclDeviceCtx<1>& back_device) const;
};

}  // namespace clkiln
