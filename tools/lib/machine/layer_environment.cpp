#include "tools/lib/machine/layer_environment.h"

#include <algorithm>

#include "runtime/cache/folder.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "runtime/support/os/this_process.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/os/links_and_paths.h"

namespace clkiln {
namespace {

// Applications that open the loader themselves use either name.
const Strings loader_names{"libOpenCL.so.1", "libOpenCL.so"};

/// Empty if none is needed, or none can be made.
std::string loader_folder(const Settings& settings) {
  std::string deaf;
  for (const std::string& name : loader_names) {
    const Strings candidates = library_candidates(name);
    if (!candidates.empty() && !honours_layers(candidates[0])) deaf = candidates[0];
  }
  if (deaf.empty()) return {};
  const Strings ours = loader_candidates();
  const auto found = std::ranges::find_if(ours, honours_layers);
  const std::string good = found != ours.end() ? real_path(*found) : "";
  const CacheFolder cache(settings.cache_dir);
  const std::string trouble = good.empty() ? "there is no other loader; install ocl-icd" : cache.prepare();
  if (!trouble.empty()) {
    warn(fmt::format("{} ignores layers, and {}", deaf, trouble));
    return {};
  }
  // Each user has their own, which no umask can close to them.
  const std::string own = digest(fmt::format("{} {}", this_user(), good)).substr(0, 16);
  std::string folder = cache.path(Part::loaders, own);
  cache.make_folders_for(Part::loaders, own);
  make_folders(folder);
  for (const std::string& name : loader_names) add_symbolic_link(good, path_from(folder, name));
  return folder;
}

}  // namespace

std::string layer_path() { return own_prefix() + "/lib/libclkiln.so"; }

bool honours_layers(const std::string& loader) { return contains(read_file(loader), "OPENCL_LAYERS"); }

bool reads_lists_of_layers(const std::string& loader) { return contains(read_file(loader), "OPENCL_LAYER_PATH"); }

Strings system_wide_layers(const std::string& loader) {
  if (!reads_lists_of_layers(loader)) return {};
  const std::string folder =
      variable("OPENCL_LAYER_PATH").empty() ? "/etc/OpenCL/layers" : variable("OPENCL_LAYER_PATH");
  Strings layers;
  for (const std::string& name : list_folder(folder)) {
    if (!name.ends_with(".lay")) continue;
    const std::string text = read_file(folder + "/" + name);
    layers.push_back(text.substr(0, text.find('\n')));
  }
  return layers;
}

Strings variables_against_kept_binaries() {
  Strings variables{"PYOPENCL_NO_CACHE=1", "OPENCV_OPENCL_CACHE_ENABLE=0"};
  std::erase_if(variables,
                [](const std::string& entry) { return !variable(std::string(variable_name(entry))).empty(); });
  return variables;
}

Strings layer_variables(const Settings& settings) {
  const std::string ours = layer_path();
  if (!exists(ours)) fail("the layer is missing: {}", ours);
  if (contains(ours, ":")) fail("{}: a path in OPENCL_LAYERS cannot hold a colon", ours);
  Strings layers = split(variable("OPENCL_LAYERS"), ":");
  std::erase_if(layers, [&](const std::string& path) { return name_of(path) == name_of(ours); });
  layers.insert(layers.begin(), ours);
  Strings variables{"OPENCL_LAYERS=" + join(layers, ":")};
  if (settings.debug || !settings.source_dir.empty()) assign_all(variables, variables_against_kept_binaries());
  if (const std::string folder = loader_folder(settings); !folder.empty()) {
    const std::string before = variable("LD_LIBRARY_PATH");
    variables.push_back(fmt::format("LD_LIBRARY_PATH={}{}{}", folder, before.empty() ? "" : ":", before));
  }
  return variables;
}

}  // namespace clkiln
