# For rattler-build, which `scripts/package conda` runs with the version.
# conda-forge has no IGC to build against, so in this package an Intel GPU's own driver compiles.
package:
  name: clkiln
  version: ${{ env.get("CLKILN_VERSION") }}

source:
  path: ../..

build:
  script:
    # conda-forge's minizip is shared, and so needs the shared zlib.
    - cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_UNITY_BUILD=ON -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX"
      -DLIBRARY_z="$PREFIX/lib/libz.so"
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build --strip
    - install -D -m 644 packaging/conda/activate.sh "$PREFIX/etc/conda/activate.d/clkiln.sh"
    - install -D -m 644 packaging/conda/deactivate.sh "$PREFIX/etc/conda/deactivate.d/clkiln.sh"

requirements:
  build:
    - gcc_linux-64 13.*
    - gxx_linux-64 13.*
    - sysroot_linux-64 2.28.*
    - cmake >=3.25
    - ninja
  host:
    - cli11
    - fmt
    - libarchive
    - libcurl
    - libhiredis
    - libsodium
    - minizip
    - msgpack-cxx
    - mujs
    - nlohmann_json
    - opencl-headers
    - tomlplusplus
    - xxhash
    - zlib
    - zstd
  run:
    - ocl-icd >=2.3
  # These are linked in.
  ignore_run_exports:
    from_package: [fmt, libarchive, tomlplusplus, xxhash]

tests:
  - script:
      - clkiln --version
      - test "$OPENCL_LAYERS" = "$CONDA_PREFIX/lib/libclkiln.so"

about:
  summary: A build cache for every OpenCL application
  license: MIT
  license_file: LICENSE
