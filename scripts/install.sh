#!/bin/sh
# Installs mcall from a release archive, after checking its SHA-256.
set -eu

usage="usage: install.sh [--prefix DIRECTORY] [--sha256 DIGEST] URL
URL is the directory that holds the archives. The default prefix is ~/.local."

fail() {
    printf 'install.sh: %s\n' "$1" >&2
    exit 1
}

platform() {
    case $(uname -m) in
    x86_64 | amd64) machine=x86_64 ;;
    aarch64 | arm64) machine=aarch64 ;;
    *) fail "there is no archive for $(uname -m); build from source with cargo" ;;
    esac
    case $(uname -s) in
    Linux) echo "$machine-unknown-linux-gnu" ;;
    Darwin) echo "$machine-apple-darwin" ;;
    *) fail "this script installs on Linux and macOS, not on $(uname -s)" ;;
    esac
}

# Whoever can change the archive on its way can change its checksum too, so plain HTTP stays on this machine.
download() {
    if printf '%s\n' "$url" | grep -Eq '^http://(127\.0\.0\.1|localhost)(:[0-9]+)?/'; then
        protocols=http,https
    else
        protocols=https
    fi
    curl --fail --silent --show-error --location --globoff --proto "=$protocols" --proto-redir =https \
        --output "$scratch/$1" --url "$url$1" ||
        fail "cannot download $url$1; check the URL, which must be HTTPS"
}

digest() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# A rename, so that a running mcall keeps its file and a failure keeps the old one.
place() {
    mkdir -p "$2" && cp "$scratch/$name/$1" "$2/.$1.$$" && mv -f "$2/.$1.$$" "$2/$1" && return
    rm -f "$2/.$1.$$"
    fail "cannot write to $2; choose another place with --prefix"
}

# In a function, so that a download of this script that was cut off runs nothing.
main() {
    url='' prefix="$HOME/.local" expected=''
    while [ $# -gt 0 ]; do
        case $1 in
        -h | --help) echo "$usage" && exit ;;
        --prefix) prefix=${2:?needs a directory} && shift ;;
        --sha256) expected=${2:?needs a digest} && shift ;;
        -*) fail "there is no option $1. $usage" ;;
        *) url="${1%/}/" ;;
        esac
        shift
    done
    [ -n "$url" ] || fail "$usage"
    command -v curl >/dev/null || fail "curl is needed; install it first"

    name="mcall-$(platform)"
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 130' INT TERM

    download "$name.tar.gz"
    if [ -z "$expected" ]; then
        download "$name.tar.gz.sha256"
        expected=$(cut -d ' ' -f 1 "$scratch/$name.tar.gz.sha256")
    fi
    expected=$(printf %s "$expected" | tr -d '\r' | tr A-F a-f)
    actual=$(digest <"$scratch/$name.tar.gz")
    if [ -z "$actual" ] || [ "$actual" != "$expected" ]; then
        fail "the archive's checksum, $actual, is not the expected one; nothing was installed. Try again"
    fi

    tar -C "$scratch" -xzf "$scratch/$name.tar.gz"
    place mcall "$prefix/bin"
    place mcall.1 "$prefix/share/man/man1"
    version=$("$prefix/bin/mcall" --version) || fail "$prefix/bin/mcall does not run here; build from source with cargo"
    printf 'Installed %s in %s\n' "$version" "$prefix/bin"
    case ":$PATH:" in
    *":$prefix/bin:"*) ;;
    *) printf 'Add %s to PATH to run it by name.\n' "$prefix/bin" ;;
    esac
}

main "$@"
