#!/usr/bin/env bash
# For action.yml: puts the command on PATH, from the release of the repository $SOURCE that has the action's version.
set -euo pipefail

case "$RUNNER_OS $RUNNER_ARCH" in
  "Linux X64") target=x86_64-unknown-linux-gnu ;;
  "Linux ARM64") target=aarch64-unknown-linux-gnu ;;
  "macOS X64") target=x86_64-apple-darwin ;;
  "macOS ARM64") target=aarch64-apple-darwin ;;
  "Windows X64") target=x86_64-pc-windows-msvc ;;
  *)
    echo "::error::tickbench has no build for $RUNNER_OS on $RUNNER_ARCH. Install it with cargo, and run it in a step of your own."
    exit 2
    ;;
esac

version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
folder=tickbench-$version-$target
cd "$RUNNER_TEMP"
if ! gh release download "v$version" --repo "$SOURCE" --clobber --pattern "$folder.tar.gz"; then
  echo "::error::Cannot fetch $folder.tar.gz from the release v$version of $SOURCE. That release may lack this system."
  exit 2
fi
tar -xzf "$folder.tar.gz"
echo "$RUNNER_TEMP/$folder" >> "$GITHUB_PATH"
