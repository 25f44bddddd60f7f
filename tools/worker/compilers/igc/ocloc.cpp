#include "tools/worker/compilers/igc/ocloc.h"

#include <algorithm>
#include "runtime/support/os/files.h"
#include "runtime/support/os/libraries.h"
#include "tools/lib/binaries/intel_gpu/targets.h"
#include "tools/worker/compilers/igc/observation.h"

namespace clkiln {
namespace {

/// Of a family. The ocloc of 2022 tells IGC no IP version.
std::string name_of_member(const Target& target) {
  const uint64_t ip_version = target.fact("RenderBlockID");
  return ip_version != 0 ? intel::ip_version_text(ip_version) : intel::product_name(target.fact("ProductFamily"));
}

class Ocloc {
 public:
  explicit Ocloc(const std::string& path) : path_(path) {
    const SharedLibrary library(path, SharedLibrary::Binding::lazy);
    if (!library) fail("ocloc does not load ({}); install intel-ocloc again", library.trouble());
    invoke_ = library.function<Invoke>("oclocInvoke");
    if (invoke_ == nullptr) fail("{} is not Intel's ocloc; install intel-ocloc", path);
  }

  unsigned release() const { return std::strtoul(printed({"query", "OCL_DRIVER_VERSION"}).c_str(), nullptr, 10); }

  /// Its help has a list that ends with other kinds of names, and one of older names.
  Strings names() const {
    constexpr std::string_view start = "<device_type> can be: ";
    Strings names;
    for (const std::string& line : split(printed({"compile", "--help"}), "\n")) {
      if (!trim(line).starts_with(start)) continue;
      for (const std::string& item : split(trim(line).substr(start.size()), ",")) {
        if (!trim(item).empty() && !contains(trim(item), " ")) names.emplace_back(trim(item));
      }
    }
    return names;
  }

  /// None if it does not know the name, or hands it to another ocloc.
  std::vector<Target> targets(const std::string& name) const {
    const uint32_t version = igc_version_of(path_);
    std::vector<ObservedBuild> builds = observe(version, Compiles::go_on, {"-device", name});
    std::erase_if(builds, [](const ObservedBuild& build) { return build.hardware.empty(); });
    std::vector<Target> targets;
    for (const ObservedBuild& build : builds) {
      Target target{name, version, build.hardware};
      if (builds.size() > 1) target.name = name_of_member(target);
      if (std::ranges::count(targets, target.name, &Target::name) > 0) continue;
      for (const char* options : language_options) target.internal_options.push_back(internal_options(target, options));
      targets.push_back(std::move(target));
    }
    return targets;
  }

 private:
  using Invoke = int(unsigned, const char**, uint32_t, const uint8_t**, const uint64_t*, const char**, uint32_t,
                     const uint8_t**, const uint64_t*, const char**, uint32_t*, uint8_t***, uint64_t**, char***);

  /// Runs a command that can read the file k.cl, and writes no file. The helper ends soon, so nothing is freed.
  std::string printed(const Strings& words) const {
    std::vector<const char*> arguments{"ocloc"};
    for (const std::string& word : words) arguments.push_back(word.c_str());
    constexpr std::string_view kernel = "kernel void k() {}";
    const auto* source = reinterpret_cast<const uint8_t*>(kernel.data());
    const uint64_t size = kernel.size() + 1;
    const char* file = "k.cl";
    uint32_t count = 0;
    uint8_t** contents = nullptr;
    uint64_t* sizes = nullptr;
    char** names = nullptr;
    invoke_(arguments.size(), arguments.data(), 1, &source, &size, &file, 0, nullptr, nullptr, nullptr, &count,
            &contents, &sizes, &names);
    for (uint32_t i = 0; i < count; ++i) {
      if (std::string_view(names[i]) == "stdout.log") return {reinterpret_cast<char*>(contents[i]), sizes[i]};
    }
    return {};
  }

  std::vector<ObservedBuild> observe(uint32_t version, Compiles compiles, Strings words) const {
    words.insert(words.begin(), {"compile", "-file", "k.cl"});
    return observe_igc(version, compiles, [&] { printed(words); });
  }

  /// As the OpenCL driver has them. That compiles a bindless binary again, unless the GPU knows no other addressing.
  std::string internal_options(const Target& target, const std::string& options) const {
    for (Strings words : {Strings{"-stateful_address_mode", "bindful"}, Strings()}) {
      words.insert(words.end(), {"-device", target.name, "-options", options + " "});
      for (const ObservedBuild& seen : observe(target.compiler_version, Compiles::fail_at_once, words))
        return joined_options(seen.internal_options, intel::options_that_ocloc_lacks(target));
    }
    fail("ocloc does not compile for {}", target.name);
  }

  const std::string path_;
  Invoke* invoke_;
};

}  // namespace

OclocReply ask_ocloc(const OclocRequest& request) {
  OclocReply reply;
  try {
    enter_folder("/");  // it reads options from files beside its input
    const Ocloc ocloc(request.library);
    reply.release = ocloc.release();
    reply.names = ocloc.names();
    if (!request.name.empty()) reply.targets = ocloc.targets(request.name);
  } catch (const Error& error) {
    reply.trouble = error.what();
  }
  return reply;
}

}  // namespace clkiln
