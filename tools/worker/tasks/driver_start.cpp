#include "tools/worker/tasks/driver_start.h"

#include <map>

#include "runtime/support/os/libraries.h"

namespace clkiln {
namespace {

class StartShelf : public PieceShelf {
 public:
  explicit StartShelf(std::string folder) : folder_(std::move(folder)) {}

  std::optional<std::string> find(const std::string& name) override { return whole_file(name, folder_ + "/" + name); }

  bool note_use(const std::string& name) override {
    std::optional<std::string> bytes = find(name);
    if (bytes) add(name, std::move(*bytes), 0s);
    return bytes.has_value();
  }

  void add(const std::string& name, std::string bytes, Duration /*time*/) override {
    const std::lock_guard lock(mutex_of_pieces());
    needed_[name] = std::move(bytes);
  }

  DriverFiles needed() const {
    const std::lock_guard lock(mutex_of_pieces());
    DriverFiles files;
    for (const auto& [name, bytes] : needed_) files.push_back({name, bytes});
    return files;
  }

 private:
  const std::string folder_;
  std::map<std::string, std::string> needed_;
};

}  // namespace

DriverFiles start_driver(const OwnFiles& rules, const std::string& library, const std::string& folder,
                         Duration patience, const std::function<void()>& start) {
  const SharedLibrary stays_loaded(library, SharedLibrary::Binding::lazy);
  try {
    watch_own_files(rules);
  } catch (const Error&) {
    start();  // the driver then makes its files itself
    return {};
  }
  const auto shelf = std::make_shared<StartShelf>(folder);
  ProgramFiles files(shelf);
  const ProgramFiles::Call call(files);
  start();
  wait_for_files(*shelf, patience);
  return shelf->needed();
}

}  // namespace clkiln
