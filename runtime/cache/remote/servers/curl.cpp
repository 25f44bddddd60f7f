#include "runtime/cache/remote/servers/curl.h"

#include <dlfcn.h>

#include <memory>

namespace clkiln {

void* curl_function(const char* name) {
  static void* const library = dlopen("libcurl.so.4", RTLD_LAZY);
  if (library == nullptr) fail("libcurl is not installed");
  return dlsym(library, name);
}

Url parse_url(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(CLKILN_CURL(curl_url)(), CLKILN_CURL(curl_url_cleanup));
  if (const CURLUcode code =
          CLKILN_CURL(curl_url_set)(url.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME))
    fail("its address is not valid: {}", CLKILN_CURL(curl_url_strerror)(code));
  const auto part = [&](CURLUPart which) {
    char* value = nullptr;
    CLKILN_CURL(curl_url_get)(url.get(), which, &value, CURLU_URLDECODE);
    const std::unique_ptr<char, void (*)(void*)> owned(value, CLKILN_CURL(curl_free));
    return std::string(value != nullptr ? value : "");
  };
  return {part(CURLUPART_USER), part(CURLUPART_PASSWORD), part(CURLUPART_HOST), part(CURLUPART_PORT),
          part(CURLUPART_PATH)};
}

}  // namespace clkiln
