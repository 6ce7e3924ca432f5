"""Numba kernels: arrays in, arrays filled. They allocate nothing, raise nothing and return only scalars."""
