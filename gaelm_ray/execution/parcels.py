from gaelm_ray.execution.packing import pack, pack_orders, pack_outcomes, unpack_orders, unpack_outcomes
from gaelm_ray.execution.user_code import own_code_travelling

__all__ = ["own_code_travelling", "pack", "pack_orders", "pack_outcomes", "unpack_orders", "unpack_outcomes"]
