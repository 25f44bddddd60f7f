// What goes into a build.
#pragma once

#include <functional>

#include "runtime/cache/store/entry.h"

namespace clkiln {

/// The driver's programs for one input of a link.
struct LinkInput {
  cl_program code = nullptr;
  /// Set if `code` was loaded from a binary, since a driver's link of those loses things. It compiles the input for
  /// real, and returns null if that would not give the same again.
  std::function<cl_program()> really_compiled;
  /// The binary of `code` may still be that of an earlier step, so only the driver can link it.
  bool binary_may_be_stale = false;
};

/// What the application's process recorded of a build whose binary it did not ask for.
struct Draft {
  Entry entry;
  Recipe recipe;
};

/// One step to carry out. It never changes and owns its data, so copies are cheap and may cross threads. Only the
/// driver's handles are borrowed, because retaining them would show in the application's reference counts.
class BuildRequest {
 public:
  enum class Purpose {
    /// Kernels will be made and launched.
    kernels,
    /// The result's records are to hold the binaries.
    binaries,
    /// The same, but nobody waits: it counts as the worker's time, and as neither hit nor miss.
    background
  };

  struct Fields {
    Recipe recipe;
    cl_context context = nullptr;
    Devices devices;
    /// The devices as the application named them, if it did.
    DeviceIds named;
    /// The driver's programs for the recipe's source, embedded headers and inputs. Without them, the back end makes its
    /// own.
    cl_program program = nullptr;
    std::vector<cl_program> headers;
    std::vector<LinkInput> inputs;
    /// For IGC, one for each device. With these, the context may be null and the devices need not exist.
    std::vector<Target> targets;

    Purpose purpose = Purpose::kernels;
    /// The name under which it is recorded, if that is not this process's.
    std::string application;
    /// The most that its entries may be shared. This process's settings can forbid more.
    Sharing sharing = Sharing::allowed;
    /// The application gave a callback. Some drivers answer differently then.
    bool notify = false;
    /// Called if the driver's call returns before its callback.
    const std::function<void()>* on_going_on = nullptr;
    /// Only the driver can refuse this call as it should be refused.
    bool driver_only = false;
    /// The code is to end up in `program` itself, whose earlier steps may show in the result.
    bool in_place = false;
    /// A new program stands in for a rebuild. Unless that is cached and succeeds, it counts for nothing.
    bool stands_in = false;
    /// Why the cache is to be bypassed, if it is.
    std::string obstacle;
    /// The result is stored as this entry, and only if it is richer than the one that is there.
    std::shared_ptr<const Draft> draft;
    /// On a driver that compiles for each launch: the entry needs only the code of launches so far, and of these.
    bool lean = false;
    Strings launch_shapes;
    /// It is a guess for the run of this name.
    std::string ahead_of;
    /// It throws Bypass instead of waiting for another process that is building the same.
    bool yields = false;

    /// The options before they were rewritten.
    std::string asked_options;
    /// What `explain` is to say of the rewriting.
    Strings notes;
    /// The source's stable name, where it has been given one.
    std::string stem;
  };

  explicit BuildRequest(Fields fields) : fields_(std::make_shared<const Fields>(std::move(fields))) {}

  const Fields* operator->() const { return fields_.get(); }
  const Driver& driver() const { return *fields_->devices.at(0).driver; }
  const DriverRow& row() const { return *driver().row; }

  /// Another request, which `change` makes from a copy of this one's fields.
  template <typename Change>
  BuildRequest with(const Change& change) const {
    Fields fields = *fields_;
    change(fields);
    return BuildRequest(std::move(fields));
  }

 private:
  std::shared_ptr<const Fields> fields_;
};

}  // namespace clkiln
