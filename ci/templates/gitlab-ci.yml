# Copy to .gitlab-ci.yml in a clone of assay. The runner needs the NVIDIA driver and the CUDA toolkit.
assay:
  tags: [gpu]
  timeout: 2h
  variables:
    ASSAY_TIER: quick
    # Set this to the runner's count: a card that fell off the bus cannot be seen at all.
    ASSAY_REQUIRE_GPUS: "1"
  script:
    - ci/validate
  artifacts:
    when: always
    paths:
      - build/results/
    reports:
      junit: build/results/*.xml
