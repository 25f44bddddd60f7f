# Writes OUTPUT, which defines source_digest() from the files that LIST names.
file(STRINGS ${LIST} sources ENCODING UTF-8)
set(digest "")
foreach(source IN LISTS sources)
  file(SHA256 ${source} one)
  string(SHA256 digest "${digest}${one}")
endforeach()
file(WRITE ${OUTPUT} "#include \"runtime/support/source_digest.h\"\n"
                     "std::string_view clkiln::source_digest() { return \"${digest}\"; }\n")
