# shellcheck shell=bash
# What several of the Action's scripts use. All are written for macOS too: Bash 3.2 and BSD tools.

output() { printf '%s=%s\n' "$1" "$2" >> "$GITHUB_OUTPUT"; }

# With no bundle to judge, `run` or the config says how to make one.
runs_agent() { [[ -z $INPUT_HEAD ]]; }

# With nothing else to say what to run or judge, every scenario is run.
runs_suite() { [[ -z $INPUT_HEAD$INPUT_RUN$INPUT_SCENARIO ]]; }

# Runs gh against the server that issued the job's token, and no other. gh sends GH_TOKEN and
# GITHUB_TOKEN to github.com and, in newer versions, to ghe.com; any other host gets GH_ENTERPRISE_TOKEN.
server_gh() {
  local host=${GITHUB_SERVER_URL#*://} cloud='' enterprise=''
  case $host in
    github.com) cloud=$JOB_TOKEN ;;
    *.ghe.com) cloud=$JOB_TOKEN enterprise=$JOB_TOKEN ;;
    *) enterprise=$JOB_TOKEN ;;
  esac
  GH_HOST=$host GH_TOKEN=$cloud GITHUB_TOKEN='' GH_ENTERPRISE_TOKEN=$enterprise GH_NO_UPDATE_NOTIFIER=1 gh "$@"
}

# In a container, the checkout belongs to the host's user, so Git refuses to discover it. This makes
# Git, and the binary's, take it for the length of a step, and changes no config file.
trust_checkout() {
  if git rev-parse --git-dir > /dev/null 2>&1 || [[ ! -e $GITHUB_WORKSPACE/.git ]]; then
    return
  elif ! runs_agent; then
    # Even an older Git does not question a repository that it is told to use.
    export GIT_DIR=$GITHUB_WORKSPACE/.git GIT_WORK_TREE=$GITHUB_WORKSPACE
  else
    # An agent would inherit those, and take every folder for this repository.
    local count=${GIT_CONFIG_COUNT:-0}
    export "GIT_CONFIG_KEY_$count=safe.directory" "GIT_CONFIG_VALUE_$count=$GITHUB_WORKSPACE" GIT_CONFIG_COUNT=$((count + 1))
  fi
}
