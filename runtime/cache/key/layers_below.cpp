#include "runtime/cache/key/layers_below.h"

#include <algorithm>
#include <set>

#include "runtime/model/c_text.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

constexpr size_t shortest_variable_name = 3;
constexpr uint64_t largest_settings_file = 1 << 20;

std::string path_holding(const void* address) { return library_holding(address).value_or(Library()).path; }

template <typename... Functions>
bool are_all_in(const std::string& library, Functions... functions) {
  return ((functions == nullptr || path_holding(reinterpret_cast<const void*>(functions)) == library) && ...);
}

/// In the order in which they were loaded.
Strings other_layers(const std::string& own) {
  Strings layers;
  for (const std::string& library : loaded_libraries()) {
    const void* entry = exported_by(library, "clGetLayerInfo");
    if (entry == nullptr || library == own || path_holding(entry) != library) continue;
    if (exported_by(library, watching_layer_symbol) == nullptr) layers.push_back(library);
  }
  return layers;
}

std::string possible_names_in(std::string_view bytes) {
  std::string names;
  size_t start = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (is_identifier_character(bytes[at])) continue;
    if (bytes[at] == '\0' && at - start >= shortest_variable_name) names += bytes.substr(start, at + 1 - start);
    start = at + 1;
  }
  return names;
}

}  // namespace

LayersBelow::LayersBelow(const Dispatch& below, const void* in_loader, const void* in_our_layer) {
  if (are_all_in(path_holding(in_loader), below.clCreateProgramWithSource, below.clCreateProgramWithIL,
                 below.clCreateProgramWithBinary, below.clSetProgramSpecializationConstant, below.clBuildProgram,
                 below.clCompileProgram, below.clLinkProgram, below.clGetProgramInfo, below.clCreateKernel))
    return;
  for (const std::string& path : other_layers(path_holding(in_our_layer))) {
    const std::string bytes = read_file(path);
    libraries_ += digest(bytes);
    names_ += possible_names_in(bytes);
  }
  for (const std::string& entry : environment()) {
    const std::string value = value_in({entry}, variable_name(entry));
    if (!may_read(variable_name(entry)) || !value.starts_with('/')) continue;
    const auto status = status_of(value);
    if (!status) files_[entry] = "";
    if (status && status->is_regular && status->size <= largest_settings_file) files_[entry] = read_file(value);
  }
}

bool LayersBelow::may_read(std::string_view variable) const {
  return variable.size() >= shortest_variable_name && contains(names_, std::string(variable) + '\0');
}

std::string LayersBelow::fingerprint() const {
  if (libraries_.empty()) return {};
  std::set<std::string> settings;
  for (const std::string& entry : environment()) {
    if (!may_read(variable_name(entry))) continue;
    const auto file = files_.find(entry);
    settings.insert(file != files_.end() ? fmt::format("{} holds {}", variable_name(entry), file->second) : entry);
  }
  Packer packer;
  packer(libraries_, settings);
  return digest(packer.bytes);
}

}  // namespace clkiln
