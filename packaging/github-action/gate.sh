#!/usr/bin/env bash
# The one step of action.yml, which describes the variables.
set -euo pipefail

fail() {
  echo "::error::$1"
  exit 2
}

command -v benchwatch >/dev/null || fail "benchwatch is not on the PATH; install it on this runner"
[[ -z ${INPUT_SERVER:-} ]] || export BENCHWATCH_SERVER=$INPUT_SERVER
[[ -z ${INPUT_TOKEN:-} ]] || export BENCHWATCH_TOKEN=$INPUT_TOKEN
[[ -z ${INPUT_AUTHORITY:-} ]] || export BENCHWATCH_AUTHORITY=$INPUT_AUTHORITY

lines_of() { tr -d '\r' <<<"$1" | sed -E 's/^[[:space:]]+|[[:space:]]+$//g; /^$/d'; }
mapfile -t results < <(lines_of "${INPUT_RESULTS:-}")
mapfile -t arguments < <(lines_of "${INPUT_ARGUMENTS:-}")
((${#results[@]} > 0)) || fail "the input results is empty; name the benchmarks' output"
history=${INPUT_HISTORY:-}
pool=()
[[ -z ${INPUT_POOL:-} ]] || pool=(--pool "$INPUT_POOL")

store() {
  if [[ -z $history ]]; then
    benchwatch submit --checkout . "${pool[@]}" -- "${results[@]}"
    return
  fi
  # Result lines name their commit, which most tools' own files do not.
  local lines
  lines=$(benchwatch import --dry-run --json --commit "$GITHUB_SHA" --time "$(date -u +%FT%TZ)" \
    -- "${results[@]}")
  mkdir -p "$history"
  printf '%s\n' "$lines" >"$(mktemp --suffix=.jsonl "$history/$GITHUB_RUN_ID-XXXXXX")"
}

check() {
  arguments+=("${pool[@]}")
  [[ -z ${INPUT_FAIL_ON:-} ]] || arguments+=(--fail-on "$INPUT_FAIL_ON")
  if [[ -n $history ]]; then
    if [[ ! -d $history ]]; then
      echo "::error::there is no history yet; let this workflow run on $DEFAULT_BRANCH first"
      exit 3
    fi
    arguments+=(--history "$history")
  fi
  if [[ ${INPUT_COMMENT:-true} == true && $GITHUB_EVENT_NAME == pull_request* ]]; then
    # The jobs of a matrix have one name, so their values tell their comments apart.
    local matrix name
    matrix=$(tr -d '{}"' <<<"${MATRIX:-null}" | sed 's/^null$//')
    name=$(tr -s ' \n' ' ' <<<"$GITHUB_WORKFLOW $GITHUB_JOB $matrix ${INPUT_POOL:-}")
    arguments+=(--comment --comment-name "${INPUT_COMMENT_NAME:-${name% }}")
  fi
  # The job's summary also works for a fork, whose token cannot comment.
  benchwatch check "${arguments[@]}" -- "${results[@]}" | tee -a "$GITHUB_STEP_SUMMARY"
}

if [[ $GITHUB_EVENT_NAME != pull_request* && $GITHUB_REF == "refs/heads/$DEFAULT_BRANCH" ]]; then
  store
else
  check
fi
