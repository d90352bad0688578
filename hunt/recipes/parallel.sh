#!/bin/sh
# The shards of a campaign under GNU parallel, all in one folder:
#   hunt/recipes/parallel.sh 8 --llc /path/to/llc --count 1000000 --out findings
# The first argument is the number of shards, and the others go to `mirtv fuzz`. Options for parallel itself, such as
# --sshlogin, go in $PARALLEL. The exit status is the number of shards that did not exit with 0.
set -eu
shards=${1:?give the number of shards}
shift
seq "$shards" | parallel --quote --tag "${MIRTV:-mirtv}" fuzz --jobs 1 --shard "{}/$shards" "$@"
