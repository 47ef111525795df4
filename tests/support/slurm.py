"""A real Slurm of one node with two pretend GPUs, on loopback, that lives as long as a `with` block."""

import os
import shutil
import socket
import stat
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "srun")
# Without an accounting database, jobs' states have to come from squeue.
POLLING = "--slurm-status-command squeue --slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1"


def is_available():
    return os.geteuid() == 0 and all(map(shutil.which, PROGRAMS))


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _configuration(folder):
    host = socket.gethostname().partition(".")[0]
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmctldPort": _free_port(),
        "SlurmdPort": _free_port(),
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "SlurmUser": "root",
        "AuthInfo": f"socket={folder}/munge.socket",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdPidFile": folder / "node.pid",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "MailProg": shutil.which("true"),
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "SlurmdParameters": "config_overrides",  # the node may claim more than the machine has
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "MinJobAge": 3600,
        "GresTypes": "gpu",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=32000 Gres=gpu:pretend:2",
    }
    partitions = [f"PartitionName={name} Nodes={host} State=UP" for name in ("short Default=YES", "plain", "graphics")]
    return "\n".join([*(f"{key}={value}" for key, value in settings.items()), *partitions, ""])


@contextmanager
def running_slurm():
    """Yields the environment that reaches it, and the file in which each sbatch call is written down."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        folder.chmod(0o755)
        for name in "state", "spool", "bin":
            (folder / name).mkdir()
        for index in range(2):
            os.mknod(folder / f"gpu{index}", stat.S_IFCHR | 0o666, os.stat(os.devnull).st_rdev)  # noqa: PTH116
        (folder / "slurm.conf").write_text(_configuration(folder))
        (folder / "gres.conf").write_text(f"Name=gpu Type=pretend File={folder}/gpu[0-1]\n")
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        requests = folder / "requests"
        # Snakemake's job step clears SLURM_CONF before it calls srun.
        for name, first in ("srun", f"export SLURM_CONF={folder}/slurm.conf"), ("sbatch", f'echo "$*" >> {requests}'):
            (folder / "bin" / name).write_text(f'#!/bin/sh\n{first}\nexec {shutil.which(name)} "$@"\n')
            (folder / "bin" / name).chmod(0o755)
        environment = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": f"{folder}/bin:{os.environ['PATH']}"}

        def call(*command):
            return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True).stdout

        log = stack.enter_context((folder / "log").open("w"))
        munge_files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        munged = ["munged", "--foreground", f"--socket={folder}/munge.socket", *munge_files]
        for daemon in munged, ["slurmctld", "-D", "-c"], ["slurmd", "-D", "-c"]:
            process = stack.enter_context(
                subprocess.Popen(daemon, env=os.environ | environment, stdout=log, stderr=log)
            )
            stack.callback(process.terminate)
            wait_until((folder / "munge.socket").exists)
        wait_until(lambda: "idle" in call("sinfo", "--noheader", "--format=%t"), why=(folder / "log").read_text)
        stack.callback(call, "scancel", "--user=root")
        yield SimpleNamespace(environment=environment, requests=requests, call=call)


def wait_until(condition, seconds=600, why=str):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, why()
        time.sleep(0.2)
    return result
