// source_dir and debug, in applications that keep the binaries of their programs.
#include "runtime/drivers/binaries.h"
#include "tools/lib/binaries/reading.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

template <typename Base>
class WithSources : public Base {
 protected:
  Strings editing() const { return {"CLKILN_SOURCE_DIR=" + this->path("sources")}; }
  std::string saved_source() const { return this->path("sources/" + list_folder("sources").at(0)); }
  void edit_to_give_8() { this->write(saved_source(), "#define V 8\n" + writes_v); }

  const Script builds_and_keeps_{{"source", "p", writes_7}, {"build", "p", ""}, {"save", "p", "kept"}, {"run", "p"}};
  const Script loads_{{"load", "p", "kept"}, {"build", "p", ""}, {"run", "p"}};
};
using OwnBinaries = WithSources<OnEachDriver>;
ON_EACH_DRIVER(OwnBinaries);
using OwnBinariesOnPocl = WithSources<Machine>;

TEST_P(OwnBinaries, AnEditReachesAKeptBinaryAndNeverGetsIntoOne) {
  // For a device that is absent, a launch can only show the binary that the application gets.
  const int edited = driver().lists_devices ? 8 : 7;
  layered(builds_and_keeps_);
  expect_result(layered(loads_, editing()), 7);
  edit_to_give_8();
  expect_result(layered(loads_, editing()), edited);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("in place of the application's binary"));
  expect_result(layered(builds_and_keeps_, editing()), edited);
  expect_result(bare(application(loads_)), 7);
  expect_result(layered(loads_, editing()), edited);
}

TEST_F(OwnBinariesOnPocl, TheSameHoldsForAProgramThatIsLinkedOfOneSource) {
  const Script links{{"source", "a", writes_v},
                     {"compile", "a", "-DV=7"},
                     {"link", "p", "", "a"},
                     {"save", "p", "kept"},
                     {"run", "p"}};
  layered(links, editing());
  write(saved_source(), replace_all(writes_v, "V", "V + 1"));
  expect_result(layered(links, editing()), 8);
  expect_result(bare(application(loads_)), 7);
  expect_result(layered(loads_, editing()), 8);
}

TEST_F(OwnBinariesOnPocl, GdbStopsInAKeptBinaryWhichHoldsNoDebugCode) {
  bare(application(builds_and_keeps_));
  const auto plain = comparable_parts(read_file("kept"));
  layered(builds_and_keeps_, {"CLKILN_DEBUG=on"});
  for (const auto& [name, bytes] : comparable_parts(read_file("kept"))) EXPECT_TRUE(plain.at(name) == bytes) << name;
  const Ran ran =
      clkiln(joined({"debug", "-batch", "-ex", "break k", "-ex", "run", "-ex", "continue", "--"}, application(loads_)));
  EXPECT_THAT(ran.output, AllOf(HasSubstr("2\tkernel void k("), HasSubstr("result 7"))) << ran.errors;
}

TEST_F(OwnBinariesOnPocl, WhatCannotBeDoneIsSaidAtTheTime) {
  variables_ = joined(variables_, rusticl().variables);
  bare(application(builds_and_keeps_));
  const Ran unknown = layered(Script{loads_[0], loads_[1], loads_[0], loads_[1], loads_[2]}, editing());
  expect_result(unknown, 7);
  EXPECT_THAT(split(unknown.errors, "\n"), ElementsAre(HasSubstr("clkiln has not seen its source")));

  const Script broken{{"source", "p", "wrong"}, {"build", "p", ""}, {"run", "p"}, {"save", "p", "kept"}};
  layered(broken, editing());
  edit_to_give_8();
  const Ran mended = layered(broken, editing());
  EXPECT_THAT(mended.output, AllOf(HasSubstr("result 8"), Not(HasSubstr("binaries some"))));
  EXPECT_THAT(mended.errors, HasSubstr("the application gets no binary"));
  EXPECT_THAT(clkiln({"env"}, editing()).output, HasSubstr("PYOPENCL_NO_CACHE"));
}

TEST_F(OwnBinariesOnPocl, WithPyOpenClsDefaultsAnEditActsAndIsGoneWithItsFile) {
  NEEDS(execute({"/usr/bin/python3", "-c", "import pyopencl"}).status == 0, "PyOpenCL");
  variables_.push_back("XDG_CACHE_HOME=" + path("own"));
  const Strings python{"/usr/bin/python3", "-c", R"(
import sys, numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
out = pyopencl.array.to_device(queue, numpy.zeros(1, "i"))
pyopencl.Program(queue.context, sys.argv[1]).build().k(queue, (1,), (1,), out.data)
print("result", out.get()[0])
)",
                       writes_7};
  expect_result(layered(python, editing()), 7);
  ASSERT_TRUE(exists("own/pyopencl"));
  edit_to_give_8();
  expect_result(layered(python, editing()), 8);
  remove_tree("own/pyopencl");
  expect_result(layered(python, editing()), 8);
  expect_result(bare(python), 7);
  remove_tree(saved_source());
  expect_result(layered(python, editing()), 7);
}

}  // namespace
}  // namespace clkiln
