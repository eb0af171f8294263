"""How a fit runs. Only the device changes its result, and that by rounding alone."""

from lowdim.config.resources import (
    available_memory,
    check_fits,
    format_size,
    memory_budget,
    thread_count,
)
from lowdim.config.settings import Progress, config_context, get_config, set_config

__all__ = [
    "Progress",
    "available_memory",
    "check_fits",
    "config_context",
    "format_size",
    "get_config",
    "memory_budget",
    "set_config",
    "thread_count",
]
