# A workflow for this repository itself. In yours, name your copy of clkiln after `uses`, as OWNER/clkiln@COMMIT.
name: kernels
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        size: [1024, 4096]
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y pocl-opencl-icd clfft-client
      - uses: ./
        with:
          run: clFFT-client -c -x ${{ matrix.size }} -p 1
