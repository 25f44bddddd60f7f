// No trouble of ours fails a build.
#include "runtime/cache/store/store.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class Faults : public Machine {
 protected:
  TestDriver driver() const override { return rusticl(); }  // the quickest
  const Script seven_{{"result", writes_7, ""}};
};

size_t lines_in(const std::string& text) { return std::ranges::count(text, '\n'); }

TEST_F(Faults, ADamagedEntryIsAMissAndIsReplaced) {
  layered(seven_);
  const std::string entry = cache().path(Part::entries, stored_files(cache(), Part::entries).at(0).key);
  std::string bytes = read_file(entry);
  bytes[bytes.size() / 2] ^= 1;
  write(entry, bytes);
  EXPECT_EQ(clkiln({"verify"}).status, 1);
  expect_result(layered(seven_), 7);
  EXPECT_EQ(counters().errors, 1);
  EXPECT_EQ(layered(seven_).compiles, 0U);
  EXPECT_EQ(clkiln({"verify"}).status, 0);
}

TEST_F(Faults, ACacheThatCannotExistGivesOneLine) {
  const Ran ran = layered(Script{seven_[0], seven_[0]}, {"CLKILN_CACHE_DIR=/dev/null/cache"});
  expect_result(ran, 7);
  EXPECT_THAT(ran.errors, StartsWith("clkiln: cache_dir: /dev/null/cache"));
  EXPECT_EQ(lines_in(ran.errors), 1U);
}

TEST_F(Faults, WithoutAHomeBuildsPassThroughSilently) {
  const Ran ran = layered(seven_, {"CLKILN_CACHE_DIR=", "HOME=", "MESA_SHADER_CACHE_DISABLE=true"});
  expect_result(ran, 7);
  EXPECT_EQ(ran.errors, "");
}

TEST_F(Faults, ABadSettingIsNamedInOneLineAndTheRestWork) {
  const Ran ran = layered(seven_, {"CLKILN_MAX_SIZE=lots"});
  EXPECT_THAT(ran.errors, HasSubstr("CLKILN_MAX_SIZE"));
  EXPECT_EQ(lines_in(ran.errors), 1U);
  EXPECT_EQ(layered(seven_).compiles, 0U);
}

TEST_F(Faults, AFileSizeLimitNeitherEndsTheApplicationNorLeavesAPart) {
  Strings limited{"prlimit", "--fsize=600"};
  std::ranges::copy(application(seven_), std::back_inserter(limited));
  expect_result(layered(limited, {"MESA_SHADER_CACHE_DISABLE=true"}), 7);
  EXPECT_THAT(stored_files(cache(), Part::entries), IsEmpty());
  EXPECT_THAT(list_folder(cache().path(Part::tmp)), IsEmpty());
  EXPECT_EQ(counters().errors, 1);
}

TEST_F(Faults, ACacheThatAllCanWriteIsNotTrusted) {
  layered(seven_);
  chmod(cache().root().c_str(), 0777);
  const Ran ran = layered(seven_);
  EXPECT_EQ(ran.compiles, 1U);
  EXPECT_THAT(ran.errors, HasSubstr("writable by all"));
}

TEST_F(Faults, AFullOrReadOnlyDiskFailsNoBuild) {
  NEEDS(execute({"unshare", "-rm", "true"}).status == 0, "namespaces");
  const auto after = [&](const std::string& mounting) {
    Strings command{"unshare", "-rm", "sh", "-c", mounting + "; \"$@\" && find cache/tmp -type f", "sh"};
    std::ranges::copy(application(seven_), std::back_inserter(command));
    return layered(command);
  };
  make_folders("cache", 0700);
  EXPECT_EQ(after("mount -t tmpfs -o size=8k,mode=700 none cache; cat /dev/zero >cache/filler").output, "result 7\n");
  layered(seven_);
  const Ran ran = after("mount --bind -o ro cache cache");
  expect_result(ran, 7);
  EXPECT_EQ(ran.compiles, 0U);
}

TEST_F(Faults, ACacheMayVanishAndDescriptorsMayBeClosed) {
  const Ran ran = layered(Script{seven_[0], {"shell", "rm -r cache"}, seven_[0]});
  EXPECT_EQ(ran.output, "result 7\nshell 0\nresult 7\n");
  Strings command{"sh", "-c", "exec \"$@\" <&- >&- 2>&-", "sh"};
  std::ranges::copy(application({{"result", writes_v, "-DV=1"}}), std::back_inserter(command));
  EXPECT_EQ(layered(command, {"CLKILN_LOG=-"}).status, 0);
  EXPECT_THAT(clkiln({"verify"}).output, StartsWith("2 entries and 2 recipes checked, 0 damaged"));
}

TEST_F(Faults, AnotherUsersCacheIsNotTrustedAndASetUidProcessIgnoresVariables) {
  NEEDS(geteuid() == 0, "root, who can give files away");
  layered(seven_);
  ASSERT_EQ(chown(cache().root().c_str(), 54321, 54321), 0);
  const Ran ran = layered(seven_);
  EXPECT_EQ(ran.compiles, 1U);
  EXPECT_THAT(ran.errors, HasSubstr("belongs to another user"));
#ifndef CLKILN_SANITIZED  // the sanitizer cannot read its own options there
  write("privileged", read_file(clkiln_path));
  ASSERT_EQ(chown("privileged", 54321, 54321), 0);
  for (const auto& [rights, mode] : {std::pair{0755, "off\n"}, {04755, "on\n"}}) {
    chmod("privileged", rights);
    EXPECT_EQ(execute({"./privileged", "config", "mode"}, {"CLKILN_MODE=off"}).output, mode);
  }
#endif
}

