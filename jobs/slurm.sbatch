#!/bin/bash
# `gaelm run` on a Ray that spans a Slurm allocation. docs/clusters.md has the steps. With gaelm's environment active:
#
#     sbatch --nodes=4 --cpus-per-task=32 jobs/slurm.sbatch study/trial.toml --repeats 1000
#
# Two minutes before its time limit, the job saves, and goes back into the queue to resume.
#SBATCH --job-name=gaelm
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --output=gaelm-%j.log
#SBATCH --open-mode=append
set -euo pipefail
most_restarts=30  # a step that is longer than the time limit would otherwise be tried for ever

out_of_time=false
driver=
trap 'out_of_time=true; [ -z "$driver" ] || kill "$driver"' USR1

# Other people share these machines. The token is new for each start, and is in no file and no command line.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
RAY_TMPDIR=$(mktemp -d /tmp/gaelm-XXXXXX)  # Ray's sockets don't fit under a long TMPDIR
export RAY_AUTH_MODE=token RAY_AUTH_TOKEN RAY_TMPDIR RAY_USAGE_STATS_ENABLED=0
unset RAY_ADDRESS

# Ends this job's Ray on one node. `ray stop` would end your other jobs' too.
leave_node() {
  trap '' TERM
  kill 0
  sleep 2
  pkill -KILL -u "$UID" -f "$RAY_TMPDIR" || true  # only this job's processes name its folder
  rm -rf "$RAY_TMPDIR"
}
trap leave_node EXIT

# Each other node stays in the cluster until its input closes.
serve_node() {
  mkdir -m 700 "$RAY_TMPDIR" || exit
  trap leave_node EXIT
  ray start "$@" >/dev/null </dev/null && cat
}
export -f leave_node serve_node

free_port() {
  python -c 'import socket; print(socket.create_server(("", 0)).getsockname()[1])'
}

# Ray would count the whole machine's cores and memory, and take ports that another job's Ray may have.
node=(--num-cpus="$SLURM_CPUS_PER_TASK" --min-worker-port=0 --max-worker-port=0 --dashboard-agent-listen-port=0)
megabytes=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * SLURM_CPUS_PER_TASK))}
if [ "$megabytes" -gt 0 ]; then
  node+=(--memory=$((megabytes * 700000)) --object-store-memory=$((megabytes * 250000)))
fi

# The head is this node, as the others know it.
host=$(scontrol show node "$SLURMD_NODENAME" | sed -n 's/.*NodeAddr=\([^ ]*\).*/\1/p')
ip=$(python -c 'import socket, sys; print(socket.gethostbyname(sys.argv[1]))' "$host")
[[ $ip != 127.* ]] || ip=$(hostname -I | cut -d ' ' -f 1)
port=$(free_port)
ray start --head --node-ip-address="$ip" --port="$port" --ray-client-server-port="$(free_port)" \
  --include-dashboard=false "${node[@]}" >/dev/null

others=$((SLURM_JOB_NUM_NODES - 1))
if [ "$others" -gt 0 ]; then
  exec 3> >(exec srun --nodes="$others" --ntasks="$others" --exclude="$SLURMD_NODENAME" \
    --cpus-per-task="$SLURM_CPUS_PER_TASK" --no-kill --kill-on-bad-exit=0 --wait=0 \
    bash -c 'serve_node "$@"' node --address="$ip:$port" "${node[@]}")
  step=$!
fi

status=130
if ! $out_of_time; then
  gaelm run --address "$ip:$port" "$@" 3>&- &
  driver=$!
  while kill -0 "$driver" 2>/dev/null; do  # a signal ends `wait` early
    wait "$driver" && status=0 || status=$?
  done
fi

if [ "$others" -gt 0 ]; then
  exec 3>&-
  wait "$step" || true
fi
if $out_of_time && [ "$status" -ge 128 ] && [ "${SLURM_RESTART_COUNT:-0}" -lt "$most_restarts" ]; then
  echo "The time limit is near, so job $SLURM_JOB_ID goes back into the queue, and will resume."
  leave_node
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
