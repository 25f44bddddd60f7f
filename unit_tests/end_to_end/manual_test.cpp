// The commands of the README and the guides work as they are printed, and the manual's links lead somewhere.
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

/// The lines after each prompt, with those that go on a line which ends in a backslash.
Strings commands_in(const std::string& page) {
  Strings commands;
  for (const std::string& line : split(replace_all(page, "\\\n", ""), "\n")) {
    if (line.starts_with("$ ")) commands.push_back(line.substr(2));
  }
  return commands;
}

/// A shell script that ends at the first command whose status is another than the page says.
std::string script_of(const std::string& page) {
  std::string script;
  for (const std::string& command : commands_in(page)) {
    const bool rests_on_time = contains(command, "--max-slowdown");
    const char* statuses = rests_on_time ? "0|1" : command.ends_with("# fails") ? "1" : "0";
    script += fmt::format("{}\ncase $? in {}) ;; *) echo {}; exit 1 ;; esac\n", command, statuses,
                          shell_quoted("unexpected status: " + command));
  }
  return script;
}

class Manual : public Machine {
 protected:
  void follow(const std::string& name) {
    const std::string page = read_file(SOURCE_FOLDER "/" + name);
    ASSERT_GE(commands_in(page).size(), 3U);
    const Ran ran = execute({"bash", "-c", script_of(page)}, {"PATH=" BUILD_FOLDER "/bin:" + variable("PATH")});
    EXPECT_EQ(ran.status, 0) << ran.output << ran.errors;
    EXPECT_THAT(ran.errors, Not(testing::ContainsRegex("[0-9] errors?:|is ignored")));
  }
};

TEST_F(Manual, TheReadmeRuns) {
  NEEDS(!lacks("clFFT-client"), "clFFT");
  follow("README.md");
}

TEST_F(Manual, TheGuideToAFasterCiRuns) {
  NEEDS(!lacks("clFFT-client"), "clFFT");
  follow("docs/faster-ci.md");
}

TEST_F(Manual, TheGuideForAClusterRuns) {
  NEEDS(!lacks("clFFT-client"), "clFFT");
  follow("docs/cluster.md");
}

TEST_F(Manual, TheGuideToWorkOnAKernelRuns) {
  NEEDS(!lacks("ffmpeg") && !lacks("oclgrind"), "ffmpeg and Oclgrind");
  follow("docs/tuning.md");
}

Strings anchors_of(const std::string& page) {
  Strings anchors;
  for (const std::string& line : split(page, "\n")) {
    if (!line.starts_with('#') || !contains(line, "# ")) continue;
    std::string anchor = replace_all(lower_case(line.substr(line.find(' ') + 1)), " ", "-");
    std::erase_if(anchor, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '_'; });
    const auto earlier = std::ranges::count(anchors, anchor);
    anchors.push_back(earlier > 0 ? fmt::format("{}-{}", anchor, earlier) : anchor);
  }
  return anchors;
}

TEST(ManualPages, LinkOnlyToWhatIsThere) {
  Strings pages{SOURCE_FOLDER "/README.md", SOURCE_FOLDER "/CONTRIBUTING.md", SOURCE_FOLDER "/CHANGELOG.md"};
  for (const std::string& name : list_folder(SOURCE_FOLDER "/docs")) pages.push_back(SOURCE_FOLDER "/docs/" + name);
  for (const std::string& path : pages) {
    const std::string page = read_file(path);
    for (size_t at = page.find("]("); at != std::string::npos; at = page.find("](", at + 1)) {
      const std::string link = page.substr(at + 2, page.find(')', at) - at - 2);
      if (page[at - 1] == '[') continue;  // a lambda
      const size_t mark = link.find('#');
      const std::string target = mark == 0 ? path : path_from(folder_of(path), link.substr(0, mark));
      ASSERT_TRUE(exists(target)) << path << ": " << link;
      if (mark == std::string::npos) continue;
      EXPECT_EQ(std::ranges::count(anchors_of(read_file(target)), link.substr(mark + 1)), 1) << path << ": " << link;
    }
  }
}

}  // namespace
}  // namespace clkiln
