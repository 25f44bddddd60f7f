#include "runtime/drivers/pocl/launch_code.h"

#include <algorithm>

#include "runtime/drivers/pocl/binary.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

/// Adds to `binary` the paths of the code under `driver_cache` that it lacks, and with `read`, the code. Returns
/// whether there is any.
bool find_launch_code(PoclBinary& binary, const std::string& driver_cache, bool read) {
  const std::string root = driver_cache + "/" + binary.folder;
  bool found = false;
  for (PoclBinary::Kernel& kernel : binary.kernels) {
    // The code is /KERNEL/SHAPE/KERNEL.so. Where PoCL 7.2 loads code without a linker, it is KERNEL.so.o. A long name
    // is cut short, and then only code that the kernel has already shows how.
    const auto model = std::ranges::find_if(kernel.paths, [](std::string_view path) {
      return matches_any({"*.so", "*.so.o"}, path);
    });
    const std::string example =
        model != kernel.paths.end() ? std::string(*model) : fmt::format("/{0}/shape/{0}.so", kernel.name);
    if (contains(example, "..")) continue;
    const std::string shapes = folder_of(folder_of(example));
    const std::string file = name_of(example.substr(0, example.rfind(".so") + 3));
    for (const std::string& shape : list_folder(root + shapes)) {
      std::string path = fmt::format("{}/{}/{}", shapes, shape, file);
      if (std::ranges::count(kernel.paths, path) + std::ranges::count(kernel.paths, path + ".o") > 0) continue;
      if (!exists(root + path)) path += ".o";
      if (!exists(root + path)) continue;
      kernel.added.push_back({path, read ? read_file(root + path) : ""});
      found = true;
    }
  }
  return found;
}

}  // namespace

bool has_launch_code(std::string_view binary, const std::string& own_cache) {
  PoclBinary parsed(binary);
  return find_launch_code(parsed, own_cache, false);
}

LaunchCode add_launch_code(std::string_view launched, std::string_view newest, const std::string& own_cache) {
  PoclBinary binary(PoclBinary(newest).folder == PoclBinary(launched).folder ? newest : launched);
  if (!find_launch_code(binary, own_cache, true)) return {};
  // PoCL makes the folder for a shape when it is about halfway through compiling for that.
  Duration second_halves{};
  for (const PoclBinary::Kernel& kernel : binary.kernels) {
    for (const PoclBinary::CodeFile& file : kernel.added)
      second_halves += time_to_fill(folder_of(own_cache + "/" + binary.folder + file.path));
  }
  return {binary.write(), 2 * second_halves};
}

bool lend_launch_code(std::string_view earlier, std::string_view binary, const std::string& own_cache) {
  const std::string root = own_cache + "/" + PoclBinary(binary).folder;
  if (!exists(root) || !Disk::holding(root).has_room_for(2 * earlier.size())) return false;
  bool has_lent = false;
  for (const auto& [path, content] : PoclBinary(earlier).files) {
    const std::string place = root + std::string(path);
    if (!matches_any({"/*.so", "/*.so.o"}, path) || contains(path, "..") || exists(place)) continue;
    make_folders(folder_of(place));
    replace_file(place, content, own_cache);  // PoCL packs whatever it finds in the program's folder
    has_lent = true;
  }
  return has_lent;
}

}  // namespace clkiln
