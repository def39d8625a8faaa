"""Each scheduler's own submit file for a tier, and the command that submits it."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sadm.planning.jobs import Tier


class Site(NamedTuple):
    """What the submit files need beside a tier. They are submitted from the plan's folder."""

    name: str  # of the plan, fit for a DNS label
    cpus: int
    folder: str
    image: str
    mounts: Sequence[str]


def _slurm(tier: Tier, site: Site) -> str:
    minutes = -(-tier.seconds // 60)
    # Slurm joins the folder to this name before it expands the % signs, and fails the job.
    log = "/dev/null" if {"%", "\\"} & set(site.folder) else f"log/{tier.name}-%a.slurm"
    return f"""#!/bin/sh
#SBATCH --job-name={site.name}-{tier.name}
#SBATCH --array=0-{len(tier.shards) - 1}
#SBATCH --cpus-per-task={site.cpus}
#SBATCH --mem={tier.memory_mb}M
#SBATCH --time={minutes // 1440}-{minutes // 60 % 24:02}:{minutes % 60:02}:00
#SBATCH --output={log}
exec bash run-shard {tier.name}
"""


def _htcondor(tier: Tier, site: Site) -> str:
    return f"""batch_name = {site.name}-{tier.name}
executable = run-shard
arguments = {tier.name} $(Process)
environment = "PATH=/usr/local/bin:/usr/bin:/bin"
should_transfer_files = NO
request_cpus = {site.cpus}
request_memory = {tier.memory_mb}MB
allowed_execute_duration = {max(tier.seconds, 60)}
error = log/{tier.name}-$(Process).condor
log = log/{tier.name}.condor
queue {len(tier.shards)}
"""


def _kubernetes(tier: Tier, site: Site) -> str:
    request = {"cpu": str(site.cpus), "memory": f"{tier.memory_mb}Mi"}
    mounts = {f"folder{n}": path for n, path in enumerate(site.mounts)}
    container = {
        "name": "shard",
        "image": site.image,
        "workingDir": site.folder,
        "command": ["bash", "run-shard", tier.name],
        "resources": {"requests": request, "limits": {"memory": request["memory"]}},
        "volumeMounts": [{"name": name, "mountPath": path} for name, path in mounts.items()],
    }
    pod = {
        "restartPolicy": "Never",
        "activeDeadlineSeconds": tier.seconds
        + 300,  # its clock also runs while the image is pulled
        "containers": [container],
        "volumes": [
            {"name": name, "hostPath": {"path": path, "type": "Directory"}}
            for name, path in mounts.items()
        ],
    }
    spec = {
        "completionMode": "Indexed",
        "completions": len(tier.shards),
        "parallelism": len(tier.shards),
        "backoffLimitPerIndex": 1,  # or one shard's failures would end the others
        "template": {"spec": pod},
    }
    job = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": f"{site.name}-{tier.name}"},
    }
    return json.dumps(job | {"spec": spec}, indent=2) + "\n"


class Scheduler(NamedTuple):
    extension: str
    write: Callable[[Tier, Site], str]
    submit: str


SCHEDULERS = {
    "slurm": Scheduler("sbatch", _slurm, "sbatch"),
    "htcondor": Scheduler("sub", _htcondor, "condor_submit"),
    "kubernetes": Scheduler("json", _kubernetes, "kubectl replace --force --filename"),
}


def submit_files(name: str, tiers: Sequence[Tier], site: Site) -> dict[str, str]:
    extension, write, submit = SCHEDULERS[name]
    files = {f"{tier.name}.{extension}": write(tier, site) for tier in tiers}
    lines = ["#!/bin/sh", "set -e", 'cd -- "$(dirname -- "$0")"', *(f"{submit} {f}" for f in files)]
    return files | {"submit": "\n".join(lines) + "\n"}
