// A fixture for machines that share builds. A machine here is a cache folder and a set of keys.
#pragma once

#include "runtime/cache/store/store.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"
#include "unit_tests/support/server.h"

namespace clkiln {

class Remotes : public Machine {
 protected:
  void SetUp() override {
    Machine::SetUp();
    clkiln({"keygen", "site"});
    write("site.pub", "\xef\xbb\xbf" + replace_all(read_file("site.pub"), "\n", "\r\n"));
    variables_.emplace_back("CLKILN_REMOTE_TIMEOUT=20s");  // a busy machine must not decide a test
  }
  Strings writer(const std::string& remote) const {
    return {"CLKILN_REMOTE=" + remote, "CLKILN_CACHE_DIR=" + path("writer"), "CLKILN_SIGNING_KEY=" + path("site.key")};
  }
  /// With an empty cache.
  Strings reader(const std::string& remote) const {
    remove_tree(cache().root());
    return {"CLKILN_REMOTE=" + remote, "CLKILN_TRUSTED_KEYS=" + path("site.pub")};
  }
  void expect_sharing(const std::string& remote) {
    const Ran first = layered(ffmpeg_filters, writer(remote));
    const Ran second = layered(ffmpeg_filters, reader(remote));
    EXPECT_THAT(first.output, StartsWith("MD5="));
    EXPECT_EQ(second.output, first.output);
    EXPECT_EQ(second.compiles, 0U) << clkiln({"explain"}).output;
    EXPECT_THAT(clkiln({"config"}, writer(remote)).output, Not(HasSubstr("s3cret")));
    EXPECT_EQ(execute({"grep", "-r", "s3cret", "writer", "cache"}).status, 1);
  }
  void expect_counted_miss(const Strings& variables, const std::string& cause) {
    const Ran ran = layered(seven_, variables);
    expect_result(ran, 7);
    EXPECT_EQ(ran.compiles, 1U);
    EXPECT_EQ(counters().errors, 1);
    EXPECT_THAT(clkiln({"explain"}).output, HasSubstr(cause));
  }
  /// The file in the folder `shared` that holds the one entry of `script`.
  std::string uploaded(const Script& script) {
    layered(script, writer("file://" + path("shared")));
    const std::string key = stored_files(CacheFolder(path("writer")), Part::entries).at(0).key;
    return fmt::format("shared/{}/{}", key.substr(0, 2), key);
  }
  /// In tls.pem and tls.key.
  void make_certificate() {
    execute(
        split("openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.pem -subj /CN=test -addext "
              "subjectAltName=IP:127.0.0.1",
              " "));
  }
  const Script seven_{{"result", writes_7, ""}};
};

class QuickRemotes : public Remotes {
  /// Mesa writes its files in its own time, and an entry that gains some is uploaded again.
  TestDriver driver() const override {
    TestDriver without_files = rusticl();
    without_files.variables.emplace_back("MESA_SHADER_CACHE_DISABLE=true");
    return without_files;
  }
};

}  // namespace clkiln
