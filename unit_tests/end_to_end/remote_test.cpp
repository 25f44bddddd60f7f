// Machines that share builds.
#include <unistd.h>

#include "runtime/support/os/resources.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

TEST_F(Remotes, AFolderServesAnotherMachine) { expect_sharing("file://" + path("a shared folder")); }

TEST_F(Remotes, RedisServesAnotherMachine) {
  if (lacks("redis-server")) GTEST_SKIP() << "redis-server is missing";
  const int port = Listener().port;
  const Server redis({"redis-server", "--bind", "127.0.0.1", "--port", std::to_string(port), "--requirepass",
                      "s3cret@/", "--save", ""},
                     port);
  expect_sharing(fmt::format("redis://:s3cret%40/@127.0.0.1:{}/2", port));
  expect_counted_miss(reader(fmt::format("redis://:wrong@127.0.0.1:{}", port)), "refuses the password");
}

TEST_F(QuickRemotes, APlanFetchesItsEntriesInOneBatchAndServesAnotherDriverOnlyIfSigned) {
  if (lacks("redis-server")) GTEST_SKIP() << "redis-server is missing";
  const int port = Listener().port;
  const Server redis({"redis-server", "--bind", "127.0.0.1", "--port", std::to_string(port), "--save", ""}, port);
  variables_.emplace_back("CLKILN_SHARE_SOURCES=on");
  Script script;
  for (int i = 0; i < 8; ++i) script.push_back({"result", fmt::format("#define V {}\n{}", i, writes_v), ""});
  const std::string remote = fmt::format("redis://127.0.0.1:{}", port);
  const Ran first = layered(script, writer(remote));
  Relay relay(port);
  const Ran second = execute(application(script), joined(reader(fmt::format("redis://127.0.0.1:{}", relay.port)),
                                                         {"OPENCL_LAYERS=" + counting_layer + ":" + layer_file}));
  EXPECT_EQ(second.output, first.output);
  EXPECT_EQ(second.compiles, 0U);
  EXPECT_LE(relay.round_trips, 4);
  clkiln({"flush"});

  NEEDS(allowed_cores() > 1, "two cores");
  clkiln({"keygen", "stranger"});
  const auto plans_fetched = [&](const std::string& key) {
    const std::string wait = "for i in $(seq 40); do [ -d cache/plans ] || sleep 0.05; done";
    layered(Script{script[0], {"shell", wait}},
            joined(reader(remote), {pocl().variables[0], "CLKILN_TRUSTED_KEYS=" + path(key)}));
    return stored_files(cache(), Part::plans).size();
  };
  EXPECT_EQ(plans_fetched("stranger.pub"), 0U);
  EXPECT_EQ(plans_fetched("site.pub"), 1U);
}

TEST_F(Remotes, NginxServesAnotherMachineOverHttpsWithATokenAndOverHttpWithAPassword) {
  if (lacks("/usr/sbin/nginx")) GTEST_SKIP() << "nginx is missing";
  const int port = Listener().port;
  const int secure_port = Listener().port;
  make_certificate();
  write("users", "ci:{PLAIN}s3cret\n");
  write("nginx.conf", fmt::format(R"(daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; root store; dav_methods PUT; create_full_put_path on; client_max_body_size 1g; log_not_found off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server {{ listen 127.0.0.1:{}; auth_basic clkiln; auth_basic_user_file users; }}
  server {{ listen 127.0.0.1:{} ssl; ssl_certificate tls.pem; ssl_certificate_key tls.key;
           if ($http_authorization != "Bearer s3cret") {{ return 401; }} }}
}})",
                                  port, secure_port));
  const Server nginx({"/usr/sbin/nginx", "-p", path(""), "-c", "nginx.conf", "-e", "stderr"}, secure_port);
  variables_.insert(variables_.end(), {"no_proxy=*", "SSL_CERT_FILE=" + path("tls.pem")});
  expect_sharing(fmt::format("http://ci:s3cret@127.0.0.1:{}/kiln", port));
  const std::string secure = fmt::format("https://127.0.0.1:{}/kiln/", secure_port);
  expect_counted_miss(reader(secure), "status 401");
  variables_.emplace_back("CLKILN_REMOTE_TOKEN=s3cret");
  EXPECT_EQ(layered(ffmpeg_filters, reader(secure)).compiles, 0U);
}

TEST_F(Remotes, AnEntryGoesWhereItsApplicationWantsItWhoeverFlushes) {
  const std::string remote = "file://" + path("shared");
  const Strings uploading{"CLKILN_REMOTE=" + remote, "CLKILN_SIGNING_KEY=site.key"};
  const std::array locks{keep_finisher_out(), keep_finisher_out(remote)};
  const auto spool = [&](int value, const Strings& variables) {
    execute(application({{"result", writes_v, fmt::format("-DV={}", value)}}),
            joined({"OPENCL_LAYERS=" + layer_file}, variables));
  };
  spool(1, {});
  EXPECT_EQ(clkiln({"flush"}, uploading).status, 0);
  EXPECT_EQ(stored_files(cache(), Part::entries).size(), 1U);
  EXPECT_FALSE(exists("shared"));

  spool(2, uploading);
  spool(2, {});  // the same key, for nowhere
  EXPECT_EQ(clkiln({"flush"}, {"CLKILN_REMOTE=file://" + path("other"), uploading[1]}).status, 0);
  EXPECT_FALSE(exists("other"));
  EXPECT_EQ(layered(Script{{"result", writes_v, "-DV=1"}, {"result", writes_v, "-DV=2"}}, reader(remote)).compiles, 1U);
}

