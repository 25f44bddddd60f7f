// Works out which stretches of a captured text came from which of the user's files. An application may join several
// files, drop their comments and layout, and leave out their #include lines.
#pragma once

#include "tools/lib/replay/capture.h"

namespace clkiln {

/// Without a byte-order mark, and with plain line ends. Throws Error, naming the file.
std::string read_text(const std::string& path);
/// `text`, in which the lines that fit a pattern of `left_out` are empty.
std::string without_lines(const std::string& text, const Strings& left_out);
/// Those in its #include lines.
Strings names_included_by(const std::string& text);

class SourceTree {
 public:
  /// Throws Error unless it is a folder.
  explicit SourceTree(const std::string& folder);

  const std::string& folder() const { return folder_; }
  /// Reads the files. It leaves out captures, and all whose names start with a dot.
  void read();
  /// Also returns what the user should know: that the kernel is in no file, or that two files are alike.
  Strings find_parts_of(Capture& capture) const;

 private:
  struct Run {
    /// Without comments and spaces.
    std::string code;
    /// If it is one line that an application may leave out.
    std::string line;
  };
  struct TreeFile {
    std::string name;
    std::string digest;
    Time modified_at;
    std::vector<Run> runs;
  };
  struct Match;

  static std::vector<Run> runs_of(const std::string& text);
  static std::optional<Match> match_at(const std::string& code, size_t start, const TreeFile& file);
  void read_folder(const std::string& inner);
  std::vector<Match> matches_in(const std::string& code) const;
  std::vector<TreePart> parts_of(const std::string& text, Strings& remarks) const;

  const std::string folder_;
  /// The oldest first, since a copy is newer than its original.
  std::vector<TreeFile> files_;
};

}  // namespace clkiln
