// How an application's present build differs from one that was recorded, so that the same can be done to its others.
#pragma once

#include "runtime/model/recipe.h"

namespace clkiln {

class RecipeChange {
 public:
  /// It takes only the options and the folder of each.
  RecipeChange(const Recipe& before, const Recipe& after);

  /// How many words of the options differ.
  size_t size() const { return size_; }
  Recipe applied_to(Recipe recipe) const;

 private:
  /// Words that took the place of others. With none removed, they came after `anchor`, or else at the start or end.
  struct Edit {
    Strings removed;
    Strings added;
    std::string anchor;
    bool at_end = false;
  };

  void note_moved_folder(const std::string& from, const std::string& to);
  std::string moved(std::string text) const;
  std::string options_for(const std::string& options) const;

  const std::string options_before_;
  const std::string options_after_;
  const std::string folder_before_;
  const std::string folder_after_;
  std::vector<Edit> edits_;
  std::vector<std::pair<std::string, std::string>> moves_;
  size_t size_ = 0;
};

}  // namespace clkiln
