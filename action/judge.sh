#!/usr/bin/env bash
# Runs the gate, and without the input `head` the agent under it. This step never has the token.
#
# It sets the output `status` to the gate's, and leaves the reports in $GATE_WORK. The JSON verdict
# keeps a bundle's exact text, which the runner could take for a command, so it goes only to a file.
set -euo pipefail

# shellcheck source=action/shared.sh
source "$GATE_ACTION/action/shared.sh"

# Runs the gate with these arguments, which reads its config and lock and then records the agent.
gate_with_agent() {
  local variable variables name names kept flags=() secret status=0 annotations file
  if runs_suite; then
    flags+=(--keep "$GATE_WORK/head" --artifact head.zip)
  else
    flags+=(--record --keep "$head")
  fi
  # Without one, the gate takes the scenario's command.
  [[ -z $INPUT_RUN ]] || flags+=("--shell-line=$INPUT_RUN")
  read -r -d '' -a variables <<< "${INPUT_RELAY//,/ }" || :
  for variable in ${variables[@]+"${variables[@]}"}; do flags+=("--relay=$variable"); done
  [[ -z $INPUT_CASSETTE ]] || flags+=("--cassette=$INPUT_CASSETTE")
  read -r -d '' -a names <<< "${INPUT_PASS_THROUGH//,/ }" || :
  for name in ${names[@]+"${names[@]}"}; do flags+=("--pass-through=$name"); done
  [[ $INPUT_LIVE != true ]] || flags+=(--live)
  while read -r kept; do
    case $kept in
      '' | false) ;;
      true) flags+=(--keep-changes) ;;
      *) flags+=("--keep-changes=$kept") ;;
    esac
  done <<< "${INPUT_KEEP_CHANGES//$'\r'/}"
  [[ -z $INPUT_BEFORE ]] || flags+=("--before=$INPUT_BEFORE")
  [[ -z $INPUT_TIMEOUT ]] || flags+=("--timeout=$INPUT_TIMEOUT")
  [[ -z $INPUT_LINGER ]] || flags+=("--linger=$INPUT_LINGER")
  export -n "${!INPUT_@}" GATE_ACTION GATE_BINARY GATE_WORK GATE_COMMIT

  # The runner obeys nothing until it sees the secret again. Two streams could overtake each other.
  secret=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "::stop-commands::$secret"
  {
    annotations=$("$GATE_BINARY" "$@" "${flags[@]}" 2>&3 3>&- < /dev/null) || status=$?
  } 3>&1
  printf '\n::%s::\n%s\n' "$secret" "$annotations"

  # The runner takes commands from these files too.
  for file in "$GITHUB_OUTPUT" "${GITHUB_ENV:-}" "${GITHUB_PATH:-}" "${GITHUB_STATE:-}" "${GITHUB_STEP_SUMMARY:-}"; do
    [[ -z $file ]] || { rm -f -- "$file"; : > "$file"; }
  done
  return "$status"
}

write_diff() {
  local mode=()
  # A verdict names the runtime of each side.
  [[ $(grep '^ *"runtime": ' "$GATE_WORK/verdict.json" | tr -d ' ' | sort -u | wc -l) -gt 1 ]] || mode=(--same-runtime)
  "$GATE_BINARY" ${mode[@]+"${mode[@]}"} "${shared[@]}" --allow-partial --output "$GATE_WORK/diff.json" \
    -- "${bases[@]}" "$head" 2> "$GATE_WORK/diff.log" || cat "$GATE_WORK/diff.log"
}

main() {
  local bases=() base head=${INPUT_HEAD:-$GATE_WORK/head.tar.gz} shared=(--format json) gate status=0
  local reference=--config-ref
  while IFS= read -r base; do
    [[ $base != -?* ]] || base=./$base
    [[ -z $base ]] || bases+=("$base")
  done <<< "$INPUT_BASE"

  [[ -z $INPUT_CONFIG ]] || shared+=("--config=$INPUT_CONFIG")
  [[ -z $INPUT_BASE_RUNTIME ]] || shared+=("--base-runtime=$INPUT_BASE_RUNTIME")
  [[ -z $INPUT_HEAD_RUNTIME ]] || shared+=("--head-runtime=$INPUT_HEAD_RUNTIME")
  [[ -z $INPUT_BASE_WORK_DIR_PREFIX ]] || shared+=("--base-work-dir-prefix=$INPUT_BASE_WORK_DIR_PREFIX")
  [[ -z $INPUT_HEAD_WORK_DIR_PREFIX ]] || shared+=("--head-work-dir-prefix=$INPUT_HEAD_WORK_DIR_PREFIX")

  gate=(gate ${bases[@]+"${bases[@]}"} "${shared[@]}" --output "$GATE_WORK/verdict.json" --report github=-)
  gate+=(--report "markdown=$GATE_WORK/report.md" --report "html=$GATE_WORK/report.html")
  [[ -z $INPUT_SARIF_FILE ]] || gate+=(--report "sarif=$GATE_WORK/report.sarif")
  [[ -z $INPUT_JUNIT_FILE ]] || gate+=(--report "junit=$GATE_WORK/report.xml")
  [[ -z $INPUT_SCENARIO ]] || gate+=("--scenario=$INPUT_SCENARIO")
  [[ $INPUT_CONFIG_FROM != head ]] || reference=--compare-ref
  [[ -z $GATE_COMMIT ]] || gate+=("$reference" "$GATE_COMMIT")
  if runs_agent || [[ -n $GATE_COMMIT ]]; then trust_checkout; fi

  if runs_agent; then
    gate_with_agent "${gate[@]}" || status=$?
  else
    "$GATE_BINARY" "${gate[@]}" -- "$head" || status=$?
  fi
  [[ -z $INPUT_DIFF_FILE || ! -f $GATE_WORK/verdict.json ]] || write_diff
  output status "$status"
  # Bash would read on in this file, which an agent may have changed by now.
  exit 0
}

main
