# Checks every node, annotates the pull request, and posts what the change would do.
# The repository needs two variables: KUBEKILN_URL, the address of a release archive, and its KUBEKILN_SHA256.
name: Review

on: pull_request

permissions:
  contents: read
  pull-requests: write
  security-events: write

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          # The pull request merged into its base, and that base.
          fetch-depth: 2
          persist-credentials: false
      - name: Install kubekiln
        env:
          URL: ${{ vars.KUBEKILN_URL }}
          SHA256: ${{ vars.KUBEKILN_SHA256 }}
        run: |
          curl --fail --silent --show-error --location --output "$RUNNER_TEMP/kubekiln.tar.gz" "$URL"
          sha256sum --check <<<"$SHA256  $RUNNER_TEMP/kubekiln.tar.gz"
          sudo tar -C /usr/local --strip-components=1 -xf "$RUNNER_TEMP/kubekiln.tar.gz"
      - name: Check and compare
        run: ./review HEAD^
      - name: Annotate the files
        if: ${{ !cancelled() && hashFiles('reviewed/check.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: reviewed/check.sarif
      - name: Post the diffs
        # The token of a pull request from a fork cannot write comments.
        if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          shopt -s nullglob
          for diff in reviewed/*.md; do
            gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" --body-file "$diff"
          done
