// The debugger that gdb needs: it only keeps files, under names that last from run to run.
#include "instruments/debugger/debugger.h"
#include "runtime/model/recipe.h"
#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

class BuiltIn : public Debugger {
 public:
  explicit BuiltIn(CacheFolder cache) : cache_(std::move(cache)) {}

  bool wants_unoptimized_code() override { return true; }

  std::string notify_source(cl_device_id /*device*/, const std::string& text) override {
    return keep(stable_name(text) + ".cl", text);
  }

  void notify_kernel(cl_device_id /*device*/, cl_program /*program*/, const std::string& stem,
                     const KernelDebugData& kernel) override {
    if (!kernel.data.dwarf_elf.empty())
      keep(fmt::format("{}.{}.elf", stem, safe_file_name(kernel.name)), kernel.data.dwarf_elf);
  }

 private:
  std::string keep(const std::string& name, const std::string& content) const {
    if (cache_.root().empty()) fail("there is no cache folder to keep sources in");
    std::string path = cache_.path(Part::sources, name);
    // gdb warns of a source that is newer than its code.
    if (read_file_if_present(path) != content) cache_.write(Part::sources, name, content);
    return path;
  }

  const CacheFolder cache_;
};

}  // namespace

std::unique_ptr<Debugger> built_in_debugger(const CacheFolder& cache) { return std::make_unique<BuiltIn>(cache); }

}  // namespace clkiln
