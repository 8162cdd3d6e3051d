# Copy to .gitlab-ci.yml in a clone of assay. The runner `cuda` needs the CUDA toolkit and micromamba, and the runner
# `gpu` the NVIDIA driver, CUDA's libraries and CTest.
# To gate an upgrade, run the perf tier once with GATE=store, and after the upgrade with GATE=compare.
variables:
  ASSAY_TIER:
    value: quick
    options: [quick, full, perf, large, stress]
    description: The tier to run
  GATE:
    value: none
    options: [none, compare, store]
    description: What to do with the baseline

release:
  stage: build
  tags: [cuda]
  timeout: 2h
  cache: {key: $CI_COMMIT_SHA, paths: [dist/]}
  script:
    - test -e dist/SHA256SUMS || ci/release dist
  artifacts:
    paths: [dist/]

assay:
  stage: test
  tags: [gpu]
  timeout: 2h
  variables:
    # Set this to the runner's count: a card that fell off the bus cannot be seen at all.
    ASSAY_REQUIRE_GPUS: "1"
  script:
    - (cd dist && sha256sum --check SHA256SUMS)
    - tar -xzf dist/*.tar.gz --one-top-level=assay --strip-components 1
    # The baseline must outlive the job. In a container, mount this folder.
    - baseline=$HOME/assay-baselines/$ASSAY_TIER
    - if [ "$GATE" = compare ]; then export ASSAY_BASELINE="$baseline"; fi
    - assay/bin/assay-validate
    - if [ "$GATE" = store ]; then assay/bin/assay-report baseline assay-results -o "$baseline"; fi
  after_script:
    # GitLab takes 100 MB of JUnit from a job, and the measurements of 8 GPUs nearly fill that.
    - rm -rf junit
    - assay/bin/assay-report merge --brief assay-results -o junit
  artifacts:
    when: always
    paths:
      - assay-results/
    reports:
      junit: junit/*.xml
