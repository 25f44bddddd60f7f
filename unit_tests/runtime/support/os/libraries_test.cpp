#include "runtime/support/os/libraries.h"

#include <thread>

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

TEST(Libraries, SeveralThreadsCanRedirectAtOnce) {
  const std::string path = BUILD_FOLDER "/lib/libwithout_plt.so";
  const SharedLibrary library(path, SharedLibrary::Binding::now);
  int (*const one)() = [] { return -7; };
  int (*const other)() = [] { return -8; };
  const auto redirect = [&] {
    for (int i = 0; i < 20000; ++i)
      redirect_imports(path, {"getpid"}, reinterpret_cast<void*>(i % 2 == 0 ? other : one));
  };
  std::thread beside(redirect);
  redirect();
  beside.join();
  EXPECT_EQ(library.function<int()>("own_process")(), -7);
}

}  // namespace
}  // namespace clkiln
