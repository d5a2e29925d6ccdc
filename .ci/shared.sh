# shellcheck shell=bash
# What `.ci/run` and `.ci/trials` share. They source it from the repository's root.

tools=$PWD/target/ci
# Nothing here is debugged or built twice, and a build is quicker without either.
export CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0

step() {
  printf '\n== [%d s] %s\n' "$SECONDS" "$*"
  "$@"
}

# Each argument is PROGRAM:PACKAGE. Only the packages of missing programs are installed.
install_programs() {
  local missing=() pair
  for pair in "$@"; do
    command -v "${pair%:*}" > /dev/null || missing+=("${pair#*:}")
  done
  ((${#missing[@]} == 0)) || install_debian_packages "${missing[@]}"
}

install_debian_packages() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" apt-get install -y -qq "$@"
}

install_npm_packages() {
  local from=$1 into=$2
  cmp -s "$from/package-lock.json" "$into/installed.json" && return
  mkdir -p "$into"
  cp "$from"/package{,-lock}.json "$into"
  npm ci --prefix "$into" --ignore-scripts --no-audit --no-fund --no-update-notifier
  cp "$from/package-lock.json" "$into/installed.json"
}

# Installs the coding agents, and what any agent and its sandbox need. Arguments name further programs.
install_agents() {
  install_programs git:git python3:python3 node:nodejs npm:npm curl:curl openssl:openssl \
    bwrap:bubblewrap socat:socat rg:ripgrep unshare:util-linux "$@"
  python3 -c 'import ensurepip' 2> /dev/null || install_debian_packages python3-venv
  install_npm_packages tests/clients "$tools/clients"
}
