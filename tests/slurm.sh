#!/bin/sh
# slurm.sh FOLDER COMMAND...: run COMMAND on a one-node Slurm, and wait for its jobs.
# Run it under `unshare -n -u -p -f`: it sees no other network, and its daemons end with it.
set -eu
home=$1
shift
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # without a second address, glibc does not resolve the first
export SLURM_CONF=$home/slurm.conf
cat > "$SLURM_CONF" << CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$home/munge
StateSaveLocation=$home
SlurmdSpoolDir=$home
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES
CONF
(umask 077 && head -c 64 /dev/urandom > "$home/key")
munged --force --socket "$home/munge" --key-file "$home/key" --pid-file "$home/munged.pid" \
    --log-file "$home/munged.log" --seed-file "$home/seed"
slurmctld -L "$home/slurmctld.log"
slurmd -N localhost -L "$home/slurmd.log"
until sinfo --noheader | grep -q idle; do sleep 0.2; done
"$@"
while [ -n "$(squeue --noheader)" ]; do sleep 0.2; done
scontrol --oneliner show jobs > "$home/jobs"
