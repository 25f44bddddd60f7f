// What goes into a build.
#pragma once

#include "runtime/compiler_interface/purpose.h"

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

/// What the settings have changed in a step, for those who tell of it.
struct Rewrites {
  /// The options as they were before.
  std::string asked_options;
  /// What `explain` is to say.
  Strings notes;
  /// The source's stable name, where it has been given one.
  std::string stem;
};

/// One step to carry out. It never changes and owns its data, so copies are cheap and may cross threads. Only the
/// driver's handles are borrowed, because retaining them would show in the application's reference counts.
class BuildRequest {
 public:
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
    /// For a vendor's compiler, one for each device. With these, the context may be null and the devices need not
    /// exist.
    std::vector<Target> targets;
    Purpose purpose;
    Rewrites rewrites;
    /// For each device, a digest of what its back end gets besides the front end's output. Empty if there is to be no
    /// early cut-off.
    Strings back_end_inputs;
  };

  explicit BuildRequest(Fields fields) : fields_(std::make_shared<const Fields>(std::move(fields))) {}

  const Fields* operator->() const { return fields_.get(); }
  const Driver& driver() const { return *fields_->devices.at(0).driver; }
  const DriverRow& row() const { return *driver().row; }

  /// Null if it has another purpose.
  template <typename SomePurpose>
  const SomePurpose* as() const {
    return std::get_if<SomePurpose>(&fields_->purpose);
  }
  template <typename SomePurpose>
  bool is() const {
    return as<SomePurpose>() != nullptr;
  }
  bool is_in_background() const { return !is<ApplicationStep>() && !is<OfflineStep>(); }
  bool needs_full_binary() const {
    return is<OfflineStep>() || (is<RecordedStep>() && as<RecordedStep>()->needs_full_binary);
  }
  /// For any other purpose, a call with nothing special about it.
  ApplicationStep call() const { return is<ApplicationStep>() ? *as<ApplicationStep>() : ApplicationStep(); }
  /// Empty unless it is built ahead for a run.
  std::string guessed_run() const { return is<GuessedStep>() ? as<GuessedStep>()->run : ""; }
  /// A worker builds it for an application that waits, and that holds the claim.
  bool is_awaited() const { return is<GuessedStep>() && as<GuessedStep>()->run.empty(); }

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
