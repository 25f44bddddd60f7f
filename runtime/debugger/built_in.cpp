// The debugger that gdb needs: it only keeps files, under names that last from run to run.
#include "runtime/debugger/debugger.h"
#include "runtime/model/recipe.h"
#include "runtime/support/files.h"

namespace clkiln {
namespace {

class BuiltIn : public Debugger {
 public:
  explicit BuiltIn(std::string folder) : folder_(std::move(folder)) {}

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
    if (folder_.empty()) fail("there is no cache folder to keep sources in");
    std::string path = folder_ + "/" + name;
    // gdb warns of a source that is newer than its code.
    if (read_file_if_present(path) != content) replace_file(path, content);
    return path;
  }

  const std::string folder_;
};

}  // namespace

std::unique_ptr<Debugger> built_in_debugger(const std::string& folder) { return std::make_unique<BuiltIn>(folder); }

}  // namespace clkiln