TEST_F(Faults, ForksExitHandlersAndUnloadingTheLoaderAreSurvived) {
  layered(seven_, pocl().variables);
  const Ran ran = layered(Script{seven_[0], {"fork", writes_7}, {"at-exit", writes_7}}, pocl().variables);
  EXPECT_EQ(ran.output, "result 7\nchildren 200\nresult 7\n");
  EXPECT_EQ(ran.status, 0);
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(execute({BUILD_FOLDER "/bin/reloading_application"}, {"OPENCL_LAYERS=" + layer_file, pocl().variables[0]})
                  .status,
              0);
}

TEST_F(Faults, ACallbackMayThrowOrEndItsThread) {
  for (int run = 0; run < 2; ++run) {
    const Ran ran = layered(Script{{"leaving-callbacks", writes_7}});
    EXPECT_EQ(ran.output, "build: caught, thread ended\ncompile: caught, thread ended\nlink: caught, thread ended\n");
    EXPECT_EQ(ran.status, 0) << ran.errors;
  }
  EXPECT_GT(counters().hits, 0);
}

TEST_F(Faults, APartOfTheCacheThatCannotBeWrittenFailsNoBuild) {
  write("v.h", "#define V 7");
  for (const PartRow& row : layout) {
    remove_tree(cache().root());
    ASSERT_EQ(cache().prepare(), "");
    ASSERT_EQ(symlink("/dev/null/nothing", cache().path(row.part).c_str()), 0);
    const Ran ran = execute(application({{"result", includes_v, "-I ."}}), {"OPENCL_LAYERS=" + layer_file});
    EXPECT_EQ(ran.output, "result 7\n") << row.name;
    const bool needed =
        matches_any({"entries", "pieces", "uses", "recipes", "aliases", "headers", "tmp", "clkiln-gauge"}, row.name);
    EXPECT_EQ(counters().errors > 0, needed) << row.name;
  }
}

TEST_F(Faults, TheLayerWorksBelowAnotherToo) {
  for (int run = 0; run < 2; ++run)
    expect_result(execute(application(seven_), {fmt::format("OPENCL_LAYERS={}:{}", layer_file, counting_layer)}), 7);
  EXPECT_EQ(counters().hits, 1);
}

TEST_F(Faults, EachLimitIsNamedUnderACapOnMemoryAndTime) {
  const auto capped = [&](const Strings& arguments) {
    Strings command{"prlimit", "--as=1000000000", "--cpu=20", clkiln_path};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Ran ran = execute(command);
    EXPECT_EQ(ran.status, 1);
    return ran.output + ran.errors;
  };
  std::string wide;
  for (int i = 0; i <= 10'000; ++i) {
    write(fmt::format("w{}.h", i), "");
    wide += fmt::format("#include \"w{}.h\"\n", i);
  }
  for (int i = 0; i <= 200; ++i) write(fmt::format("d{}.h", i), fmt::format("#include \"d{}.h\"\n", i + 1));
  write("wide.cl", wide);
  write("deep.cl", "#include \"d0.h\"");
  write("includer.cl", "#include \"huge.cl\"");
  const std::string entry = cache().path(Part::entries, std::string(64, 'a'));
  make_folders(cache().root(), 0700);
  make_folders(folder_of(entry));
  execute({"truncate", "--size=1100M", "huge.cl", entry});
  for (const auto& [file, limit] : {std::pair{"wide.cl", "10000 headers"},
                                    {"deep.cl", "200 nested"},
                                    {"huge.cl", "256 MiB"},
                                    {"includer.cl", "256 MiB"}}) {
    EXPECT_THAT(capped({"build", "--target=dg2", file}), HasSubstr(limit));
  }
  EXPECT_THAT(capped({"verify"}), HasSubstr("over the limit of 1.0 GiB"));
}

TEST_F(Faults, EachModeDoesWhatItSays) {
  EXPECT_EQ(layered(seven_, {"CLKILN_MODE=readonly"}).compiles, 1U);
  EXPECT_EQ(layered(seven_).compiles, 1U);
  EXPECT_EQ(layered(seven_, {"CLKILN_MODE=readonly"}).compiles, 0U);
  EXPECT_EQ(layered(seven_, {"CLKILN_MODE=off"}).compiles, 1U);
  EXPECT_EQ(layered(seven_, {"CLKILN_MODE=refresh"}).compiles, 1U);
  EXPECT_EQ(layered(seven_).compiles, 0U);
  EXPECT_EQ(layered(seven_, {"CLKILN_CACHE_DIR=" + path("other"), "CLKILN_READONLY_DIRS=" + cache().root()}).compiles,
            0U);
}

TEST_F(Faults, TheLibraryExportsOnlyTheLayerEntryPoints) {
  EXPECT_EQ(execute({"nm", "-D", "--defined-only", "--format=just-symbols", layer_file}).output,
            "clDeinitLayer\nclGetLayerInfo\nclInitLayer\nclInitLayerWithProperties\n");
}

}  // namespace
}  // namespace clkiln
