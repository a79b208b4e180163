"""A worker as a Ray actor."""

from typing import Any


def actor_class() -> type:
    """Defined in a function, so that Ray sends the class itself.

    It then starts, and can say what is wrong, on a node where this package is missing or of another release.
    What is packed comes in parts.
    """

    class GaelmWorker:
        def node(self) -> str:
            import ray

            return str(ray.get_runtime_context().get_node_id())

        def hello(self, datasets: dict[str, Any], path: list[str]) -> tuple[str, str]:
            """This node's release of the package, and its description. Imports look in `path` first."""
            import sys
            from functools import lru_cache

            import ray

            sys.path[:0] = path
            try:
                from gaelm_ray.execution.machine import describe_machine, release
                from gaelm_ray.execution.worker import Worker
            except Exception as error:
                return f"that does not load ({error})", ""
            self.worker = Worker(lru_cache(2)(lambda name: ray.get(datasets[name])))
            return release(), describe_machine(ray.util.get_node_ip_address())

        def advance(self, *packed: bytes) -> bytes:
            from gaelm_ray.execution.packing import pack_outcomes, unpack_orders

            return pack_outcomes(self.worker.advance(*unpack_orders(b"".join(packed))))

        def perform(self, *packed: bytes) -> bytes:
            from gaelm_ray.execution.packing import pack_outcomes, unpack_task

            return pack_outcomes([self.worker.perform(*unpack_task(b"".join(packed)))])

    return GaelmWorker
