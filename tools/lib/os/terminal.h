// The standard input and output, which a guest in another process leaves alone.
#pragma once

#include <functional>
#include "runtime/support/os/file.h"

namespace clkiln {

/// Copies of the descriptors.
File standard_input();
File standard_output();
/// Throws Error if it is empty, or longer than `limit`.
std::string read_standard_input(uint64_t limit);
/// Throws SystemError unless all that was printed has arrived. The descriptor itself stays open.
void close_standard_output();
/// What any thread of this process writes to its standard output while `work` runs, up to `limit` bytes.
std::string output_during(const std::function<void()>& work, size_t limit);
bool output_is_terminal();
bool errors_go_to_terminal();
/// In columns. Without a terminal there is no limit.
size_t width_of_output();
size_t width_of_errors();
/// The name of the program that has started this one.
std::string name_of_parent();

/// For a pipe or a device, which cannot be replaced. It waits for a reader.
void write_to_stream(const std::string& path, std::string_view bytes);

}  // namespace clkiln
