// What the admin of a site does: rules, logins, shards and metrics.
#include <nlohmann/json.hpp>

#include "tools/lib/os/links_and_paths.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

class Site : public QuickRemotes {
 protected:
  void configure(const std::string& text) {
    write("config/clkiln/config.toml", text);
    variables_.push_back("XDG_CONFIG_HOME=" + path("config"));
  }
  static Strings marked(const std::string& mark) {
    return {"result", fmt::format("enum {{ {} }};\n{}", mark, writes_7), "-D" + mark + "_option"};
  }
  std::string remote() const { return "file://" + path("shared"); }
  bool holds(const std::string& folder, const std::string& text) {
    return execute({"grep", "-rq", text, folder}).status == 0;
  }
  std::string listing(const std::string& folder) {
    return execute({"sh", "-c", R"(find "$0" -printf '%p %m %U:%G %n %l\n' -type f -exec md5sum {} + | sort)", folder})
        .output;
  }
};

TEST_F(Site, RulesKeepOneApplicationOrSourceFromTheRemoteAlsoInAPush) {
  layered(Script{marked("older")}, {"CLKILN_LABEL=private", "CLKILN_CACHE_DIR=" + path("writer")});
  configure(
      "share_sources = true\n[[rule]]\napplication = 'priv*'\nremote = 'off'\n[[rule]]\nsource = 'hush'\nremote = "
      "'off'\n"
      "[[rule]]\napplication = 'closed'\nshare_sources = false\n[[rule]]\napplication = 'exempt'\nmode = 'off'\n");
  for (const std::string label : {"private", "closed", "exempt"})
    layered(Script{marked(label + "_a"), marked(label + "_b")}, joined(writer(remote()), {"CLKILN_LABEL=" + label}));
  layered(Script{marked("open_a"), marked("hush"), marked("open_b")}, writer(remote()));
  EXPECT_THAT(clkiln({"push"}, writer(remote())).output, HasSubstr("0 entries uploaded, 4 there already"));
  for (const char* text : {"older", "private", "hush", "exempt", "enum { closed"})
    EXPECT_FALSE(holds("shared", text)) << text;
  for (const char* text : {"enum { open_b", "closed_b_option"}) EXPECT_TRUE(holds("shared", text)) << text;
  EXPECT_FALSE(holds("writer", "exempt"));
  EXPECT_THAT(clkiln({"config"}).output, HasSubstr("source = \"hush\""));
}

TEST_F(Site, ClearAndTrimForgetOneApplicationAndLeaveTheOthers) {
  write("v.h", "#define V 7 // hush header");
  const Script theirs{marked("hush"),         {"result", includes_v, "-I ."}, {"source", "p", "hush fails"},
                      {"build", "p", ""},     {"source", "q", writes_7},      {"build", "q", "-Dhush"},
                      {"save", "q", "binary"}};
  layered(Script{marked("other"), marked("further")});
  for (const char* command : {"clear", "trim"}) {
    clkiln(joined({"run", "--profile", "--"}, application(theirs)), {"CLKILN_LABEL=hush job"});
    layered(Script{marked("hush")}, {"CLKILN_LABEL=hush job", "CLKILN_DEBUG=on"});
    clkiln({"stats", "--zero"});
    EXPECT_THAT(clkiln({"trim", "--application", "hush*", "--max-age", "1d"}).output, StartsWith("0 entries"));
    EXPECT_THAT(clkiln({command, "--application", "hush*"}).output, StartsWith("4 entries"));
    EXPECT_EQ(execute({"grep", "-rl", "hush", "cache"}).output, "");
  }
  EXPECT_EQ(layered(Script{marked("other"), marked("further")}).compiles, 0U);
  EXPECT_EQ(split(clkiln({"explain", "--outcome", "miss"}).output, "\n").size(), 2U);
  EXPECT_EQ(clkiln({"clear", "--application", ""}).status, 2);
}

