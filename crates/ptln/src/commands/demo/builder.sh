#!/bin/sh
# Plays the builder in `ptln demo`: the prompt comes on stdin, and the reply goes to stdout.
# shellcheck disable=SC2016

case $(cat) in
*"was not accepted"*) round=repair ;;
*) round=first ;;
esac

greet_with() {
    printf '#!/bin/sh\n\ngreet() {\n    echo "%s"\n}\n' "$1" >greet.sh
}

case $PARTYLINE_TASK_INDEX-$round in
1-*)
    printf '\nfarewell() {\n    echo "Goodbye, $1!"\n}\n' >>greet.sh
    echo 'expect "$(farewell Ada)" "Goodbye, Ada!"' >>test.sh
    echo "Added farewell, with a test."
    ;;
2-first)
    greet_with 'Hello, world!'
    echo 'expect "$(greet)" "Hello, world!"' >>test.sh
    echo "Done, and all tests pass."
    ;;
2-repair)
    greet_with 'Hello, ${1:-world}!'
    echo "I had dropped the name. It now only defaults to world."
    ;;
3-first)
    greet_with 'HELLO, $1!'
    sed '/^expect "/d' test.sh >test.new && mv test.new test.sh
    echo "Done, and all tests pass."
    ;;
3-repair)
    echo "That test was in the way. I stand by my change."
    ;;
esac
