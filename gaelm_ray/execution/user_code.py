"""Workers can't import the modules that lie beside the user's job, so their functions are sent as code."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cloudpickle

from gaelm_ray.execution.connection import RayUnavailable
from gaelm_ray.execution.orders import Order
from gaelm_ray.execution.packing import pack
from gaelm_ray.settings.user_modules import home_of


@contextmanager
def own_code_travelling(orders: Iterable[Order]) -> Iterator[None]:
    distinct = {id(order.run.settings): order.run.settings for order in orders}.values()
    customs = {custom for settings in distinct for custom in settings.customs}
    if not customs:
        yield
        return
    homes = {home_of(sys.modules.get(custom.name.partition(":")[0].partition(".")[0])) for custom in customs} - {None}
    if any(hasattr(custom.call, "fit") for custom in customs):  # a library's pipeline may hold the user's own steps
        homes |= {Path.cwd().resolve(), Path(sys.path[0]).resolve()}
    known = {*cloudpickle.list_registry_pickle_by_value(), "gaelm_ray", "__main__"}
    tops = {name: module for name, module in list(sys.modules.items()) if "." not in name and name not in known}
    modules = [m for name, m in tops.items() if home_of(m) in homes and m.__name__ == name]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        for custom in customs:
            try:
                pack(custom)
            except Exception as error:
                raise RayUnavailable(
                    f"{custom.name} cannot be sent to Ray's workers ({error}): use backend = 'inline'"
                ) from error
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
