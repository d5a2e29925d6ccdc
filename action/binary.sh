#!/usr/bin/env bash
# Gets the Action its binary: the one given, the release for the Action's ref, or a build of it.
#
# `find` sets the output `binary`, and `cache-key` if `build` has to make it. `build` sets `built`
# if it made one that is fit to cache. A failure here is left to prepare.sh and
# publish.sh, which set the Action's outputs and write its summary.
set -euo pipefail

# shellcheck source=action/shared.sh
source "$ACTION_PATH/action/shared.sh"

sha256() {
  if command -v sha256sum > /dev/null; then sha256sum; else shasum -a 256; fi | cut -d' ' -f1
}

asset_name() {
  case "${RUNNER_OS:-}-${RUNNER_ARCH:-}" in
    Linux-X64) echo assay-diff-x86_64-unknown-linux-musl ;;
    Linux-ARM64) echo assay-diff-aarch64-unknown-linux-musl ;;
    macOS-X64) echo assay-diff-x86_64-apple-darwin ;;
    macOS-ARM64) echo assay-diff-aarch64-apple-darwin ;;
    Windows-X64) echo assay-diff-x86_64-pc-windows-msvc.exe ;;
    *) return 1 ;;
  esac
}

# The ref itself or, for an Action pinned to a commit, the version tag that points at it.
release_tag() {
  [[ -n $ACTION_REF && -n $ACTION_REPOSITORY ]] || return 1
  if [[ ${#ACTION_REF} != 40 || $ACTION_REF == *[!0-9a-f]* ]]; then
    echo "$ACTION_REF"
    return
  fi
  local tag
  tag=v$(sed -n 's/^version = "\(.*\)"$/\1/p' "$ACTION_PATH/Cargo.toml" | head -n 1)
  [[ $(server_gh api "repos/$ACTION_REPOSITORY/commits/$tag" --jq .sha 2> /dev/null) == "$ACTION_REF" ]] && echo "$tag"
}

find_binary() {
  if [[ -n $INPUT_BINARY ]]; then
    output binary "$INPUT_BINARY"
    return
  fi

  local asset tag folder
  folder=$(mktemp -d "$RUNNER_TEMP/assay-diff.XXXXXX")
  # Only the job's own server is asked. On Enterprise Server, nothing says whether the Action came
  # from github.com, where the same name may be a stranger's; so without a release it is built.
  if asset=$(asset_name) && tag=$(release_tag) &&
    server_gh release download "$tag" --repo "$ACTION_REPOSITORY" --dir "$folder" \
      --pattern "$asset" --pattern "$asset.sha256" 2> /dev/null && [[ -f $folder/$asset ]]; then
    if [[ $(sha256 < "$folder/$asset") == "$(cut -d' ' -f1 "$folder/$asset.sha256")" ]]; then
      chmod +x "$folder/$asset"
      output binary "$folder/$asset"
    else
      output error "The released $asset does not match its checksum, so it was not run."
    fi
    return
  fi

  local sources image suffix=
  sources=$(cd "$ACTION_PATH" && find Cargo.toml Cargo.lock build.rs src schemas knowledge -type f | LC_ALL=C sort | xargs cat | sha256)
  [[ ${RUNNER_OS:-} != Windows ]] || suffix=.exe
  output binary "$RUNNER_TEMP/assay-diff-$sources/bin/assay-diff$suffix"
  # A binary built on one image may need a newer C library than another has. Only
  # os-release tells one container from another.
  image=$({ cat /etc/os-release 2> /dev/null || true; } | cksum | cut -d' ' -f1)
  output cache-key "assay-diff-${ImageOS:-${RUNNER_OS:-}}-$image-${RUNNER_ARCH:-}-$sources"
}

binary_runs() { "$BINARY" --version > /dev/null 2>&1; }

build_binary() {
  if binary_runs; then return; fi
  # From the Action's own folder, so that no Cargo or toolchain file of the judged change applies.
  cd "$ACTION_PATH"
  if cargo install --locked --force --path . --root "${BINARY%/bin/*}" && binary_runs; then
    output built true
  else
    rm -f -- "$BINARY"
    echo "::warning title=assay-diff::No release was downloaded for this ref, and building it failed. A download needs gh, and a build needs cargo."
  fi
}

"${1}_binary"
