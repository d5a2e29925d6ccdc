#!/usr/bin/env bash
# Hands the gate's reports to GitHub, sets the Action's outputs, and ends as the verdict says.
set -euo pipefail

# shellcheck source=action/shared.sh
source "$ACTION_PATH/action/shared.sh"

work=$GATE_WORK
broken=false

# Takes only our own words, never an input.
complain() {
  echo "::error title=assay-diff::$1"
  [[ -f $work/report.md ]] || printf '## assay-diff: error\n\n%s\n' "$1" > "$work/report.md"
  broken=true
}

# Copies a report to where it was asked for. One from an earlier run must not pass for this one's.
deliver() {
  local name=$1 made=$work/$2 wanted=$3
  [[ -n $wanted ]] || return 0
  if [[ ! -f $made ]]; then
    rm -f -- "$wanted"
  elif mkdir -p -- "$(dirname -- "$wanted")" && cp -- "$made" "$wanted"; then
    output "$name" "$wanted"
  else
    complain "The $name could not be written."
  fi
}

# Keeps one comment for each config and scenario, and one for all of a config's scenarios. Anyone
# can write the marker, so a person's comment is not ours.
comment() {
  local subject=$INPUT_CONFIG${INPUT_SCENARIO:+ $INPUT_SCENARIO} marker id api="repos/$GITHUB_REPOSITORY/issues"
  ! runs_suite || subject+=' *'
  marker="<!-- assay-diff $(printf %s "$subject" | cksum | cut -d' ' -f1) -->"
  {
    echo "$marker"
    cat "$work/report.md"
  } > "$work/comment.md"
  id=$(server_gh api --paginate "$api/$PR_NUMBER/comments" \
    --jq ".[] | select(.user.type != \"User\" and (.body | startswith(\"$marker\"))) | .id") || return
  if [[ -n $id ]]; then
    server_gh api --method PATCH "$api/comments/${id%%$'\n'*}" --field "body=@$work/comment.md" > /dev/null
  else
    server_gh api --method POST "$api/$PR_NUMBER/comments" --field "body=@$work/comment.md" > /dev/null
  fi
}

verdict=error
if [[ -f $work/verdict.json ]]; then
  case $GATE_STATUS in
    0) verdict=pass ;;
    1) verdict=fail ;;
    3) verdict=inconclusive ;;
  esac
fi
output verdict "$verdict"
for name in findings gaps notices allowed removed; do
  count=$(sed -n "/^  \"counts\"/,/}/s/^ *\"$name\": \([0-9]*\).*/\1/p" "$work/verdict.json" 2> /dev/null) || true
  output "$name" "${count:-0}"
done

if [[ -n $GATE_ERROR ]]; then
  complain "$GATE_ERROR"
else
  [[ -f $work/report.md ]] || complain "The gate could not run; the log says why."
  [[ -z $INPUT_DIFF_FILE || $verdict == error || -f $work/diff.json ]] || complain "The v0 diff could not be made; the log says why."
  deliver diff-file diff.json "$INPUT_DIFF_FILE"
  deliver sarif-file report.sarif "$INPUT_SARIF_FILE"
  deliver junit-file report.xml "$INPUT_JUNIT_FILE"
fi

# A reader has the bundle from an artifact, and not at its path on this machine.
report=$(cat "$work/report.md")
printf '%s\n' "${report//"$work/"/}" > "$work/report.md"
cat "$work/report.md" >> "$GITHUB_STEP_SUMMARY"
for file in verdict-file:verdict.json markdown-file:report.md html-file:report.html bundle-file:head.tar.gz bundle-file:head; do
  [[ ! -e $work/${file#*:} ]] || output "${file%:*}" "$work/${file#*:}"
done

if [[ $INPUT_COMMENT == true && -n $PR_NUMBER ]]; then
  if ! command -v gh > /dev/null; then
    echo "::warning title=assay-diff::The comment was not posted, because gh is not installed."
  elif ! comment; then
    echo "::warning title=assay-diff::The comment was not posted. The token is read-only on a fork's pull request, and without pull-requests: write."
  fi
fi

[[ $verdict != error && $broken == false ]] || exit 2
[[ $INPUT_FAIL == false ]] || exit "$GATE_STATUS"
