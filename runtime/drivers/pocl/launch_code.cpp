#include "runtime/drivers/pocl/launch_code.h"

#include <algorithm>
#include <map>
#include <set>

#include "runtime/drivers/binaries.h"
#include "runtime/drivers/pocl/binary.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/watched_files.h"

namespace clkiln {
namespace {

/// By the name of the program's folder, which is a hash of its source and options.
using Shelves = std::map<std::string, std::weak_ptr<PieceShelf>>;

Shelves& shelves() {
  static Shelves& all = *new Shelves;  // never destroyed: the driver's threads outlive exit handlers
  return all;
}

std::shared_ptr<PieceShelf> shelf_for(const std::string& folder) {
  const std::lock_guard lock(mutex_of_pieces());
  const auto found = shelves().find(name_of(folder));
  return found != shelves().end() ? found->second.lock() : nullptr;
}

void see_lookup(std::string_view path) {
  if (!matches_any({"*.so", "*.so.o"}, path)) return;
  const std::string folder = folder_of(folder_of(folder_of(path)));
  const Lookup lookup{std::string(path.substr(folder.size())), std::string(path), now()};
  const std::shared_ptr<PieceShelf> shelf = is_name_of_code(lookup.name) ? shelf_for(folder) : nullptr;
  if (!shelf) return;
  // PoCL would end the process over a damaged file, so that is replaced too.
  if (const auto bytes = whole_file(lookup.name, lookup.path) ? std::nullopt : shelf->find(lookup.name)) {
    make_folders(folder_of(path));
    replace_file(lookup.path, *bytes, folder_of(folder));  // PoCL packs whatever it finds in the program's folder
  }
  take_file(shelf, lookup);
}

/// PoCL cuts a long name short, and adds a dot and a hash. So several kernels may fit one file.
bool may_be_of(const PoclBinary::Kernel& kernel, std::string_view path) {
  if (path.starts_with('/')) path.remove_prefix(1);
  const std::string_view folder = path.substr(0, path.find('/'));
  const size_t dot = folder.find('.');
  return dot == std::string::npos ? kernel.name == folder : kernel.name.starts_with(folder.substr(0, dot));
}

}  // namespace

void exchange_code(const std::string& library, std::string_view binary, const std::shared_ptr<PieceShelf>& shelf) {
  const std::string folder = name_of(PoclBinary(binary).folder);
  watch_new_files(library);
  watch_lookups(library, see_lookup);
  const std::lock_guard lock(mutex_of_pieces());
  shelves()[folder] = shelf;
}

DriverFiles take_code_out(std::string& binary) {
  PoclBinary parsed(binary);
  DriverFiles files;
  for (PoclBinary::Kernel& kernel : parsed.kernels) {
    for (const PoclBinary::File& file : std::exchange(kernel.files, {})) {
      if (is_name_of_code(file.path) && is_whole_file(file.path, file.bytes))
        files.push_back({std::string(file.path), std::string(file.bytes)});
    }
  }
  binary = parsed.write();
  return files;
}

std::string with_code(std::string_view binary, const DriverFiles& files) {
  PoclBinary parsed(binary);
  std::set<std::string_view> held;
  for (const PoclBinary::File& file : parsed.files()) held.insert(file.path);
  for (const DriverFile& file : files) {
    if (!is_name_of_code(file.name) || !held.insert(file.name).second) continue;
    const auto kernel = std::ranges::find_if(parsed.kernels, [&](const PoclBinary::Kernel& one) {
      return may_be_of(one, file.name) && !one.has_code_for(shape_of_code(file.name));
    });
    if (kernel != parsed.kernels.end()) kernel->files.push_back({file.name, file.bytes});
  }
  return parsed.write();
}

DriverFiles code_in_own_cache(std::string_view binary, const std::string& own_cache) {
  const PoclBinary parsed(binary);
  const std::string root = own_cache + "/" + parsed.folder;
  DriverFiles files;
  for (const std::string& kernel : list_folder(root)) {
    const auto is_its_owner = [&](const PoclBinary::Kernel& one) { return may_be_of(one, kernel); };
    if (std::ranges::none_of(parsed.kernels, is_its_owner)) continue;
    for (const std::string& shape : list_folder(root + "/" + kernel)) {
      for (const std::string& file : list_folder(fmt::format("{}/{}/{}", root, kernel, shape))) {
        std::string name = fmt::format("/{}/{}/{}", kernel, shape, file);
        auto bytes = is_name_of_code(name) ? whole_file(name, root + name) : std::nullopt;
        if (bytes) files.push_back({std::move(name), std::move(*bytes)});
      }
    }
  }
  return files;
}

}  // namespace clkiln
