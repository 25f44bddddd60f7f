#include "tools/lib/machine/device_choice.h"

#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

Candidate mock_device(const std::string& name, const std::string& platform, cl_device_type type,
                      std::string_view library) {
  return {{nullptr, std::make_shared<Driver>(Driver{find_driver_row(library)}), name}, nullptr, platform, type};
}

TEST(DeviceChoice, GoesByTypeNameAndWhatMarchNeeds) {
  std::vector devices{mock_device("pthread", "Portable", CL_DEVICE_TYPE_CPU, "libpocl.so"),
                      mock_device("Xeon", "Intel(R) OpenCL", CL_DEVICE_TYPE_CPU, "libintelocl.so"),
                      mock_device("Emulation", "Intel(R) FPGA Emulation Platform for OpenCL(TM)",
                                  CL_DEVICE_TYPE_ACCELERATOR, "libintelocl_emu.so")};
  EXPECT_EQ(choose_device(devices, "cpu", false).device.name, "pthread");
  EXPECT_EQ(choose_device(devices, "cpu", true).device.name, "Xeon");
  EXPECT_EQ(choose_device(devices, "xEON", false).device.name, "Xeon");
  EXPECT_EQ(choose_device(devices, "fpga_fast_emu", true).device.name, "Emulation");
  devices.resize(1);
  EXPECT_THAT(error_of([&] { choose_device(devices, "gpu", false); }), HasSubstr("there are: pthread (Portable)"));
  EXPECT_THAT(error_of([&] { choose_device(devices, "cpu", true); }), HasSubstr("would ignore it"));
}

}  // namespace
}  // namespace clkiln
