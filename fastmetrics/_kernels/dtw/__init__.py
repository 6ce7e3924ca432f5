"""Dynamic time warping in SIMD lanes.

`cell` is the recurrence, `band` says where it applies, and `sweep` runs it over a grid in every lane. A lane holds
a whole pair (`pairs`) or one strip of a long pair (`strips`). Either way a cell is the same operations on the same
numbers, so the two agree to the last bit.
"""
