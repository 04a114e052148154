// A compound literal, for the headers that CUDA kernels include too: NVRTC reads them as C++.
#pragma once

#ifdef __cplusplus
#define MX_LITERAL(type, ...) (type{__VA_ARGS__})
#else
#define MX_LITERAL(type, ...) ((type){__VA_ARGS__})
#endif