TEST_F(Site, ShardsBuildEachRecipeOnceAndFillTheRemote) {
  const Script programs{marked("a"),          marked("b"),           marked("c"), {"source", "o", writes_7},
                        {"compile", "o", ""}, {"link", "p", "", "o"}};
  layered(programs);
  clkiln({"export", "--recipes-only", "recipes"});
  const auto shard = [&](const std::string& which, const std::string& folder) {
    return clkiln({"warm", "--shard", which, "-j", "1", "recipes"},
                  joined(writer(remote()), {"CLKILN_CACHE_DIR=" + path(folder)}));
  };
  const Strings lines = split(shard("0/2", "one").output + shard("1/2", "two").output, "\n");
  EXPECT_EQ(std::ranges::count_if(lines, [](const std::string& line) { return line.starts_with("built "); }), 5);
  EXPECT_THAT(shard("0/1", "three").output, HasSubstr("0 built, 5 there already, 0 skipped, 0 failed"));
  remove_tree("shared");
  EXPECT_THAT(shard("0/1", "three").output, HasSubstr("0 built"));
  EXPECT_EQ(layered(programs, reader(remote())).compiles, 0U);
  const Ran outside = shard("2/2", "one");
  EXPECT_EQ(outside.status, 2);
  EXPECT_THAT(split(outside.errors, "\n"), ElementsAre(HasSubstr("the last is 1")));
}

TEST_F(Site, MetricsHoldWhatTheJsonHoldsAndALabelStaysText) {
  const std::string label = "<b>\"a\\\nb";
  layered(seven_, joined(writer(remote()), {"CLKILN_LABEL=" + label}));
  const Strings variables = reader(remote());
  for (const char* ending : {"\xff", "\xfe"})
    layered(Script{seven_[0], marked("a")}, joined(variables, {"CLKILN_LABEL=" + label + ending}));
  ASSERT_EQ(clkiln({"stats", "--prometheus", "-o", "clkiln.prom"}).status, 0);
  EXPECT_THAT(
      split(read_file("clkiln.prom"), "\n"),
      testing::IsSupersetOf(
          {"clkiln_hits_total{source=\"local\"} 2", "clkiln_hits_total{source=\"remote\"} 1", "clkiln_errors_total 0",
           "clkiln_application_builds_total{application=\"<b>\\\"a\\\\\\nb\xef\xbf\xbd\",outcome=\"hit\"} 3"}));
  const auto stats = nlohmann::json::parse(clkiln({"stats", "--json"}).output);
  EXPECT_EQ(stats.at("miss_causes").front(), 1);
  EXPECT_EQ(stats.at("applications").at(label + "\xef\xbf\xbd").at("miss"), 1);
  clkiln({"report", "-o", "report.html"});
  const auto names_entry = [&](size_t index) {
    return HasSubstr("<small>key " + stored_files(cache(), Part::entries).at(index).key.substr(0, 8));
  };
  EXPECT_THAT(read_file("report.html"),
              AllOf(Not(HasSubstr("<b>\"a")), HasSubstr("lane axis"), testing::AnyOf(names_entry(0), names_entry(1))));
  EXPECT_THAT(clkiln({"stats", "--prometheus", "--zero"}).output, Not(HasSubstr("cause=")));
  NEEDS(!lacks("promtool"), "promtool");
  const Ran checked = execute({"sh", "-c", "promtool check metrics <clkiln.prom"});
  EXPECT_EQ(checked.status, 0) << checked.errors;
}

TEST_F(Site, AfterEnableALoginHitsAndDisableLeavesTheHomeAsItWas) {
  write("dotfiles/profile", "export OPENCL_LAYERS=" + shell_quoted(counting_layer));
  set_rights("dotfiles/profile", 0640);
  make_folders("my home");
  add_symbolic_link(path("dotfiles/profile"), "my home/.bash_profile");
  variables_.insert(variables_.end(), {"HOME=" + path("my home"), "XDG_CONFIG_HOME=", "SHELL=/bin/fish",
                                       "OPENCL_LAYERS=", "XDG_CACHE_HOME=" + path("own")});
  const std::string before = listing("my home") + listing("dotfiles");
  EXPECT_THAT(clkiln({"enable"}).output, HasSubstr("written: " + path("my home/.bash_profile")));
  EXPECT_THAT(clkiln({"enable"}).output, Not(HasSubstr("written")));
  const Strings login =
      joined({"bash", "-lc", R"(. ~/.profile; echo "$OPENCL_LAYERS"; exec "$@")", "-"}, application(seven_));
  EXPECT_THAT(execute(login).output, HasSubstr(layer_file + ":" + counting_layer + "\n"));
  expect_result(execute(joined({"bash", "-lc", R"("$@")", "-"}, application(seven_))), 7);
  EXPECT_EQ(counters().hits, 1);
  EXPECT_THAT(clkiln({"disable"}).output, HasSubstr("removed: " + path("my home/.profile")));
  EXPECT_EQ(listing("my home") + listing("dotfiles"), before);
  EXPECT_THAT(clkiln({"disable"}).output, HasSubstr("nothing to undo"));
}

