#!/bin/sh
# One shard of a campaign for each task of a job array, all in one folder on a shared file system:
#   sbatch hunt/recipes/slurm.sh --llc /path/to/llc --time 3000 --out findings
# The arguments go to `mirtv fuzz`. A task that is requeued goes on where it stopped.
#SBATCH --job-name=mirtv
#SBATCH --array=1-16
#SBATCH --cpus-per-task=1
#SBATCH --requeue
exec "${MIRTV:-mirtv}" fuzz --jobs "${SLURM_CPUS_PER_TASK:-1}" \
  --shard "${SLURM_ARRAY_TASK_ID:?run this with sbatch}/${SLURM_ARRAY_TASK_COUNT:?}" "$@"
