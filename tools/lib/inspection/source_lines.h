// The text of the lines that debug data points to, as it was when the program was built.
#pragma once

#include <map>

#include "tools/lib/inspection/disassembly.h"
#include "tools/lib/inspection/recorded_build.h"

namespace clkiln {

class SourceLines {
 public:
  explicit SourceLines(const RecordedBuild& build);

  /// The file's name, the line's number, and its text if that can be found.
  std::string describe(const SourcePlace& place);

 private:
  using Lines = std::map<uint64_t, std::string>;

  void add_recipe(const CacheFolder& cache, const Recipe& recipe);
  void add_file(const std::string& name, std::string_view text);

  /// By name without folder, since a build may have read its headers elsewhere. The source itself has the empty name.
  std::map<std::string, Lines> files_;
};

}  // namespace clkiln
