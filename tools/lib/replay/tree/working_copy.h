// A capture's sources and headers, with the files of the user's tree as they are now.
#pragma once

#include <map>

#include "tools/lib/offline/log_positions.h"
#include "tools/lib/replay/capture.h"

namespace clkiln {

class WorkingCopy {
 public:
  /// `tree` is empty for the one that the capture names. Throws Error, naming a file that has left the tree.
  WorkingCopy(const Capture& capture, const std::string& tree);

  bool is_changed() const { return is_changed_; }
  /// Of all the files that it has taken.
  std::string digest() const;
  /// Writes a folder for Variant::program. A compiler takes its text to come from the user's files.
  std::string write_for_building();
  /// Writes the texts that hold the user's files into the folder of `next`, and tells that of their parts.
  void write_into(Capture& next) const;

 private:
  struct Text {
    TreeText record;
    std::string plain;
    std::string with_file_names;
  };

  std::string current_text_of(const TreePart& part);
  void add_text(const TreeText& record, const std::string& captured);
  /// Adds those that the files have come to include.
  void add_headers();

  const Capture& capture_;
  const std::string tree_;
  std::vector<Text> texts_;
  /// By the paths within the tree.
  std::map<std::string, std::string> digests_;
  /// The paths of files within the tree, each with a name that it includes.
  std::vector<std::pair<std::string, std::string>> includes_;
  bool is_changed_ = false;
  std::optional<TemporaryFolder> folder_;
};

}  // namespace clkiln
