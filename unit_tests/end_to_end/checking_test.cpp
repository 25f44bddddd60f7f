// The checks that let the driver judge us must find a fault that is there: audit, compare, doctor and verify.
#include "runtime/cache/key/proof.h"
#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/libraries.h"
#include "tools/lib/checks/comparison.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

using Rebuilding = OnEachDriver;
ON_EACH_DRIVER(Rebuilding);

/// Gives the entry that was built with the options `victim` the binary of the one built with `donor`.
void swap_in_binary(const CacheFolder& cache, const std::string& victim, const std::string& donor) {
  std::map<std::string, Entry> by_options;
  for (const StoredFile& file : stored_files(cache, Part::entries)) {
    const Entry entry = read_entry(cache, file.key).value_or(Entry());
    by_options[entry.options] = entry;
  }
  by_options.at(victim).binary = by_options.at(donor).binary;
  by_options.at(victim).family = by_options.at(donor).family;
  write_entry(cache, by_options.at(victim));
}

TEST_P(Rebuilding, VerifyFindsAnEntryWithTheWrongCodeAndNoOther) {
  write("v.h", "#define V W");
  layered(Script{{"result", includes_v, "-I . -DW=1"}, {"result", includes_v, "-I . -DW=2"}});
  write("v.h", "changed since");
  const Ran right = clkiln({"verify", "--rebuild"});
  EXPECT_EQ(right.status, 0);
  EXPECT_THAT(right.output, HasSubstr("2 entries rebuilt and equal, 0 differ, 0 skipped"));

  swap_in_binary(cache(), "-I . -DW=1", "-I . -DW=2");
  const Ran wrong = clkiln({"verify", "--rebuild", "--remove"});
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.output, HasSubstr("1 entries rebuilt and equal, 1 differ"));
  EXPECT_EQ(stored_files(cache(), Part::entries).size(), 1U);
}

TEST_P(Rebuilding, ATwinThatLacksItsKernelGivesWayToARealBuild) {
  const std::string source = "kernel void NAME(global int* out) { *out = 7; }";
  layered(Script{{"result", source, "-DNAME=k"}, {"result", source, "-DNAME=other"}});
  swap_in_binary(cache(), "-DNAME=k", "-DNAME=other");
  expect_result(layered(Script{{"result", source, "-DNAME=k"}}), 7);
  EXPECT_EQ(counters().errors, 1);
  EXPECT_EQ(stored_files(cache(), Part::entries).size(), 1U);
}

class Checking : public Machine {
 protected:
  TestDriver driver() const override { return rusticl(); }
  /// From now on the driver goes by this file name, and so has another row, or none.
  void disguise_driver(const std::string& name) {
    const std::string library(trim(read_file("/etc/OpenCL/vendors/rusticl.icd")));
    write(name, read_file(library_candidates(library).at(0)));
    write("other.icd", path(name));
    variables_.push_back("OCL_ICD_VENDORS=" + path("other.icd"));
  }
  /// For a test that loads the driver itself.
  void enter_environment() {
    for (const std::string& entry : variables_)
      set_variable(std::string(variable_name(entry)), value_in({entry}, variable_name(entry)));
  }
};

TEST_F(Checking, TheAuditLetsClangLookForACudaToolkitAnywhere) {
  write("toolkit/bin/ptxas", "#!/bin/sh\n");
  ASSERT_EQ(chmod("toolkit/bin/ptxas", 0755), 0);
  write("toolkit/include/cuda.h", "#define CUDA_VERSION 11000\n");
  write("toolkit/nvvm/libdevice/libdevice.10.bc", "");
  write("toolkit/lib64/libcudart.so", "");
  assign_all(variables_, pocl().variables);
  assign(variables_, "PATH", path("toolkit/bin") + ":/usr/bin:/bin");
  const Ran ran = clkiln({"audit", "--seed", "84", "-n", "1"});  // this case reaches the linker
  EXPECT_THAT(ran.output, AllOf(HasSubstr("1 compiled"), HasSubstr("; 0 findings")));
}

