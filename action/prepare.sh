#!/usr/bin/env bash
# Checks the Action's inputs, and fetches a pull request's base commit.
#
# It sets the output `work`, a folder for the reports, and then `ready` or `error`.
set -euo pipefail

# shellcheck source=action/shared.sh
source "$ACTION_PATH/action/shared.sh"

work=$(mktemp -d "${RUNNER_TEMP:-/tmp}/assay-diff.XXXXXX")
output work "$work"

# Takes only our own words, never an input. publish.sh reports it, and fails the Action.
die() {
  output error "$1"
  exit 0
}

open_checkout() {
  local version major minor
  version=$(git --version) || die "Git cannot be run. Install it before actions/checkout, which otherwise makes no repository."
  IFS=. read -r major minor _ <<< "${version#git version }"
  ((major > 2 || (major == 2 && minor >= 30))) || die "Reading the base commit's config needs Git 2.30 or later."
  trust_checkout
  git rev-parse --git-dir > /dev/null 2>&1 || [[ -e $GITHUB_WORKSPACE/.git ]] ||
    die "The workspace is not a Git repository. Run actions/checkout first, with Git installed and without its input path."
  git cat-file -e HEAD || die "Git cannot read the checkout; the log has its reason."
}

# The commit that a pull request would be merged into. The event's own base can lag, so the merge
# commit's first parent is better; but a change's own last commit may be a merge of anything.
base_commit() {
  local first second
  read -r first second <<< "$(git cat-file -p HEAD | LC_ALL=C sed -n -e '/^$/q' -e 's/^parent //p' | tr '\n' ' ')"
  if [[ -n $second && $second == "$PR_HEAD_SHA" ]]; then echo "$first"; else echo "$PR_BASE_SHA"; fi
}

# The default checkout has only the merge commit, and may have kept no credentials.
fetch() {
  local basic status=0
  git cat-file -e "$1^{commit}" 2> /dev/null && return
  export GIT_TERMINAL_PROMPT=0
  git fetch --quiet --no-tags --depth=1 origin "$1" 2> /dev/null && return
  # In a file, since other users can see arguments and Git 2.30 has no GIT_CONFIG_COUNT. The empty
  # value drops a header that the checkout kept: the server would complain of two, and hide the cause.
  basic=$(printf 'x-access-token:%s' "$JOB_TOKEN" | base64 | tr -d '\n')
  printf '[http "%s/"]\nextraheader =\nextraheader = Authorization: basic %s\n' "$GITHUB_SERVER_URL" "$basic" > "$work/credentials"
  git -c "include.path=$work/credentials" fetch --quiet --no-tags --depth=1 origin "$1" || status=$?
  rm -f -- "$work/credentials"
  return "$status"
}

fetch_base() {
  local commit
  open_checkout
  commit=$(base_commit)
  fetch "$commit" || die "The pull request's base commit cannot be fetched; the log has Git's reason."
  output commit "$commit"
}

is_flag() { [[ -z $1 || $1 == true || $1 == false ]]; }

[[ -z $BINARY_ERROR ]] || die "$BINARY_ERROR"
"$BINARY" --version > /dev/null 2>&1 || die "The assay-diff binary cannot be run. Check the input binary, or the build in the log."
! runs_suite || [[ -z $INPUT_BASE$INPUT_CASSETTE ]] ||
  die "The inputs base and cassette are for one run, so they need the input scenario, run or head."
[[ -z $INPUT_RUN || $INPUT_RUN == *[![:space:]]* ]] || die "The input run is blank."
[[ -z $INPUT_RUN || -z $INPUT_HEAD ]] || die "The inputs run and head exclude each other."
runs_agent || [[ -z $INPUT_RELAY$INPUT_CASSETTE$INPUT_PASS_THROUGH$INPUT_KEEP_CHANGES$INPUT_BEFORE && $INPUT_LIVE != true ]] ||
  die "The inputs relay, cassette, pass-through, live, keep-changes and before are for running an agent, so they exclude head."
is_flag "$INPUT_LIVE" || die "The input live takes true or false."
is_flag "$INPUT_COMMENT" || die "The input comment takes true or false."
is_flag "$INPUT_FAIL" || die "The input fail takes true or false."
[[ -z $INPUT_CONFIG_FROM || $INPUT_CONFIG_FROM == base || $INPUT_CONFIG_FROM == head ]] || die "The input config-from takes base or head."
[[ -z $INPUT_DIFF_FILE || $(sed '/^$/d' <<< "$INPUT_BASE" | sed -n '$=') == 1 ]] || die "The input diff-file needs exactly one base."

if [[ ${GITHUB_EVENT_NAME:-} == pull_request* || -n $PR_BASE_SHA ]]; then
  if [[ $INPUT_CONFIG_FROM != head ]]; then
    fetch_base
  else
    # The change's own files judge, so only the summary for the approver needs the base.
    (
      die() { echo "::warning title=assay-diff::The report cannot say what this change grants. $1" && exit 0; }
      fetch_base
    )
  fi
fi

if runs_agent && (trust_checkout && git config --get-regexp '^http.*extraheader$') > /dev/null 2>&1; then
  echo "::warning title=assay-diff::The checkout has kept a token, which the agent can read. Give actions/checkout persist-credentials: false."
fi
output ready true
