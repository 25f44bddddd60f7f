// Any trouble of ours ends in the plain driver call. Each allocation that a call makes fails in turn, which puts a
// failure into every step of it.
#include "runtime/support/os/system.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "unit_tests/support/layer_on_fake_driver.h"

namespace {

/// The allocation that brings this to zero fails.
std::atomic<int> allocations_left = 0;

}  // namespace

[[gnu::noinline]] void* operator new(size_t size) {
  if (allocations_left > 0 && clkiln::FakeDriver::depth == 0 && --allocations_left == 0) throw std::bad_alloc();
  return std::malloc(size);
}
[[gnu::noinline]] void* operator new(size_t size, const std::nothrow_t& /*unused*/) noexcept {
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace clkiln {
namespace {

class Trouble : public LayerOnFakeDriver, public testing::WithParamInterface<bool> {
 protected:
  using Call = std::function<cl_program(cl_program subject, const char* options, cl_int& code)>;

  static void count(cl_program /*program*/, void* self) { ++static_cast<Trouble*>(self)->callbacks_; }

  /// `call` takes a step with a callback on a program that `prepare` has made, and returns the program with the code.
  void fail_each_allocation(const std::function<void(cl_program)>& prepare, const Call& call) {
    const CacheFolder& cache = layer->runtime.cache.folder();
    for (const std::string& entry : environment()) set_variable(std::string(variable_name(entry)), "");
    const auto take = [&](const std::string& options, int failing) {
      const OwnedProgram subject(*cl_, create());
      prepare(subject.get());
      cl_int code = CL_INVALID_VALUE;
      callbacks_ = 0;
      allocations_left = failing;
      cl_program result = call(subject.get(), options.c_str(), code);
      const bool failed = allocations_left.exchange(0) == 0;
      const OwnedProgram made(*cl_, result != subject.get() ? result : nullptr);
      EXPECT_EQ(code, CL_SUCCESS) << "allocation " << failing;
      EXPECT_EQ(callbacks_, 1) << "allocation " << failing;
      EXPECT_EQ(build_status(*cl_, result, driver_.devices[0]), CL_BUILD_SUCCESS) << "allocation " << failing;
      EXPECT_EQ(binaries_of(*cl_, result, driver_.devices).at(0), "binary " + options) << "allocation " << failing;
      return failed;
    };
    for (int failing = 1; !HasFailure(); ++failing) {
      const std::string options = fmt::format("-cl-fast-relaxed-math -DN={}", GetParam() ? 0 : failing);
      remove_tree(cache.path(Part::history));  // which would add allocations of the same kind each time
      if (GetParam()) take(options, 0);
      if (!take(options, failing)) break;
      take(options, 0);  // nothing wrong was stored
    }
    const Journal journal = read_journal(cache);
    const auto said = [&](const char* text) {
      return std::ranges::count_if(
          journal.recent, [&](const Event& event) { return event.errors > 0 && contains(event.reason, text); });
    };
    EXPECT_GT(said("the driver got the plain call, after trouble in clkiln: std::bad_alloc"), 20);
    EXPECT_EQ(said("storing failed: std::bad_alloc") > 0, !GetParam());
  }

  cl_program build(cl_program program, const char* options, cl_int& code) {
    code = cl_->clBuildProgram(program, 0, nullptr, options, count, this);
    return program;
  }

  int callbacks_ = 0;
};

INSTANTIATE_TEST_SUITE_P(InEachStepOf, Trouble, testing::Bool(),
                         [](const auto& info) { return info.param ? "AHit" : "AMiss"; });

TEST_P(Trouble, LeavesABuildToTheDriver) {
  fail_each_allocation([](cl_program) {}, [&](cl_program program, const char* options,
                                              cl_int& code) { return build(program, options, code); });
}

TEST_P(Trouble, LeavesARebuildAfterAHitToTheDriver) {
  fail_each_allocation(
      [&](cl_program program) { cl_->clBuildProgram(program, 0, nullptr, "-DOLD", nullptr, nullptr); },
      [&](cl_program program, const char* options, cl_int& code) { return build(program, options, code); });
}

TEST_P(Trouble, LeavesALinkToTheDriver) {
  fail_each_allocation(
      [&](cl_program input) { cl_->clCompileProgram(input, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr); },
      [&](cl_program input, const char* options, cl_int& code) {
        return cl_->clLinkProgram(driver_.context, 0, nullptr, options, 1, &input, count, static_cast<Trouble*>(this),
                                  &code);
      });
}

}  // namespace
}  // namespace clkiln
