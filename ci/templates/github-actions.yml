# Copy to .github/workflows/. The runner needs the NVIDIA driver and the CUDA toolkit.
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
  assay:
    runs-on: [self-hosted, linux]
    timeout-minutes: 120
    env:
      ASSAY_TIER: ${{ inputs.tier || 'quick' }}
      # Set this to the runner's count: a card that fell off the bus cannot be seen at all.
      ASSAY_REQUIRE_GPUS: 1
    steps:
      - uses: actions/checkout@v4  # of assay; add `repository:` if this workflow lives elsewhere
      # The baseline is outside the workspace, so that it outlives the job.
      - if: inputs.gate == 'compare'
        run: echo "ASSAY_BASELINE=$HOME/assay-baselines/$ASSAY_TIER" >>"$GITHUB_ENV"
      - run: ci/validate
      - if: inputs.gate == 'store'
        run: build/assay-report baseline build/results -o "$HOME/assay-baselines/$ASSAY_TIER"
      - if: always()
        run: cat build/results/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: assay-results
          path: build/results
          if-no-files-found: error
