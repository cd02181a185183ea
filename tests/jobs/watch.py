"""Run a command in a new network namespace, and write down what it does to the network.

Usage: unshare --net python watch.py REPORT INTERRUPT_WHEN COMMAND...
INTERRUPT_WHEN is a glob: once it matches, the command gets a Ctrl-C.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil


def unroutable_packets():
    """The kernel counts each attempt to reach an address that is not loopback, by any code."""
    names, values = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    count = int(values[names.index("OutNoRoutes")])
    with suppress(FileNotFoundError):
        count += int(Path("/proc/net/snmp6").read_text().split("Ip6OutNoRoutes")[1].split()[0])
    return count


def others_in_namespace():
    found = []
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            same = os.readlink(f"/proc/{process.pid}/ns/net") == os.readlink("/proc/self/ns/net")
            if same and process.pid != os.getpid():
                found.append(process.cmdline())
    return found


if __name__ == "__main__":
    report, interrupt_when, *command = sys.argv[1:]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs inherit "ignore".
    job = subprocess.Popen(command, start_new_session=True)
    listening = set()
    while job.poll() is None:
        listening |= {c.laddr.ip for c in psutil.net_connections("tcp") if c.status == "LISTEN"}
        if interrupt_when and any(Path().glob(interrupt_when)):
            os.killpg(job.pid, signal.SIGINT)
            interrupt_when = ""
        time.sleep(0.3)
    facts = {
        "exit": job.returncode,
        "listening": sorted(listening),
        "unroutable": unroutable_packets(),
        "left": others_in_namespace(),
    }
    Path(report).write_text(json.dumps(facts))