class Logins : public Site {
 protected:
  void SetUp() override {
    Site::SetUp();
    make_folders("home");
    variables_.insert(variables_.end(), {"HOME=" + path("home"), "XDG_CONFIG_HOME=", "ZDOTDIR=", "SHELL=/bin/fish"});
  }
  void in_home(const std::string& script) { ASSERT_EQ(execute({"sh", "-ec", "cd home; " + script}).status, 0); }
  void expect_failure_without_change(const Strings& command, const std::string& cause) {
    const std::string before = listing("home");
    const Ran ran = execute(command);
    EXPECT_EQ(ran.status, 1);
    EXPECT_THAT(ran.errors, HasSubstr(cause));
    EXPECT_EQ(listing("home"), before);
  }
};

TEST_F(Logins, OneFileThatCannotBeWrittenLeavesAllAsTheyWere) {
  for (const auto& [script, cause] :
       {std::pair{"ln -s away .profile", ".profile: it is a link whose target is missing"},
        {"ln -s away .bash_profile", ".bash_profile: it is a link whose target is missing"},
        {"ln -s away .config", ".config: it is a link whose target is missing"},
        {"mkfifo pipe; ln -s pipe .bash_profile", ".bash_profile: not a regular file"},
        {"printf own >.bash_login; touch .config", "Not a directory"}}) {
    SCOPED_TRACE(script);
    remove_tree("home");
    make_folders("home");
    in_home(script);
    const std::string before = listing("home");
    expect_failure_without_change({clkiln_path, "enable"}, cause);
    EXPECT_EQ(clkiln({"disable"}).status, 0);
    EXPECT_EQ(listing("home"), before);
  }
}

TEST_F(Logins, AWriteThatStopsHalfwayIsTakenBack) {
  write("home/.bash_profile", std::string(4000, '#'));
  expect_failure_without_change({"prlimit", "--fsize=4096", clkiln_path, "enable"}, "File too large");
}

TEST_F(Logins, DisableChangesNothingIfOneFileHasLostItsLastMark) {
  clkiln({"enable"});
  in_home("sed -i '$d' .profile");
  expect_failure_without_change({clkiln_path, "disable"}, "remove the others by hand");
}

TEST_F(Logins, AFileKeepsItsOtherNamesAndItsOwner) {
  in_home("echo own >kept; ln kept .profile; ln -s .profile .bash_profile; chown 1:2 kept || true");
  const std::string before = listing("home");
  clkiln({"enable"});
  EXPECT_THAT(read_file("home/kept"), HasSubstr(layer_file));
  clkiln({"disable"});
  EXPECT_EQ(listing("home"), before);
}

TEST_F(Logins, DisableKeepsALinkThatHasTakenThePlaceOfANewFileAndNamesOneThatLeadsNowhere) {
  clkiln({"enable"});
  in_home("mv .profile adopted; ln -s adopted .profile; ln -s away .zprofile");
  EXPECT_THAT(clkiln({"disable"}).output, HasSubstr("its target is missing: " + path("home/.zprofile")));
  EXPECT_THAT(list_folder("home"), ElementsAre(".profile", ".zprofile", "adopted"));
  EXPECT_EQ(read_file("home/adopted"), "");
}

TEST_F(Site, EnableForTheSystemUsesWhatTheLoaderReadsAndLeavesNothing) {
  NEEDS(has_namespaces(), "namespaces");
  write("etc/profile.d/other.sh", "");
  write("new/libOpenCL.so.1", "OPENCL_LAYERS OPENCL_LAYER_PATH");
  const std::string before = listing("etc");
  const auto as_admin = [&](const std::string& command, const Strings& variables) {
    // The checkout may lie in a folder that is closed to others.
    return with_own_mounts(
        fmt::format(R"(mount --bind etc /etc && mount --bind "${{0%/bin/*}}" /mnt && /mnt/bin/clkiln {} --system)",
                    command),
        {}, variables);
  };
  for (const auto& [folder, file] :
       {std::pair{"", "etc/profile.d/clkiln.sh"}, {"new", "etc/OpenCL/layers/clkiln.lay"}}) {
    const Ran ran = as_admin("enable", {"LD_LIBRARY_PATH=" + path(folder)});
    EXPECT_THAT(read_file_if_present(file).value_or(ran.errors), HasSubstr("/mnt/lib/libclkiln.so"));
    as_admin("disable", {});
    EXPECT_EQ(listing("etc"), before);
  }
}

}  // namespace
}  // namespace clkiln
