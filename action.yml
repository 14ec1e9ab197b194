name: compaudit
description: Fail when a coding agent's context compaction cut an id

inputs:
  paths:
    description: >-
      Transcripts, folders or archives, one a line. With neither this nor `commits`, the stores in
      the runner's home folder are checked.
  commits:
    description: "`true` for what the pull request's or merge group's commits brought, or a range A..B"
    default: "false"
  fetch-checkpoints:
    description: >-
      Whether to fetch the Entire CLI's checkpoints first: `true`, `false`, or `auto` for when one of
      the commits names a checkpoint
    default: auto
  checkpoint-repository:
    description: >-
      OWNER/NAME of another repository that has the checkpoints. By default, the `checkpoint_remote`
      in .entire/settings.json, if there is one.
  checkpoint-token:
    description: For fetching from that repository, if `token` cannot read it
  args:
    description: More flags for `compaudit check`, split at white space. Quotes mean nothing.
  token:
    description: For downloading the binary and fetching the checkpoints
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Download the release's binary
      id: download
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        tag=v$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml)
        source=$(find Cargo.* src parsers/Cargo.toml parsers/src integrations -type f |
          LC_ALL=C sort | xargs openssl dgst -sha256 | openssl dgst -sha256 -r)
        echo "key=compaudit-$RUNNER_OS-${ImageOS:-}-$RUNNER_ARCH-${source:0:64}" >> "$GITHUB_OUTPUT"

        case $RUNNER_OS-$RUNNER_ARCH in
          Linux-X64) name=compaudit-x86_64-unknown-linux-musl ;;
          Linux-ARM64) name=compaudit-aarch64-unknown-linux-musl ;;
          macOS-X64) name=compaudit-x86_64-apple-darwin ;;
          macOS-ARM64) name=compaudit-aarch64-apple-darwin ;;
          Windows-X64) name=compaudit-x86_64-pc-windows-msvc ;;
          *) echo "No binary is made for $RUNNER_OS on $RUNNER_ARCH."; exit ;;
        esac

        # A release's binary stands in only for the commit that it was built from.
        if [[ -z $REF || ($REF != "$tag" && $REF != "$(gh api "repos/$REPOSITORY/commits/$tag" --jq .sha)") ]]; then
          echo "This commit of the action is not the release $tag."; exit
        fi
        mkdir -p "$RUNNER_TEMP/compaudit/bin"
        cd "$RUNNER_TEMP/compaudit/bin"
        if ! gh release download "$tag" --repo "$REPOSITORY" --pattern "$name.*" --clobber; then
          echo "$name could not be downloaded."; exit
        fi
        sum=$(openssl dgst -sha256 -r "$name.tar.gz")
        if ! grep -q "^${sum:0:64} " "$name.sha256"; then
          echo "::error title=compaudit::$name.tar.gz does not match its checksum"; exit 2
        fi
        tar -xzf "$name.tar.gz"
        echo "done=true" >> "$GITHUB_OUTPUT"

    - name: Restore an earlier build
      id: restore
      if: steps.download.outputs.done != 'true'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/compaudit/bin
        key: ${{ steps.download.outputs.key }}

    - name: Build
      id: build
      if: steps.download.outputs.done != 'true' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      # From the action's folder, so that the workspace's toolchain and Cargo settings do not apply.
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --force --path . --root "$RUNNER_TEMP/compaudit" \
          --target-dir "$RUNNER_TEMP/compaudit/target"

    # Saved here and not after the job, since a job that the gate fails saves nothing.
    - name: Keep the build
      if: steps.build.outcome == 'success'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/compaudit/bin
        key: ${{ steps.download.outputs.key }}

    - name: Find the commits
      id: commits
      if: inputs.commits != 'false' && inputs.commits != ''
      shell: bash
      env:
        COMMITS: ${{ inputs.commits }}
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        HEAD: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
      run: |
        refuse() { echo "::error title=compaudit::$1"; exit 2; }
        if [[ $COMMITS == true ]]; then
          [[ -n $BASE ]] || refuse "This event has no pull request; give commits a range, A..B"
          COMMITS=$BASE..$HEAD
          git rev-list --quiet "$COMMITS" ||
            refuse "The pull request's commits are not in the checkout; give actions/checkout fetch-depth: 0"
        fi
        COMMITS=${COMMITS//[$'\r\n']/}
        echo "range=$COMMITS" >> "$GITHUB_OUTPUT"
        # The check says what is wrong with a range that git does not know.
        if [[ -n $(git rev-list -1 -i --grep Entire-Checkpoint: --end-of-options "$COMMITS" -- 2> /dev/null) ]]; then
          echo "checkpoints=true" >> "$GITHUB_OUTPUT"
        fi

    - name: Fetch the checkpoints
      if: inputs.fetch-checkpoints == 'true' || (inputs.fetch-checkpoints == 'auto' && steps.commits.outputs.checkpoints == 'true')
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        FORK: ${{ github.event.pull_request.head.repo.full_name }}
        OTHER: ${{ inputs.checkpoint-repository }}
        OTHER_TOKEN: ${{ inputs.checkpoint-token || inputs.token }}
      run: |
        refuse() { echo "::error title=compaudit::$1"; exit 2; }
        # Takes a remote, a name for it and git's options. A ref that is named and missing would be
        # an error, so they are patterns.
        fetch() {
          git "${@:3}" -c 'credential.helper=!gh auth git-credential' fetch --quiet --no-tags "$1" \
            "+refs/heads/entire/checkpoints/*:refs/remotes/$2/entire/checkpoints/*" \
            '+refs/entire/checkpoints/*:refs/entire/checkpoints/*'
        }
        if [[ -z $OTHER && -f .entire/settings.json ]]; then
          OTHER=$(jq -r '.strategy_options.checkpoint_remote | objects | select(.provider == "github") | .repo // ""' .entire/settings.json) ||
            refuse ".entire/settings.json cannot be read; mend it, or give checkpoint-repository"
        fi
        [[ -z $OTHER || $OTHER =~ ^[[:alnum:]_-]+/[[:alnum:]_.-]+$ ]] ||
          refuse "The checkpoints' repository must be given as OWNER/NAME"

        # The fork comes first, so that it cannot replace a checkpoint that the project has.
        if [[ -n $FORK && $FORK != "$GITHUB_REPOSITORY" ]]; then
          fetch "$GITHUB_SERVER_URL/$FORK" pull-request ||
            echo "::warning title=compaudit::The checkpoints of the fork $FORK could not be fetched"
        fi
        fetch origin origin || refuse "The checkpoints could not be fetched from origin; token needs contents: read"
        if [[ -n $OTHER ]]; then
          # The header that actions/checkout leaves would be sent in place of this token.
          GH_TOKEN=$OTHER_TOKEN fetch "$GITHUB_SERVER_URL/$OTHER" checkpoints -c "http.$GITHUB_SERVER_URL/.extraheader=" ||
            refuse "The checkpoints could not be fetched from $OTHER; give a checkpoint-token that can read it"
        fi

    - name: Check
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        RANGE: ${{ steps.commits.outputs.range }}
        ARGS: ${{ inputs.args }}
      run: |
        read -ra arguments <<< "${ARGS//[$'\r\n']/ }"
        [[ -z $RANGE ]] || arguments+=("--commits=$RANGE")

        arguments+=(--)
        while read -r path; do
          [[ -z $path ]] || arguments+=("$path")
        done <<< "${PATHS//$'\r'/}"

        # The second run is the gate, and repeats any complaint of the first.
        compaudit=$RUNNER_TEMP/compaudit/bin/compaudit
        "$compaudit" check --format markdown "${arguments[@]}" >> "$GITHUB_STEP_SUMMARY" 2> /dev/null || true
        "$compaudit" check --format github "${arguments[@]}"
