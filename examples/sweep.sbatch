#!/bin/sh
#SBATCH --job-name=lagbench
#
# Runs one shard of a sweep in each task of a Slurm job array. Submitted without --array, it joins
# the shards into FOLDER/merged. FOLDER and the scenarios must be visible from every node.
#
#   job=$(sbatch --parsable --array=1-8 --cpus-per-task=4 sweep.sbatch FOLDER compare 3g --seeds 1000)
#   sbatch --dependency=afterany:"$job" sweep.sbatch FOLDER
#
# A task that is requeued, or submitted again, continues where it stopped. To submit only some
# tasks again, say how many there are in all: LAGBENCH_SHARDS=8 sbatch --array=3,5 ...
# Set LAGBENCH to the binary if it is not on the nodes' PATH.
set -eu

lagbench=${LAGBENCH:-lagbench}
folder=${1:?usage: sweep.sbatch FOLDER [COMMAND ARGUMENT...]}
shift

if [ -z "${SLURM_ARRAY_TASK_ID:-}" ]; then
    if [ $# -gt 0 ]; then
        echo "sweep.sbatch: a sweep needs a job array: sbatch --array=1-N" >&2
        exit 2
    fi
    exec "$lagbench" merge "$folder"/shard-* --out "$folder/merged" --force
fi

exec "$lagbench" "$@" --jobs "${SLURM_CPUS_PER_TASK:-1}" --resume \
    --shard "$SLURM_ARRAY_TASK_ID/${LAGBENCH_SHARDS:-$SLURM_ARRAY_TASK_COUNT}" \
    --out "$folder/shard-$SLURM_ARRAY_TASK_ID"
