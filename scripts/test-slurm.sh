#!/usr/bin/env bash
# Runs an experiment through a real Slurm with two nodes on loopback, and checks that its tables are those of a plain run.
# Needs root and Debian, whose Slurm packages it installs.
#
#   scripts/test-slurm.sh target/release/demur
set -euo pipefail
demur=$(realpath "${1:?give the demur binary}")

if ! hash slurmctld slurmd sbatch munged 2>/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends slurmctld slurmd slurm-client munge >/dev/null
fi

dir=$(mktemp -d)
stop() {
    status=$?
    [ "$status" = 0 ] || tail -n 20 "$dir"/*.log "$dir"/*/slurm/*.log || true
    for daemon in slurmd-east slurmd-west slurmctld munged; do
        if [ -f "$dir/$daemon.pid" ]; then
            pid=$(cat "$dir/$daemon.pid")
            kill "$pid" || true
            timeout 20 tail --pid="$pid" -s 0.2 -f /dev/null || true
        fi
    done
    rm -rf "$dir"
}
trap stop EXIT
chmod 755 "$dir"
mkdir "$dir"/{state,spool,munge}

host=$(hostname -s)
export SLURM_CONF=$dir/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/munge/sock
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=500
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool/%n
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd-%n.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd-%n.log
# Each node has one core, so two tasks at once need both.
NodeName=east NodeAddr=127.0.0.1 Port=6821 CPUs=1 RealMemory=2000 State=UNKNOWN
NodeName=west NodeAddr=127.0.0.1 Port=6822 CPUs=1 RealMemory=2000 State=UNKNOWN
PartitionName=test Nodes=ALL Default=YES State=UP
CONF
# The daemons listen on the address that the host's name resolves to, which must be this machine's own.
if ! getent ahostsv4 "$host" | grep -q '^127\.'; then
    echo "the host name $host must resolve to loopback; add '127.0.0.1 $host' to /etc/hosts" >&2
    exit 1
fi
(umask 077 && head -c 128 /dev/urandom >"$dir/munge/key")
munged -f --socket="$dir/munge/sock" --key-file="$dir/munge/key" --pid-file="$dir/munged.pid" \
    --log-file="$dir/munged.log" --seed-file="$dir/munge/seed"
slurmctld
slurmd -N east
slurmd -N west

cd "$dir"
"$demur" init
"$demur" run demur.toml --out plain >/dev/null 2>&1
# A name that a careless script would split or execute.
out="it's a \$(run)"
drain() {
    for _ in $(seq 240); do
        [ -n "$(squeue --noheader)" ] || break
        sleep 1
    done
}
# Otherwise the node that is up first could take every task.
# shellcheck disable=SC2016
timeout 60 sh -c 'until [ "$(sinfo --noheader --Node --states=idle --responding | wc -l)" = 2 ]; do sleep 0.2; done'
# The variable is as within another job, and is too little for any task that took it for its own.
SLURM_MEM_PER_CPU=1 "$demur" slurm demur.toml --out "$out" --sbatch=--array=1-4%2 --mem 900 --time 5 --submit
scontrol show jobs | grep -c 'ArrayTaskThrottle=2' >/dev/null
drain

[ "$(scontrol show jobs | grep -c 'JobState=COMPLETED')" = 5 ]
nodes=$(squeue --noheader --states=completed --name=demur-train --format=%N | sort -u | xargs)
[ "$nodes" = "east west" ]
# The array did all the training, so the gathering job did none.
grep -q ', 0 to train' "$out"/slurm/gather-*.log
for table in summary.csv folds.csv abstention-sizes.csv calibration.csv; do
    cmp "plain/$table" "$out/$table"
done
diff -r plain/probabilities "$out/probabilities"
[ -s "$out/report.html" ]

# demur itself takes more than this, so both jobs must refuse to train.
"$demur" slurm demur.toml --out tight --shards 1 --sbatch=--mem-per-cpu=4 --time 5 --submit
drain
[ "$(scontrol show jobs | grep -c 'JobState=FAILED')" = 2 ]
grep -q 'memory' tight/slurm/train-*.log
[ ! -e tight/store ]
echo "Slurm: shards ran on the nodes $nodes, their tables are those of a plain run, and a task keeps within its memory."
