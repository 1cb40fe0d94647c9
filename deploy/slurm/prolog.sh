#!/bin/sh
# Slurm's Prolog: keeps a job off a node that departs from the design. See docs/gating.md.
# It only reports until PREFLIGHT_GATE=yes is set in /etc/rocectl/preflight.env.
export PATH=/usr/local/bin:/usr/bin:/bin
PREFLIGHT_DESIGN=/etc/rocectl/fabric.yaml PREFLIGHT_GATE=no PREFLIGHT_FLAGS=
# Without "command", a typing error in the file would end this script, and so drain every node.
[ ! -r /etc/rocectl/preflight.env ] || command . /etc/rocectl/preflight.env
# These come last, so that no flag in the file can give --enforce without --drain, which holds it to the cap.
gate=--enforce=false
[ "$PREFLIGHT_GATE" != yes ] || gate="--drain --resume=false --enforce"

# shellcheck disable=SC2086 # the flags are separate words
line=$(rocectl preflight -d "$PREFLIGHT_DESIGN" $PREFLIGHT_FLAGS $gate 2>&1)
status=$?
logger -t rocectl -- "job ${SLURM_JOB_ID-}: $line" 2>/dev/null

# Any failure here drains the node, so a missing or killed rocectl must not be one.
[ "$status" != 1 ]
