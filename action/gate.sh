#!/usr/bin/env bash
# Runs the gate for the Action, and hands its reports to GitHub.
#
# The JSON verdict keeps a bundle's exact text, which the runner could take for a command, so it
# goes only to a file. Written for Bash 3.2, which is what macOS has.
set -euo pipefail

work=$(mktemp -d "${RUNNER_TEMP:-/tmp}/assay-diff.XXXXXX")
verdict=error
: > "$work/files"

output() { printf '%s=%s\n' "$1" "$2" >> "$GITHUB_OUTPUT"; }

# On every way out, so that later steps can read the outputs of a failed one.
finish() {
  local count
  output verdict "$verdict"
  for name in findings gaps notices allowed removed; do
    count=$(sed -n "/^  \"counts\"/,/}/s/^ *\"$name\": \([0-9]*\).*/\1/p" "$work/verdict.json" 2> /dev/null) || true
    output "$name" "${count:-0}"
  done
  [[ ! -f $work/verdict.json ]] || output verdict-file "$work/verdict.json"
  cat "$work/files" >> "$GITHUB_OUTPUT"
  if [[ -f $work/report.md ]]; then
    output markdown-file "$work/report.md"
    cat "$work/report.md" >> "$GITHUB_STEP_SUMMARY"
    [[ $INPUT_COMMENT != true || -z $PR_NUMBER ]] || comment ||
      echo "::warning title=assay-diff::The comment was not posted. The token is read-only on a fork's pull request, and without pull-requests: write."
  fi
}
trap finish EXIT

# Takes only our own words, never an input.
die() {
  echo "::error title=assay-diff::$1"
  printf '## assay-diff: error\n\n%s\n' "$1" > "$work/report.md"
  exit 2
}

# Keeps one comment for each config. Anyone can write the marker, so a person's comment is not ours.
comment() {
  local marker id api="repos/$GITHUB_REPOSITORY/issues"
  marker="<!-- assay-diff $(printf %s "$INPUT_CONFIG" | cksum | cut -d' ' -f1) -->"
  { echo "$marker"; cat "$work/report.md"; } > "$work/comment.md"
  id=$(gh api --paginate "$api/$PR_NUMBER/comments" \
    --jq ".[] | select(.user.type != \"User\" and (.body | startswith(\"$marker\"))) | .id") || return
  if [[ -n $id ]]; then
    gh api --method PATCH "$api/comments/${id%%$'\n'*}" --field "body=@$work/comment.md" > /dev/null
  else
    gh api --method POST "$api/$PR_NUMBER/comments" --field "body=@$work/comment.md" > /dev/null
  fi
}

# The commit that a pull request would be merged into. The event's own base can lag, so the merge
# commit's first parent is better; but a change's own last commit may be a merge of anything.
base_commit() {
  local first second
  read -r first second <<< "$(git cat-file -p HEAD | sed -n '/^$/q; s/^parent //p' | tr '\n' ' ')"
  if [[ -n $second && $second == "$PR_HEAD_SHA" ]]; then echo "$first"; else echo "$PR_BASE_SHA"; fi
}

# The default checkout has only the merge commit, and may have kept no credentials.
fetch() {
  git cat-file -e "$1^{commit}" 2> /dev/null && return
  export GIT_TERMINAL_PROMPT=0
  git fetch --quiet --no-tags --depth=1 origin "$1" 2> /dev/null && return
  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.${GITHUB_SERVER_URL:-}/.extraheader" \
    GIT_CONFIG_VALUE_0="Authorization: basic $(printf 'x-access-token:%s' "$GH_TOKEN" | base64 | tr -d '\n')" \
    git fetch --quiet --no-tags --depth=1 origin "$1"
}

# Copies a report to where it was asked for. One from an earlier run must not pass for this one's.
deliver() {
  local name=$1 made=$work/$2 wanted=$3
  [[ -n $wanted ]] || return 0
  if [[ ! -f $made ]]; then
    rm -f -- "$wanted"
  elif mkdir -p -- "$(dirname -- "$wanted")" && cp -- "$made" "$wanted"; then
    printf '%s=%s\n' "$name" "$wanted" >> "$work/files"
  else
    echo "::error title=assay-diff::The $name could not be written."
    broken=true
  fi
}

