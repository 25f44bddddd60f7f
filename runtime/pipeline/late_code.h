// Some drivers go on compiling after a build, and that code is kept as pieces. This is all that the pipeline knows of
// it. Each such driver has its own kind, in the folder `late_code` of that driver.
#pragma once

#include "runtime/cache/store/lazy_binary.h"
#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// That of one step. As it stands, it suits a driver whose binary holds all. An `index` is that of a device.
class LateCode {
 public:
  virtual ~LateCode() = default;

  /// While the result lives, this thread is building the program or making its kernels.
  virtual std::shared_ptr<void> attend() { return nullptr; }
  virtual bool comes_with_launches() const { return false; }
  /// Whether a process's first build takes several times as long as a worker's later one.
  virtual bool first_build_is_slow(const KeyedRequest& /*keyed*/) const { return false; }

  // On a miss.

  virtual void before_compile(const KeyedRequest& /*keyed*/, Event& /*event*/) {}
  /// The binaries of `program`, if the driver's own would cost more. They are empty where a job is to take them.
  virtual std::optional<Strings> cheap_binaries(const KeyedRequest& /*keyed*/, cl_program /*program*/) {
    return std::nullopt;
  }
  /// Gives a new entry the families of its pieces, and moves those that it holds to its shelf.
  virtual void take_out(const KeyedRequest& /*keyed*/, size_t /*index*/, Entry& /*entry*/) {}
  /// `earlier` is the key of the program's build before that of `entry`.
  virtual void learn_from(const CacheKey& /*earlier*/, const KeyedRequest& /*keyed*/, size_t /*index*/,
                          const Entry& /*entry*/, Event& /*event*/) {}

  // On a hit.

  /// Adds what the driver is to load along with `entry`.
  virtual void put_in(const KeyedRequest& /*keyed*/, size_t /*index*/, Entry& /*entry*/) {}

  /// After either, once the program has the code of `entry`. Returns the driver's binary, if that holds more.
  virtual std::shared_ptr<LazyBinary> follow(const KeyedRequest& /*keyed*/, size_t /*index*/, const Record& /*entry*/,
                                             bool /*is_hit*/, Event& /*event*/) {
    return nullptr;
  }
};

/// Never null. See drivers/late_code/list.cpp.
std::shared_ptr<LateCode> late_code_for(Runtime& runtime, const KeyedRequest& keyed, Event& event);

}  // namespace clkiln
