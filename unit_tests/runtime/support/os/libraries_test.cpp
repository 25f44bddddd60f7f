#include "runtime/support/os/libraries.h"

#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

TEST(Libraries, OneWithoutATableOfCallsHasItsImportsRedirected) {
  const std::string path = BUILD_FOLDER "/lib/libwithout_plt.so";
  const SharedLibrary library(path, SharedLibrary::Binding::now);
  ASSERT_TRUE(library) << library.trouble();
  int (*const substitute)() = [] { return -7; };
  redirect_imports(path, {"getpid"}, reinterpret_cast<void*>(substitute));
  EXPECT_EQ(library.function<int()>("own_process")(), -7);
}

}  // namespace
}  // namespace clkiln
