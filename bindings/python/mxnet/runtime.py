"""What this build of the library can do."""

from dataclasses import dataclass

from _mxnet import _capi

# Programs ask for these by name, whether or not the library has such a thing.
_KNOWN = """CUDA CUDNN NCCL CUDA_RTC TENSORRT CPU_SSE CPU_SSE2 CPU_SSE3 CPU_SSE4_1 CPU_SSE4_2
CPU_SSE4A CPU_AVX CPU_AVX2 OPENMP SSE F16C JEMALLOC BLAS_OPEN BLAS_ATLAS BLAS_MKL BLAS_APPLE LAPACK
MKLDNN OPENCV CAFFE PROFILER DIST_KVSTORE CXX14 INT64_TENSOR_SIZE SIGNAL_HANDLER DEBUG TVM_OP"""


@dataclass(frozen=True)
class Feature:
    """A feature, and whether this build has it. MKLDNN stands for oneDNN."""

    name: str
    enabled: bool

    def __repr__(self) -> str:
        return f"{'✔' if self.enabled else '✖'} {self.name}"


def feature_list() -> list[Feature]:
    """Every feature that a build can have."""
    enabled = _capi.features()
    return [Feature(name, name in enabled) for name in dict.fromkeys([*_KNOWN.split(), *enabled])]


class Features(dict[str, Feature]):
    """The features by name. There is one instance."""

    instance: "Features | None" = None

    def __new__(cls) -> "Features":
        if cls.instance is None:
            cls.instance = super().__new__(cls)
            cls.instance.update((feature.name, feature) for feature in feature_list())
        return cls.instance

    def is_enabled(self, feature_name: str) -> bool:
        """Whether this build has the feature. The name's case does not matter."""
        if feature_name.upper() not in self:
            raise RuntimeError(f"{feature_name} is not one of the features {', '.join(self)}")
        return self[feature_name.upper()].enabled

    def __repr__(self) -> str:
        return repr(list(self.values()))
