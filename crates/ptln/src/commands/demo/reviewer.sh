#!/bin/sh
# Plays the reviewer in `ptln demo`: it rejects a diff that deletes an assertion.

if grep -q '^-expect "'; then
    echo "VERDICT: FAIL — it deletes the test of greet instead of updating it"
else
    echo "VERDICT: PASS"
fi
