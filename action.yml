name: tickbench
description: Benchmarks a pull request against its base on one machine, fails if it is slower, and keeps one comment up to date.

inputs:
  suite:
    description: A crate's folder, a JavaScript bench file or a snippet file.
    default: .
  fail-if-slower:
    description: The slowdown that is allowed, in percent. Leave it empty for no gate.
    default: "2"
  args:
    description: More arguments for `tickbench run`, parted by spaces.
    default: ""
  name:
    description: Tells this suite's comment and record from those of other suites.
    default: tickbench
  token:
    description: For fetching the release and for the comment. The step that measures is not given it.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Refuse to run a fork's code with a token that can write
      if: github.event_name == 'pull_request_target'
      shell: bash
      run: |
        echo "::error::Use pull_request, and workflow_run for the comment. See docs/ci.md."
        exit 1

    - name: Fetch the release
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        SOURCE: ${{ github.action_repository || github.repository }}
      run: bash "$GITHUB_ACTION_PATH/.github/fetch-release.sh"

    - name: Measure
      id: measure
      if: github.event_name == 'pull_request'
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        LIMIT: ${{ inputs.fail-if-slower }}
        MORE: ${{ inputs.args }}
        FOLDER: ${{ runner.temp }}/record-${{ inputs.name }}
      run: |
        read -ra more <<< "$MORE"
        # The artifact is never empty, so one that is missing could not be fetched.
        mkdir -p "$FOLDER" && touch "$FOLDER/started"
        code=$SUITE
        [ -d "$code" ] || code=$(dirname "$code")
        # HEAD is the pull request merged into its base, unless the workflow checked out the pull request itself.
        base=HEAD^
        if [ "$(git -C "$code" rev-parse HEAD)" = "$(jq -r .pull_request.head.sha "$GITHUB_EVENT_PATH")" ]; then
          base=$(git -C "$code" merge-base HEAD "$(jq -r .pull_request.base.sha "$GITHUB_EVENT_PATH")") || {
            echo "::error::The pull request's base was not fetched. Give actions/checkout fetch-depth: 0, or no ref."
            exit 2
          }
        fi
        tickbench run "$SUITE" --against "$base" ${LIMIT:+--fail-if-slower "$LIMIT"} --out "$FOLDER/record.json" \
          --format markdown "${more[@]}" | tee -a "$GITHUB_STEP_SUMMARY"

    - name: Keep the record
      if: ${{ !cancelled() && github.event_name == 'pull_request' }}
      uses: actions/upload-artifact@v7
      with:
        name: record-${{ inputs.name }}
        path: ${{ runner.temp }}/record-${{ inputs.name }}
        if-no-files-found: ignore
        overwrite: true

    - name: Fetch the record of the run that has ended
      id: fetch
      if: github.event_name == 'workflow_run' && contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
      uses: actions/download-artifact@v8
      with:
        name: record-${{ inputs.name }}
        path: ${{ runner.temp }}/record-${{ inputs.name }}
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ inputs.token }}

    - name: Comment
      if: ${{ !cancelled() && (github.event_name == 'pull_request' || steps.fetch.outcome == 'success') }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        NAME: ${{ inputs.name }}
        FOLDER: ${{ runner.temp }}/record-${{ inputs.name }}
      run: tickbench comment "$FOLDER/record.json" --name "$NAME"
