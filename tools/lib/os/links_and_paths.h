// What the command and the worker do with files, and the layer does not.
#pragma once

#include "runtime/support/os/files.h"

namespace clkiln {

/// Also if its target is missing.
bool is_symbolic_link(const std::string& path);
/// Does nothing if `path` exists.
void add_symbolic_link(const std::string& target, const std::string& path);
bool set_modified_at(const std::string& path, Time time);
/// Sets the umask so that everybody can read what this process makes.
void make_new_files_public();
/// For a folder, to run is to enter.
bool may_run(const std::string& path);
/// With links resolved as far as it exists.
std::string nearest_real_path(const std::string& path);
/// The way from one absolute path to another, by their text alone.
std::string way_between(std::string_view folder, std::string_view path);
/// Leaves a process behind that removes the folder once this one has gone, even if that is by a signal.
void remove_after_exit(const TemporaryFolder& folder);

}  // namespace clkiln
