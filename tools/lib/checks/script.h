// Scripts of OpenCL calls, for the player. As text, each line is a command and its arguments.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// Each element is a command's name, and then its arguments.
using Script = std::vector<Strings>;

/// A word that is not plain is written as a string literal of C.
std::string script_text(const Script& script);
/// Skips empty lines, and those that start with #. Throws Error, naming the line, for a literal that is not closed.
Script read_script(std::string_view text);

/// `script`, cut before each command that has this name. What comes before the first is left out.
std::vector<Script> parts_of(const Script& script, std::string_view command);

}  // namespace clkiln
