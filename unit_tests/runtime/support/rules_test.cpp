#include "runtime/support/rules.h"

#include "runtime/support/os/system.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

class Rules : public InFolder {
 protected:
  static Settings with(const std::string& config) {
    write("config.toml", config);
    return load_settings({"config.toml"});
  }
  static Policy policy_of(const Settings& settings, const std::string& application, const std::string& device = "") {
    return policy_for(settings, {{application}, {device}, [](const std::string& part) { return part == "mine"; }});
  }
};

TEST_F(Rules, OneCanSwitchTheCacheOnForOneApplicationOrDevice) {
  const Settings settings =
      with("mode = 'off'\n[[rule]]\napplication = 'a*'\nmode = 'on'\n[[rule]]\ndevice = 'GPU'\nmode = 'readonly'");
  EXPECT_EQ(policy_of(settings, "app").mode, Mode::on);
  EXPECT_EQ(policy_of(settings, "other").mode, Mode::off);
  EXPECT_EQ(policy_of(settings, "app", "a gpu").mode, Mode::readonly);
  EXPECT_EQ(settings.mode, Mode::on) << "the finisher must run that application's jobs";
  EXPECT_EQ(for_this_application(settings).mode, Mode::readonly);
}

TEST_F(Rules, ALaterSettingLimitsARuleAndNeverLiftsItsLimit) {
  const std::string config =
      "[[rule]]\napplication = 'a'\nmode = 'on'\nshare_sources = true\n[[rule]]\nsource = 'mine'\nbuild_ahead = "
      "false\nremote = 'off'";
  EXPECT_EQ(policy_of(with(config), "a"), (Policy{Mode::on, false, true, false}));
  set_variable("CLKILN_MODE", "off");
  set_variable("CLKILN_SHARE_SOURCES", "off");
  set_variable("CLKILN_BUILD_AHEAD", "on");
  EXPECT_EQ(policy_of(with(config), "a"), (Policy{Mode::off, false, false, false}));
}

TEST_F(Rules, ALabelTakesThePlaceOfTheProgramsNameButLiftsNoVeto) {
  set_variable("CLKILN_LABEL", "nightly");
  const Settings settings =
      for_this_application(with(fmt::format("[[rule]]\napplication = 'night*'\nbuild_ahead = "
                                            "false\n[[rule]]\napplication = '{}'\nmode = 'off'\nremote = 'off'",
                                            application_name())));
  EXPECT_EQ(widest_policy(settings), (Policy{Mode::on, false, false, false}));
}

TEST_F(Rules, OneThatCannotBeReadStopsUploadsAndSaysSo) {
  for (const char* line : {"remot = 'off'", "remote = 'file:///x'", "mode = 'of'", "application = ['a', 'b']"}) {
    const Settings settings = with(fmt::format("[[rule]]\n{}", line));
    EXPECT_TRUE(settings.keeps_builds_here());
    EXPECT_THAT(settings.problems, ElementsAre(HasSubstr("config.toml: a rule is ignored, and nothing is uploaded")));
  }
  EXPECT_THAT(with("label = ' '").problems, ElementsAre(HasSubstr("must not be empty; nothing is uploaded")));
}

}  // namespace
}  // namespace clkiln
