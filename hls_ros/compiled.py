"""How this package compiles its inner loops."""

import numba

# No fastmath: NaN and infinity carry meaning in depth images.
compiled = numba.njit(cache=True, nogil=True, error_model="numpy")
# For helpers of the innermost loops, where a call would cost more than their work.
inlined = numba.njit(inline="always", error_model="numpy")
