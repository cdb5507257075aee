name: benchwatch
description: >-
  Judges a pull request's benchmark results against its merge base, and keeps one comment up to date.
  On a push to the default branch, it stores the results. The runner needs benchwatch on its PATH.
inputs:
  results:
    description: Result files or folders, one on each line
    required: true
  pool:
    description: A name for interchangeable runners, in place of their host and device
    default: ""
  fail-on:
    description: What else fails the check, such as missing,vgpr
    default: ""
  history:
    description: A folder that keeps the default branch's results, in place of a daemon
    default: ""
  server:
    description: The daemon, as HOST:PORT, or several separated by commas (BENCHWATCH_SERVER)
    default: ""
  token:
    description: The daemon's token (BENCHWATCH_TOKEN)
    default: ""
  authority:
    description: The certificate that vouches for the daemon, if the system's do not (BENCHWATCH_AUTHORITY)
    default: ""
  comment:
    description: Whether to comment on the pull request
    default: "true"
  comment-name:
    description: Tells this comment from others (the workflow, job, matrix values and pool)
    default: ""
  github-token:
    description: The token that comments
    default: ${{ github.token }}
  arguments:
    description: Further arguments for benchwatch check, one on each line
    default: ""
runs:
  using: composite
  steps:
    # Inputs reach the script as variables, so that none of them is ever read as shell code.
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/gate.sh"
      env:
        INPUT_RESULTS: ${{ inputs.results }}
        INPUT_POOL: ${{ inputs.pool }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_HISTORY: ${{ inputs.history }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_AUTHORITY: ${{ inputs.authority }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_NAME: ${{ inputs.comment-name }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        MATRIX: ${{ toJSON(matrix) }}
