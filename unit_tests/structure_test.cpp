// The rules of docs/architecture.md about what may know of what.
#include <filesystem>

#include "runtime/cache/layout.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

/// From the lowest to the highest.
const Strings folders_in_order{"runtime/support/",   "runtime/model/",      "runtime/drivers/",
                               "runtime/cache/",     "runtime/jobs/",       "runtime/compiler_interface/",
                               "runtime/pipeline/",  "runtime/program/",    "layer/",
                               "tools/lib/os/",      "tools/lib/binaries/", "instruments/",
                               "tools/lib/upkeep/",  "tools/lib/transfer/", "tools/lib/scheduling/",
                               "tools/lib/machine/", "tools/lib/offline/",  "tools/lib/inspection/",
                               "tools/lib/checks/",  "tools/lib/replay/",   "tools/worker/",
                               "tools/command/"};

size_t level_of(const std::string& path) {
  if (contains(path, "/late_code/")) return level_of("runtime/pipeline/");
  return std::ranges::find_if(folders_in_order, [&](const std::string& folder) { return path.starts_with(folder); }) -
         folders_in_order.begin();
}

/// The path and text of each source file of the product.
std::map<std::string, std::string> product_sources() {
  std::map<std::string, std::string> files;
  for (const char* top : {"/runtime", "/layer", "/instruments", "/tools"}) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(SOURCE_FOLDER + std::string(top))) {
      if (matches_any({"*.h", "*.cpp"}, file.path().string()))
        files[file.path().lexically_relative(SOURCE_FOLDER)] = read_file(file.path());
    }
  }
  EXPECT_GT(files.size(), 100U);
  return files;
}

TEST(Structure, AFolderUsesOnlyThoseBelowItAndThePipelineKnowsNoDriver) {
  for (const auto& [path, text] : product_sources()) {
    EXPECT_LT(level_of(path), folders_in_order.size()) << path;
    for (const std::string& line : split(text, "\n")) {
      if (!matches_any({"runtime/*", "layer/*", "instruments/*", "tools/*"},
                       line.starts_with("#include \"") ? line.substr(10) : ""))
        continue;
      EXPECT_LE(level_of(line.substr(10)), level_of(path)) << path << ": " << line;
      const bool of_one_driver = contains(line, "runtime/drivers/") && std::ranges::count(line, '/') > 2;
      EXPECT_TRUE(!of_one_driver || matches_any({"runtime/drivers/*", "layer/attaching.cpp", "layer/launches.cpp",
                                                 "tools/lib/binaries/*", "tools/lib/upkeep/start_files.cpp",
                                                 "tools/lib/machine/target_search.cpp", "tools/worker/*"},
                                                path))
          << path << ": " << line;
    }
  }
}

TEST(Structure, OnlyTheFoldersForThatCallTheSystem) {
  Strings marks = split(
      "<sys/ <unistd.h> <fcntl.h> <dirent.h> <dlfcn.h> <link.h> <poll.h> <pthread.h> <sched.h> <signal.h> "
      "<spawn.h> <glob.h> <cerrno> <csignal> <filesystem> <fstream>",
      " ");
  // The standard library's headers declare many of the calls too, so the headers alone would not tell.
  for (const std::string& call :
       split("getpid geteuid unlink rename rmdir mkdir chdir chmod access fork kill alarm _exit setenv "
             "unsetenv putenv getenv stat fopen fcntl dup2 lseek isatty usleep syscall",
             " ")) {
    for (const char before : {' ', '(', '!', ':'}) marks.push_back(before + call + "(");
  }
  for (const auto& [path, text] : product_sources()) {
    if (contains(path, "/os/")) continue;
    for (const std::string& mark : marks) EXPECT_EQ(find_in(text, mark), std::string::npos) << path << ": " << mark;
  }
}

TEST(Structure, TheFormatsPageHasEachPartOfTheCache) {
  const std::string page = read_file(SOURCE_FOLDER "/docs/formats.md");
  for (const PartRow& row : layout) EXPECT_TRUE(contains(page, fmt::format("`{}", row.name))) << row.name;
}

}  // namespace
}  // namespace clkiln