write_diff() {
  local mode=()
  # A verdict names the runtime of each side.
  [[ $(grep '^ *"runtime": ' "$work/verdict.json" | tr -d ' ' | sort -u | wc -l) -gt 1 ]] || mode=(--same-runtime)
  "$BINARY" ${mode[@]+"${mode[@]}"} "${shared[@]}" --allow-partial --output "$work/diff.json" -- "${bundles[@]}" 2> "$work/diff.log" && return
  cat "$work/diff.log"
  echo "::error title=assay-diff::The v0 diff could not be made; the log says why."
  broken=true
}

[[ -z $BINARY_ERROR ]] || die "$BINARY_ERROR"
"$BINARY" --version > /dev/null 2>&1 || die "The assay-diff binary cannot be run. Check the input binary, or the build in the log."
[[ -n $INPUT_HEAD ]] || die "The input head is required: the bundle to judge."
[[ $INPUT_COMMENT =~ ^(true|false|)$ && $INPUT_FAIL =~ ^(true|false|)$ ]] || die "The inputs comment and fail take true or false."
[[ $INPUT_CONFIG_FROM =~ ^(base|head|)$ ]] || die "The input config-from takes base or head."

bundles=()
while IFS= read -r base; do
  [[ -z $base ]] || bundles+=("$base")
done <<< "$INPUT_BASE"
bundles+=("$INPUT_HEAD")
[[ -z $INPUT_DIFF_FILE || ${#bundles[@]} == 2 ]] || die "The input diff-file needs exactly one base."

shared=(--format json)
[[ -z $INPUT_CONFIG ]] || shared+=("--config=$INPUT_CONFIG")
[[ -z $INPUT_BASE_RUNTIME ]] || shared+=("--base-runtime=$INPUT_BASE_RUNTIME")
[[ -z $INPUT_HEAD_RUNTIME ]] || shared+=("--head-runtime=$INPUT_HEAD_RUNTIME")
[[ -z $INPUT_BASE_WORK_DIR_PREFIX ]] || shared+=("--base-work-dir-prefix=$INPUT_BASE_WORK_DIR_PREFIX")
[[ -z $INPUT_HEAD_WORK_DIR_PREFIX ]] || shared+=("--head-work-dir-prefix=$INPUT_HEAD_WORK_DIR_PREFIX")

gate=(gate "${shared[@]}" --output "$work/verdict.json" --report github=- --report "markdown=$work/report.md")
[[ -z $INPUT_SARIF_FILE ]] || gate+=(--report "sarif=$work/report.sarif")
[[ -z $INPUT_JUNIT_FILE ]] || gate+=(--report "junit=$work/report.xml")
if [[ $INPUT_CONFIG_FROM != head && ( ${GITHUB_EVENT_NAME:-} == pull_request* || -n $PR_BASE_SHA ) ]]; then
  commit=$(base_commit)
  fetch "$commit" || die "The pull request's base commit cannot be fetched. Run actions/checkout first, with contents: read."
  gate+=(--config-ref "$commit")
fi

status=0
"$BINARY" "${gate[@]}" -- "${bundles[@]}" || status=$?
broken=false
case $status in
  0) verdict=pass ;;
  1) verdict=fail ;;
  3) verdict=inconclusive ;;
  *) broken=true ;;
esac
[[ -f $work/verdict.json ]] || { verdict=error; broken=true; }
[[ -z $INPUT_DIFF_FILE || $broken == true ]] || write_diff
deliver diff-file diff.json "$INPUT_DIFF_FILE"
deliver sarif-file report.sarif "$INPUT_SARIF_FILE"
deliver junit-file report.xml "$INPUT_JUNIT_FILE"

[[ -f $work/report.md ]] || die "The gate could not run; the log says why."
[[ $broken == false ]] || exit 2
[[ $INPUT_FAIL == false ]] || exit "$status"
