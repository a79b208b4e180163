"""A script that is one more node of a cluster on loopback, which `ray start` refuses to add."""

import json
import signal
import sys

from ray._private.node import Node
from ray._private.parameter import RayParams

small = {"object_store_memory": 100_000_000, "min_worker_port": 0, "max_worker_port": 0, "include_log_monitor": False}
node = Node(RayParams(**small, **json.loads(sys.argv[1])), head=False)
print("Ray runtime started")
signal.pause()
