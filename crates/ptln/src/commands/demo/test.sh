#!/bin/sh
# shellcheck source=/dev/null
. ./greet.sh

expect() {
    [ "$1" = "$2" ] || { echo "expected '$2' but got '$1'"; exit 1; }
}

expect "$(greet Ada)" "Hello, Ada!"
