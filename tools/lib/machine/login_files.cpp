#include "tools/lib/machine/login_files.h"

#include <algorithm>

#include "runtime/support/os/files.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/system.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/machine/marked_lines.h"

namespace clkiln {
namespace {

const std::string listed_layer = "/etc/OpenCL/layers/clkiln.lay";

// Each puts the layer `{0}` before any others, which is nearest to the driver.
constexpr std::string_view lines_for_sh = R"(case ":${{OPENCL_LAYERS-}}:" in
  *":{0}:"*) ;;
  *) if [ -e "{0}" ]; then export OPENCL_LAYERS="{0}${{OPENCL_LAYERS:+:$OPENCL_LAYERS}}"; fi ;;
esac
)";
constexpr std::string_view lines_for_fish =
    R"(if test -e "{0}"; and not contains -- "{0}" (string split : -- "$OPENCL_LAYERS")
  set -gx OPENCL_LAYERS (string join : -- "{0}" (string split -n : -- "$OPENCL_LAYERS"))
end
)";
constexpr std::string_view lines_for_systemd = R"(OPENCL_LAYERS="{0}${{OPENCL_LAYERS:+:$OPENCL_LAYERS}}"
)";

struct LoginFile {
  std::string path;
  std::string_view lines;
  /// Something on this machine reads it.
  bool is_read = false;
};

bool has_systemd() { return exists("/usr/lib/systemd/user-environment-generators"); }

std::string folder_in(const char* name, const std::string& otherwise) {
  return variable(name).starts_with('/') ? variable(name) : otherwise;
}

std::vector<LoginFile> files_of_user() {
  const std::string home = variable("HOME");
  if (!home.starts_with('/') || !exists(home)) fail("HOME names no folder");
  if (!status_of(home).value_or(FileStatus()).is_ours())
    fail("{} is another user's; for the whole machine, use --system", home);
  const std::string config = folder_in("XDG_CONFIG_HOME", home + "/.config");
  const std::string zsh = folder_in("ZDOTDIR", home);
  const std::string shell = name_of(variable("SHELL"));
  // Of its three files, bash reads only the first that exists.
  return {{home + "/.profile", lines_for_sh, true},
          {home + "/.bash_profile", lines_for_sh, exists(home + "/.bash_profile")},
          {home + "/.bash_login", lines_for_sh, exists(home + "/.bash_login")},
          {zsh + "/.zprofile", lines_for_sh, shell == "zsh" || exists(zsh + "/.zshrc") || exists(zsh + "/.zprofile")},
          {config + "/fish/conf.d/clkiln.fish", lines_for_fish, shell == "fish" || exists(config + "/fish")},
          {config + "/environment.d/60-clkiln.conf", lines_for_systemd, has_systemd()}};
}

std::vector<LoginFile> files_of_system() {
  return {{"/etc/profile.d/clkiln.sh", lines_for_sh, true},
          {"/etc/zsh/zprofile", lines_for_sh, exists("/etc/zsh")},
          {"/etc/fish/conf.d/clkiln.fish", lines_for_fish, exists("/etc/fish")},
          {"/etc/environment.d/60-clkiln.conf", lines_for_systemd, has_systemd()}};
}

std::vector<LoginFile> files_of(Scope scope) {
  if (scope == Scope::user) return files_of_user();
  if (!may_write("/etc")) fail("--system takes root");
  make_new_files_public();
  return files_of_system();
}

void check_everybody_can_load(const std::string& layer) {
  for (std::string path = real_path(layer); path.size() > 1; path = folder_of(path)) {
    const FileStatus status = status_of(path).value_or(FileStatus());
    if ((status.rights & (status.is_folder ? 1U : 4U)) == 0)
      fail("other users could not load the layer, since {} is closed to them; install clkiln elsewhere", path);
  }
}

std::string report_of(bool has_changed, const std::string& path) {
  return fmt::format("{} {}", has_changed ? "written:" : "already there:", path);
}

std::string list_for_loader(const std::string& layer) {
  const bool changes = read_file_if_present(listed_layer) != layer + "\n";
  make_folders(folder_of(listed_layer));
  if (changes) replace_file(listed_layer, layer + "\n");
  return report_of(changes, listed_layer);
}

}  // namespace

Strings enable_layer(Scope scope) {
  const std::string layer = layer_path();
  if (!exists(layer)) fail("the layer is missing: {}", layer);
  if (layer != printable(layer) || layer.find_first_of(":\"\\$`") != std::string::npos)
    fail("{}: a login cannot take a path with one of : \" \\ $ `", layer);
  const std::vector<LoginFile> files = files_of(scope);
  const Strings loaders = library_candidates("libOpenCL.so.1");
  if (!loaders.empty() && !honours_layers(loaders[0]))
    fail("{} ignores layers; put ocl-icd 2.3 in its place, or use `clkiln run` or `clkiln env`", loaders[0]);
  if (scope == Scope::system) check_everybody_can_load(layer);
  if (scope == Scope::system && !loaders.empty() && reads_lists_of_layers(loaders[0])) return {list_for_loader(layer)};
  Strings report;
  for (const LoginFile& file : files) {
    if (!file.is_read) continue;
    const bool has_changed = put_marked_lines(file.path, fmt::format(fmt::runtime(file.lines), layer));
    report.push_back(report_of(has_changed, file.path));
  }
  return report;
}

Strings disable_layer(Scope scope) {
  std::vector<LoginFile> files = files_of(scope);
  std::ranges::reverse(files);  // the first may have made a folder that holds a later one
  Strings report;
  for (const LoginFile& file : files) {
    if (!remove_marked_lines(file.path)) continue;
    report.push_back(fmt::format("{} {}", exists(file.path) ? "restored:" : "removed:", file.path));
  }
  if (scope == Scope::system && exists(listed_layer)) {
    if (!remove_file(listed_layer)) fail_errno(listed_layer);
    if (remove_empty_folder(folder_of(listed_layer))) remove_empty_folder(folder_of(folder_of(listed_layer)));
    report.push_back("removed: " + listed_layer);
  }
  return report;
}

}  // namespace clkiln
