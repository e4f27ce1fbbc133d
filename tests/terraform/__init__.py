"""Real Terraform with the OpenStack provider, for adoption tests and benchmarks."""

from .driver import CLUSTER, Terraform

__all__ = ["CLUSTER", "Terraform"]
