"""How a fit runs. None of these settings changes its result."""

from lowdim.config.resources import check_fits, format_size, memory_budget, thread_count
from lowdim.config.settings import Progress, config_context, get_config, set_config

__all__ = [
    "Progress",
    "check_fits",
    "config_context",
    "format_size",
    "get_config",
    "memory_budget",
    "set_config",
    "thread_count",
]
