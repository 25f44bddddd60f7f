// The entry point of libFuzzer. FUZZ_TARGET names the target.
#include "runtime/support/os/system.h"
#include "unit_tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  static const auto target = clkiln::fuzz_targets().at(clkiln::variable("FUZZ_TARGET"));
  try {
    target({bytes, size});
  } catch (const clkiln::Error&) {
    return 0;
  }
  return 0;
}
