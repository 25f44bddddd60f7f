name: clkiln
description: Runs a command with its OpenCL builds cached from one job to the next.
inputs:
  run:
    description: The command, for bash.
    required: true
  key:
    description: Steps with the same key share a cache. Without one, each job of a matrix has its own.
    default: ''
  max-size:
    description: The most that is saved.
    default: 200M
  max-age:
    description: What was not used within this time is not saved.
    default: 14d
  fail-on-miss:
    description: With true, a build that is not in the cache fails the step.
    default: 'false'
  archive:
    description: The path or address of the portable archive. Without one, the action builds clkiln once, on Debian or Ubuntu.
    default: ''
outputs:
  hits:
    description: The builds that came from the cache.
    value: ${{ steps.finish.outputs.hits }}
  misses:
    description: The builds that were compiled.
    value: ${{ steps.finish.outputs.misses }}
runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      env:
        KEY: ${{ inputs.key }}
        MATRIX: ${{ toJSON(matrix) }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/prepare"'
    - id: tool
      if: inputs.archive == ''
      uses: actions/cache/restore@v4
      with:
        path: .clkiln-tool
        key: ${{ steps.prepare.outputs.tool-key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/carry" in "$RUNNER_TEMP/clkiln-tool"'
    - shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
        PREFIX: ${{ steps.prepare.outputs.prefix }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/install"'
    - if: inputs.archive == '' && steps.tool.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/carry" out "$RUNNER_TEMP/clkiln-tool"'
    - if: inputs.archive == '' && steps.tool.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: .clkiln-tool
        key: ${{ steps.prepare.outputs.tool-key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/carry" away "$RUNNER_TEMP/clkiln-tool"'
    - uses: actions/cache/restore@v4
      with:
        path: .clkiln-cache
        key: ${{ steps.prepare.outputs.new-key }}
        restore-keys: ${{ steps.prepare.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/carry" in "$RUNNER_TEMP/clkiln-cache"'
    - id: run
      shell: bash
      env:
        CLKILN_CACHE_DIR: ${{ steps.prepare.outputs.cache }}
        COMMAND: ${{ inputs.run }}
        FAIL_ON_MISS: ${{ inputs.fail-on-miss }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/run"'
    - id: finish
      if: always() && steps.run.outcome != 'skipped'
      shell: bash
      env:
        CLKILN_CACHE_DIR: ${{ steps.prepare.outputs.cache }}
        MAX_SIZE: ${{ inputs.max-size }}
        MAX_AGE: ${{ inputs.max-age }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/finish"'
    - if: always() && steps.finish.outputs.changed == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/carry" out "$RUNNER_TEMP/clkiln-cache"'
    - if: always() && steps.finish.outputs.changed == 'true'
      uses: actions/cache/save@v4
      with:
        path: .clkiln-cache
        key: ${{ steps.prepare.outputs.new-key }}
    - if: always()
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/carry" away "$RUNNER_TEMP/clkiln-cache"'
