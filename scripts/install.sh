#!/bin/sh
# Installs deja from a release archive, on Linux or macOS. It changes no agent's settings.
#
#     sh install.sh [FROM]
#
# FROM is the folder or the https address that holds the archives and their checksums.
# The binary goes to ~/.local/bin, or to DEJA_INSTALL_DIR.
set -eu

# The release workflow writes the release's own address here.
release=

fail() {
    echo "install.sh: $1" >&2
    exit 1
}

fetch() {
    case $from in
        https://*) curl --proto '=https' --fail --silent --show-error --location --output "$scratch/$1" "$from/$1" ;;
        *) cp -- "$from/$1" "$scratch/$1" ;;
    esac || fail "cannot get $1 from $from"
}

# All is in a function, so that a download of this script that breaks off runs nothing.
main() {
    from=${1:-$release}
    [ -n "$from" ] || fail "name the folder or the https address that holds the archives"
    to=${DEJA_INSTALL_DIR:-$HOME/.local/bin}
    case $(uname -s) in
        Linux) system=unknown-linux-gnu sum=sha256sum ;;
        Darwin) system=apple-darwin sum='shasum -a 256' ;;
        *) fail "this script is for Linux and macOS. On Windows, unpack the zip archive into a folder on PATH" ;;
    esac
    case $(uname -m) in
        x86_64 | amd64) name=deja-x86_64-$system ;;
        aarch64 | arm64) name=deja-aarch64-$system ;;
        *) fail "there is no archive for $(uname -m). Build deja with cargo" ;;
    esac

    # Beside the destination, so that the last step is a rename, which a running deja survives.
    mkdir -p -- "$to"
    scratch=$(mktemp -d "$to/.deja.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 1' HUP INT TERM
    fetch "$name.tar.gz"
    fetch "$name.tar.gz.sha256"
    (cd "$scratch" && $sum -c "$name.tar.gz.sha256" >/dev/null 2>&1) ||
        fail "$name.tar.gz does not match its checksum. Nothing was installed"
    tar -xzof "$scratch/$name.tar.gz" -C "$scratch" "$name/deja"
    version=$("$scratch/$name/deja" --version) || fail "the binary does not run here. Nothing was installed"
    mv -f "$scratch/$name/deja" "$to/deja"

    echo "Installed $version in $to."
    case :$PATH: in
        *":$to:"*) ;;
        *) echo "That folder is not on your PATH. Add it there." ;;
    esac
    echo "To see how it would wire your agents: deja install --auto --dry-run"
}

main "$@"
