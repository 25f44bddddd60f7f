// Servers that fail now and then.
#include "runtime/support/envelope.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

class Stumbling : public QuickRemotes {
 protected:
  void SetUp() override {
    QuickRemotes::SetUp();
    variables_.emplace_back("no_proxy=*");
    for (int i = 0; i < 4; ++i) script_.push_back({"result", fmt::format("#define V {}\n{}", i, writes_v), ""});
  }
  static std::string address_of(const Listener& server) { return fmt::format("http://127.0.0.1:{}", server.port); }
  static std::string key_in(const std::string& request) { return name_of(split(request, " ").at(1)); }
  /// As a server would that has the folder `shared`.
  static MockServer::Answer answer_from_folder(const CacheKey& key) {
    const auto bytes = read_file_if_present(fmt::format("shared/{}/{}", key.substr(0, 2), key));
    return {bytes ? "200 OK" : "404 Not Found", bytes.value_or("")};
  }

  Script script_;
};

TEST_F(Stumbling, AReadIsTriedAgainAfterEachAnswerThatAsksForThat) {
  layered(seven_, writer("file://" + path("shared")));
  std::map<CacheKey, size_t> tries;
  const Strings troubles{"503 Slow Down", "429 Too Many Requests", "500 Internal Server Error", "502 Bad Gateway"};
  const MockServer server([&](const std::string& request) {
    const size_t earlier = tries[key_in(request)]++;
    return earlier < troubles.size() ? MockServer::Answer(troubles[earlier], "") : answer_from_folder(key_in(request));
  });
  EXPECT_EQ(layered(seven_, reader(address_of(server))).compiles, 0U);
  EXPECT_EQ(counters().errors, 0);
}

TEST_F(Stumbling, OneKeyThatKeepsFailingCostsNoOtherItsHitAndAPauseBeyondTheTimeoutIsNotTaken) {
  layered(script_, writer("file://" + path("shared")));
  const CacheKey failing = read_journal(CacheFolder(path("writer"))).recent.at(1).key;
  std::map<CacheKey, size_t> tries;
  {
    const MockServer server([&](const std::string& request) {
      ++tries[key_in(request)];
      return key_in(request) == failing ? MockServer::Answer("503 Busy\r\nRetry-After: 3600", "")
                                        : answer_from_folder(key_in(request));
    });
    EXPECT_EQ(layered(script_, reader(address_of(server))).compiles, 1U);
  }
  EXPECT_EQ(counters().remote_hits, 3);
  EXPECT_EQ(counters().errors, 1);
  EXPECT_THAT(tries, testing::Each(testing::Pair(testing::_, 1U)));
}

TEST_F(Stumbling, UploadsAreTriedAgainAndOneThatKeepsFailingHoldsUpNoOther) {
  layered(script_, writer("file://" + path("shared")));
  const std::vector<StoredFile> entries = stored_files(CacheFolder(path("writer")), Part::entries);
  remove_tree("writer");
  std::set<CacheKey> tried;
  std::set<CacheKey> taken;
  {
    const MockServer server([&](const std::string& request) {
      if (request.starts_with("GET")) return MockServer::Answer("404 Not Found", "");
      if (key_in(request) == entries.at(1).key) return MockServer::Answer("503 Busy\r\nRetry-After: 3600", "");
      if (tried.insert(key_in(request)).second) return MockServer::Answer("503 Slow Down", "");
      taken.insert(key_in(request));
      return MockServer::Answer("200 OK", "");
    });
    const Ran ran = clkiln(joined({"run", "--"}, application(script_)), writer(address_of(server)));
    EXPECT_THAT(ran.errors, HasSubstr("status 503"));
  }
  EXPECT_THAT(taken, testing::IsSupersetOf({entries.at(0).key, entries.at(2).key, entries.at(3).key}));
}

TEST_F(Stumbling, RedisIsAskedAgainWhileItLoads) {
  const std::string entry = read_file(uploaded(seven_));
  int connections = 0;
  const MockServer server([&](const File& client) {
    client.write(++connections < 3 ? "-LOADING the data\r\n"
                                   : fmt::format("${}\r\n{}\r\n$-1\r\n", entry.size(), entry));
  });
  EXPECT_EQ(layered(seven_, reader(fmt::format("redis://127.0.0.1:{}", server.port))).compiles, 0U);
  EXPECT_EQ(counters().errors, 0);
}

}  // namespace
}  // namespace clkiln
