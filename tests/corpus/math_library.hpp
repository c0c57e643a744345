#pragma once

// Calls that both CUDA and the C library have, of an `x` from 0 to 1.

// clang-format off
#define MATH_LIBRARY(X)                                                                                               \
    X(sin(x)) X(cos(x * 1024)) X(tan(x)) X(sin(x * 1099511627776)) X(asin(x)) X(acos(x)) X(atan(x * 8))                 \
    X(atan2(x, -x - 1)) X(sinh(x * 8)) X(cosh(x)) X(tanh(x * 4)) X(asinh(x)) X(acosh(x * 4 + 4)) X(atanh(x))            \
    X(exp(x * 64)) X(exp2(-x * 32)) X(expm1(x / 1024)) X(log(x)) X(log2(x)) X(log10(x)) X(log1p(x / 1024)) X(logb(x))   \
    X(pow(x, x * 8)) X(pow(-x, decltype(+x){3})) X(sqrt(x)) X(cbrt(-x)) X(hypot(x, x * 2)) X(erf(x)) X(erfc(x * 4))     \
    X(tgamma(x * 8)) X(lgamma(x * 16 + 16)) X(fmod(x * 1024, x + 0 * x - 2 * x)) X(remainder(x * 64, decltype(+x){3})) \
    X(floor(-x * 8)) X(ceil(x * 8)) X(round(x * 8)) X(trunc(-x * 8)) X(rint(x * 16)) X(llround(x * 1099511627776))     \
    X(ldexp(x, -9)) X(ilogb(x)) X(nextafter(x, -x)) X(fdim(x * 2, x)) X(fmax(x, x * x)) X(copysign(x, -x)) X(fma(x, x, x))
// clang-format on