TEST_F(QuickRemotes, AnUploadThatNeedsASecretWaitsForAFlushThatHasIt) {
  std::atomic<int> requests = 0;
  const MockServer server([&](const std::string&) { return ++requests, MockServer::Answer("200 OK", ""); });
  const std::string remote = fmt::format("http://127.0.0.1:{}", server.port);
  const Strings uploading{"CLKILN_REMOTE=" + remote, "CLKILN_SIGNING_KEY=site.key", "CLKILN_REMOTE_TOKEN=s3cret",
                          "no_proxy=*"};
  const File lock = keep_finisher_out(remote);
  execute(application(seven_), joined({"OPENCL_LAYERS=" + layer_file}, uploading));
  EXPECT_EQ(execute({"grep", "-r", "s3cret", "cache"}).status, 1);
  const int before = requests;
  const Ran without = clkiln({"flush"});
  EXPECT_EQ(without.status, 1);
  EXPECT_THAT(without.errors, HasSubstr(remote + ": it needs a password or token"));
  EXPECT_EQ(requests, before);
  EXPECT_EQ(clkiln({"flush"}, uploading).status, 0);
  EXPECT_EQ(requests, before + 4);  // the entry, its alias, and the two records by which misses are explained
}

TEST_F(QuickRemotes, OnlyWhatATrustedKeySignedForThisKeyIsRun) {
  const std::string remote = "file://" + path("shared");
  const std::string other = read_file(uploaded({{"result", writes_v, "-DV=1"}}));
  const std::string file = uploaded(seven_);
  const std::string good = read_file(file);
  const std::string without_signature = read_file(CacheFolder(path("writer")).path(Part::entries, name_of(file)));
  for (const auto& [bytes, cause] : {std::pair{other, "signature does not fit"},
                                     {without_signature, "not signed"},
                                     {good.substr(0, 200), "cut short"}}) {
    write(file, bytes);
    expect_counted_miss(reader(remote), cause);
  }
  write(file, good);
  EXPECT_EQ(clkiln({"keygen", "site"}).status, 1);
  clkiln({"keygen", "stranger"});
  write("site.pub", read_file("stranger.pub"));
  expect_counted_miss(reader(remote), "not among trusted_keys");
  EXPECT_THAT(layered(seven_, {"CLKILN_REMOTE=" + remote}).errors, HasSubstr("it needs trusted_keys or a signing_key"));
}

TEST_F(QuickRemotes, ABadServerIsAskedOnceAndASlowTransferGoesOn) {
  variables_.insert(variables_.end(), {"no_proxy=*", "CLKILN_REMOTE_TIMEOUT=1s"});
  const std::string good = read_file(uploaded(seven_));
  const std::string header = fmt::format("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", good.size());
  const auto at = [](const char* scheme, const Listener& server) {
    return fmt::format("{}://127.0.0.1:{}", scheme, server.port);
  };
  for (const char* scheme : {"http", "redis"}) {
    const Listener silent;
    expect_counted_miss(reader(at(scheme, silent)), "did not answer");
    layered(Script{seven_[0], {"result", writes_v, "-DV=2"}}, reader(at(scheme, silent)));
    EXPECT_THAT(clkiln({"explain"}).output, testing::ContainsRegex("^[^\n]*did not answer[^\n]*\n[^\n]*was not asked"));
    EXPECT_EQ(counters().errors, 2);
  }
  const MockServer short_of_bytes([&](const File& client) { client.write(header + good.substr(0, 100)); });
  expect_counted_miss(reader(at("http", short_of_bytes)), "remote: GET");
  const MockServer endless([](const File& client) {
    for (client.write("HTTP/1.1 200 OK\r\n\r\n"); true;) client.write(std::string(4096, 'x'));
  });
  expect_counted_miss(reader(at("http", endless)), "too long");
  const MockServer slow([&](const File& client) {
    client.write(header);
    for (size_t done = 0, piece = good.size() / 15; done < good.size(); done += piece, usleep(100'000))
      client.write(good.substr(done, piece));
  });
  EXPECT_EQ(layered(seven_, reader(at("http", slow))).compiles, 0U);
}

TEST_F(QuickRemotes, AnUploadThatFailsIsToldAndTriedAgain) {
  write("blocked", "");
  Strings variables = writer("file://" + path("blocked"));
  variables.push_back("OPENCL_LAYERS=" + layer_file);
  execute(application(seven_), variables);
  EXPECT_THAT(clkiln({"flush"}, variables).errors, HasSubstr("uploading failed"));
  unlink("blocked");
  EXPECT_EQ(clkiln({"flush"}, variables).status, 0);
  EXPECT_EQ(layered(seven_, reader("file://" + path("blocked"))).compiles, 0U);
}

}  // namespace
}  // namespace clkiln
