# Copy to .gitlab-ci.yml in a clone of assay. The runner needs the NVIDIA driver and the CUDA toolkit.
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

assay:
  tags: [gpu]
  timeout: 2h
  variables:
    # Set this to the runner's count: a card that fell off the bus cannot be seen at all.
    ASSAY_REQUIRE_GPUS: "1"
  script:
    # The baseline must outlive the job. In a container, mount this folder.
    - baseline=$HOME/assay-baselines/$ASSAY_TIER
    - if [ "$GATE" = compare ]; then export ASSAY_BASELINE="$baseline"; fi
    - ci/validate
    - if [ "$GATE" = store ]; then build/assay-report baseline build/results -o "$baseline"; fi
  after_script:
    # GitLab takes 100 MB of JUnit from a job, and the measurements of 8 GPUs nearly fill that.
    - rm -rf build/junit
    - build/assay-report merge --brief build/results -o build/junit
  artifacts:
    when: always
    paths:
      - build/results/
    reports:
      junit: build/junit/*.xml
