// A progress bar on standard error, if that is a terminal.
#pragma once

#include <string>

namespace clkiln {

class Progress {
 public:
  Progress(std::string title, size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();
  void advance();

 private:
  void draw() const;

  const std::string title_;
  const size_t total_;
  const bool shown_;
  size_t done_ = 0;
};

}  // namespace clkiln
