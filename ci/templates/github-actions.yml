# Copy to .github/workflows/, and set the variables ASSAY_BUILDER and ASSAY_GPU_RUNNER to the runners' labels. The builder
# needs the CUDA toolkit and micromamba, and the other the NVIDIA driver, CUDA's libraries and CTest.
# To gate an upgrade, run the perf tier once with `store`, and after the upgrade with `compare`.
name: Validate GPUs

on:
  workflow_dispatch:
    inputs:
      tier:
        type: choice
        options: [quick, full, perf, large, stress]
      gate:
        description: What to do with the baseline
        type: choice
        options: [none, compare, store]
  schedule:
    - cron: "0 3 * * *"

permissions:
  contents: read

jobs:
  release:
    runs-on: ${{ vars.ASSAY_BUILDER || 'self-hosted' }}
    steps:
      - uses: actions/checkout@v4  # of assay; add `repository:` if this workflow lives elsewhere
      - id: commit
        run: echo "id=$(git rev-parse HEAD)" >>"$GITHUB_OUTPUT"
      - id: built
        uses: actions/cache@v4
        with:
          path: dist
          key: assay-${{ steps.commit.outputs.id }}
      - if: steps.built.outputs.cache-hit != 'true'
        run: ci/release dist
      - uses: actions/upload-artifact@v4
        with:
          name: assay-release
          path: dist

  assay:
    needs: release
    runs-on: ${{ vars.ASSAY_GPU_RUNNER || 'self-hosted' }}
    timeout-minutes: 120
    env:
      ASSAY_TIER: ${{ inputs.tier || 'quick' }}
      # Set this to the runner's count: a card that fell off the bus cannot be seen at all.
      ASSAY_REQUIRE_GPUS: 1
    steps:
      - run: rm -rf dist assay assay-results
      - uses: actions/download-artifact@v4
        with:
          name: assay-release
          path: dist
      - run: (cd dist && sha256sum --check SHA256SUMS) && tar -xzf dist/*.tar.gz --one-top-level=assay --strip-components 1
      # The baseline is outside the workspace, so that it outlives the job.
      - if: inputs.gate == 'compare'
        run: echo "ASSAY_BASELINE=$HOME/assay-baselines/$ASSAY_TIER" >>"$GITHUB_ENV"
      - run: assay/bin/assay-validate
      - if: inputs.gate == 'store'
        run: assay/bin/assay-report baseline assay-results -o "$HOME/assay-baselines/$ASSAY_TIER"
      - if: always()
        run: cat assay-results/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: assay-results
          path: assay-results
          if-no-files-found: error