TEST_F(Checking, TheAuditReportsWhatARowLacks) {
  const Ran known = clkiln({"audit", "-n", "10"});
  EXPECT_EQ(known.status, 0) << known.output;
  disguise_driver("libnovel.so");
  const Ran novel = clkiln({"audit", "-n", "10"});
  EXPECT_EQ(novel.status, 1);
  EXPECT_THAT(novel.output, AllOf(HasSubstr("variable RUSTICL_ENABLE is not in the key"),
                                  HasSubstr("opencl-c-base.h is not in the key"),
                                  HasSubstr("spirv64-mesa3d-.spv is not in the key")));
}

TEST_F(Checking, MesasBuildStandsForLibclcAndClangsHeadersAndItsFilesAreSoughtOnce) {
  enter_environment();
  const auto driver = [&] { return *find_subjects(path("cache"), "", environment()).at(0).device.driver; };
  const Driver first = driver();
  EXPECT_THAT(first.files, AllOf(Contains(testing::EndsWith("/spirv64-mesa3d-.spv")),
                                 Contains(testing::EndsWith("/include/opencl-c-base.h"))));
  EXPECT_THAT(stored_files(cache(), Part::drivers), testing::SizeIs(2));  // the paths, and the hashes of their files
  EXPECT_EQ(driver().build, first.build);
}

TEST_F(Checking, TheAuditKnowsTheHeadersOfARecordedLinksInputs) {
  write("inc/v.h", "#define V 1");
  layered(Script{{"source", "a", includes_v}, {"compile", "a", "-I " + path("inc")}, {"link", "p", "", "a"}});
  const Ran ran = clkiln({"audit", "--recorded"});
  EXPECT_THAT(ran.output, HasSubstr("2 compiled, reading 2 headers; 0 bypassed, 0 crashed the driver; 0 findings"));
}

TEST_F(Checking, TheTesterFindsADifferenceAndShrinksIt) {
  enter_environment();
  const Tester tester(find_subjects("", "", environment()).at(0),
                      {"OPENCL_LAYERS=" + layer_file, "CLKILN_ADD_OPTIONS=-DV=2"});
  const Script shortest{{"process"}, {"case", "1"}, {"result", "#ifndef V\n#define V 1\n#endif\n" + writes_v, ""}};
  Script script = shortest;
  script.insert(script.begin() + 2, {"source", "p", writes_7});
  const Comparison result = tester.compare(script);
  ASSERT_EQ(result.differences.size(), 1U);
  EXPECT_THAT(result.differences[0].description, AllOf(HasSubstr("result 1"), HasSubstr("result 2")));
  EXPECT_EQ(tester.shrink(script, "1", 100s), shortest);
}

TEST_F(Checking, AWrongScriptGetsOneLineAndTouchesNothingOutsideItsFolder) {
  for (const auto& [text, message] : {std::pair{"run p", "must start with"},
                                      {"process\ncase 1\nfrob", "no command frob"},
                                      {"process LD_PRELOAD=x\ncase 1", "not a variable of this driver's"},
                                      {"process\ncase 1\nwrite ../x y", "not inside the working folder"}}) {
    write("script", text);
    const Ran ran = clkiln({"compare", "script"});
    EXPECT_EQ(ran.status, 1) << text;
    EXPECT_THAT(ran.errors, HasSubstr(message));
  }
}

TEST_F(Checking, AnUntriedRowIsOffUntilTheDoctorHasProvedIt) {
  disguise_driver("libmali.so");
  const Script script{{"result", writes_7, ""}};
  layered(script);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("Mali is off until `clkiln doctor` has passed"));
  EXPECT_EQ(counters().bypassed, 1);

  // What the doctor leaves when all is well. The variables that it saw the compiler read count from then on.
  enter_environment();
  const std::string name = find_subjects("", "", environment()).at(0).device.driver->proof_name;
  cache().write(Part::proofs, name, seal(Proof{.variables = {"SEEN"}}));
  expect_parity(script);
  EXPECT_EQ(layered(script, {"SEEN=1"}).compiles, 1U);
  EXPECT_EQ(layered(Script{{"callbacks"}, {"source", "p", writes_7}, {"build", "p", ""}}).compiles, 1U);
}

}  // namespace
}  // namespace clkiln
