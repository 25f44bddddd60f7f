#include "tools/lib/machine/login_files.h"

#include <algorithm>

#include "runtime/support/os/files.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/system.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/machine/marked_lines.h"
#include "tools/lib/os/links_and_paths.h"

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
constexpr std::string_view lines_for_csh = R"(if (-e "{0}") then
  if (! $?OPENCL_LAYERS) setenv OPENCL_LAYERS "{0}"
  if (":${{OPENCL_LAYERS}}:" !~ *":{0}:"*) setenv OPENCL_LAYERS "{0}:${{OPENCL_LAYERS}}"
endif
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

/// A link counts while its target is away, since a later login may find that.
bool is_there(const std::string& path) { return exists(path) || is_symbolic_link(path); }

std::string folder_in(const char* name, const std::string& otherwise) {
  return variable(name).starts_with('/') ? variable(name) : otherwise;
}

/// ~/.zshenv may move it without exporting that, so only zsh knows.
std::string folder_of_zsh(const std::string& home) {
  std::string usual = folder_in("ZDOTDIR", home);
  if (!exists(usual + "/.zshenv")) return usual;
  const File answer = File::create_in_memory();
  const Strings question{"/bin/sh", "-c", R"(exec zsh -c 'printf "\n%s\n" "${ZDOTDIR:-$HOME}"')"};
  wait_for(start_child({.arguments = question, .variables = environment(), .output = answer.descriptor()}), 10s);
  const Strings lines = split(answer.read_at(0, answer.status().size), "\n");
  return !lines.empty() && lines.back().starts_with('/') ? lines.back() : usual;
}

std::vector<LoginFile> files_of_user() {
  const std::string home = variable("HOME");
  if (!home.starts_with('/') || !exists(home)) fail("HOME names no folder");
  if (!status_of(home).value_or(FileStatus()).is_ours())
    fail("{} is another user's; for the whole machine, use --system", home);
  const std::string config = folder_in("XDG_CONFIG_HOME", home + "/.config");
  const std::string zsh = folder_of_zsh(home);
  const std::string shell = name_of(variable("SHELL"));
  // Of its three files, bash reads only the first that exists.
  std::vector<LoginFile> files{
      {home + "/.profile", lines_for_sh, true},
      {home + "/.bash_profile", lines_for_sh, is_there(home + "/.bash_profile")},
      {home + "/.bash_login", lines_for_sh, is_there(home + "/.bash_login")},
      {zsh + "/.zprofile", lines_for_sh, shell == "zsh" || is_there(zsh + "/.zshrc") || is_there(zsh + "/.zprofile")},
      {home + "/.login", lines_for_csh, shell.ends_with("csh") || is_there(home + "/.login")},
      {config + "/fish/conf.d/clkiln.fish", lines_for_fish, shell == "fish" || is_there(config + "/fish")},
      {config + "/environment.d/60-clkiln.conf", lines_for_systemd, has_systemd()}};
  // zsh's folder may have moved since `enable`.
  if (zsh != home) files.push_back({home + "/.zprofile", lines_for_sh, false});
  return files;
}

std::vector<LoginFile> files_of_system() {
  return {{"/etc/profile.d/clkiln.sh", lines_for_sh, true},
          {"/etc/zsh/zprofile", lines_for_sh, exists("/etc/zsh")},
          {"/etc/csh/login.d/clkiln.csh", lines_for_csh, exists("/etc/csh/login.d")},
          {"/etc/profile.d/clkiln.csh", lines_for_csh, exists("/etc/csh.login") && !exists("/etc/csh/login.d")},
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

/// Returns a line about each file.
Strings write_those_that_differ(const std::vector<FileText>& files) {
  std::vector<FileText> differing;
  Strings report;
  for (const FileText& file : files) {
    const bool differs = read_file_if_present(file.path) != file.text;
    if (differs) differing.push_back(file);
    report.push_back(fmt::format("{} {}", differs ? "written:" : "already there:", file.path));
  }
  write_all_or_none(differing);
  return report;
}

}  // namespace

bool reaches_shell(const std::string& name) {
  return matches_any({"sh", "ash", "dash", "bash", "*ksh", "ksh*", "zsh", "fish", "csh", "tcsh"}, name);
}

Strings enable_layer(Scope scope) {
  const std::string layer = layer_path();
  if (!exists(layer)) fail("the layer is missing: {}", layer);
  if (layer != printable(layer) || layer.find_first_of(":\"\\$`!") != std::string::npos)
    fail("{}: a login cannot take a path with one of : \" \\ $ ` !", layer);
  const std::vector<LoginFile> files = files_of(scope);
  const Strings loaders = library_candidates("libOpenCL.so.1");
  if (!loaders.empty() && !honours_layers(loaders[0]))
    fail("{} ignores layers; put ocl-icd 2.3 in its place, or use `clkiln run` or `clkiln env`", loaders[0]);
  if (scope == Scope::system) check_everybody_can_load(layer);
  if (scope == Scope::system && !loaders.empty() && reads_lists_of_layers(loaders[0]))
    return write_those_that_differ({{listed_layer, layer + "\n"}});
  std::vector<FileText> wanted;
  for (const LoginFile& file : files) {
    if (file.is_read) wanted.push_back(with_marked_lines(file.path, fmt::format(fmt::runtime(file.lines), layer)));
  }
  return write_those_that_differ(wanted);
}

Strings disable_layer(Scope scope) {
  Strings report;
  std::vector<UnmarkedFile> unmarked;
  for (const LoginFile& file : files_of(scope)) {
    if (is_there(file.path) && !exists(file.path)) report.push_back("skipped, as its target is missing: " + file.path);
    if (const std::optional<UnmarkedFile> one = without_marked_lines(file.path)) unmarked.push_back(*one);
  }
  std::ranges::reverse(unmarked);  // the first may have made a folder that holds a later one
  const bool is_listed = scope == Scope::system && exists(listed_layer);
  if (is_listed && !may_write(folder_of(listed_layer))) fail_errno(listed_layer);

  std::vector<FileText> wanted;
  for (const UnmarkedFile& one : unmarked) wanted.push_back(one.file);
  write_all_or_none(wanted);
  for (const UnmarkedFile& one : unmarked) {
    if (one.is_left_over) remove_with_folders(one.file.path, one.made_folders);
    report.push_back(fmt::format("{} {}", exists(one.file.path) ? "restored:" : "removed:", one.file.path));
  }
  if (is_listed) {
    remove_with_folders(listed_layer, 2);
    if (exists(listed_layer)) fail("{}: it cannot be removed", listed_layer);
    report.push_back("removed: " + listed_layer);
  }
  return report;
}

}  // namespace clkiln
