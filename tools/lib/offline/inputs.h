// The files and options of a command line, as a compiler needs them.
#pragma once

#include <deque>

#include "runtime/model/recipe.h"
#include "runtime/support/os/files.h"

namespace clkiln {

struct InputFile {
  enum class Kind { source, spirv, binary };
  std::string path;
  Kind kind = Kind::source;
  std::string bytes;
  /// Of SPIR-V, by rising id.
  std::vector<SpecializationConstant> constants;
};

inline constexpr std::string_view standard_input_name = "-";

/// Tells the kind by the magic number, or by a source's ending. Throws Error, naming the file and the cause.
InputFile input_from(const std::string& path, std::string bytes);
std::string read_input(const std::string& path);

/// No quoting gets a folder with spaces through every driver's -I, so such a folder is held open and named by its
/// descriptor.
class OptionText {
 public:
  /// Each of `words` is one argument of a shell's, and may hold several options.
  void add(const Strings& words);
  /// If its name stands for one, and no option has named any.
  void add_language_of(const InputFile& input);
  void add_include_folder(const std::string& folder);
  const std::string& text() const { return text_; }
  /// `log` with the folders' real names.
  std::string readable(std::string log) const;

 private:
  std::string text_;
  std::deque<std::pair<File, std::string>> held_;
};

}  // namespace clkiln
