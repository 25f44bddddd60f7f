# For .gitlab-ci.yml, with an image that has clkiln and a driver.
test:
  variables:
    # GitLab saves only what lies in the project's folder. A bundle keeps the rights and times that its archives lose.
    BUNDLE: .cache/clkiln.bundle
    # On a shell runner all projects have one home, and so would export each other's kernels from the default cache.
    CLKILN_CACHE_DIR: $CI_PROJECT_DIR/.cache/clkiln
  cache:
    key: clkiln-$CI_JOB_NAME_SLUG # each job of a matrix has its own name
    paths: [.cache/clkiln.bundle]
    when: always
  script:
    - if [ -f "$BUNDLE" ]; then clkiln import "$BUNDLE" || true; fi
    - clkiln run --summary -- ctest --test-dir build
  after_script:
    - clkiln trim --max-size 200M --max-age 14d
    - mkdir -p .cache && clkiln export "$BUNDLE"
