# Tools that Debian lacks, from conda-forge. Source it after setup.sh.

toolchains=${INTERVAL_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/interval}/toolchains

# install_toolchain FOLDER PROGRAM PACKAGE...
install_toolchain() {
  [[ ! -x $1/bin/$2 ]] || return 0
  command -v micromamba >/dev/null || fail "micromamba is missing. Install it from https://mamba.readthedocs.io."
  micromamba create -q -y -p "$1" -c conda-forge "${@:3}" >&2
}

has_nvidia_card() {
  nvidia-smi >/dev/null 2>&1
}

can_build_cuda() {
  command -v nvcc >/dev/null || [[ -x $toolchains/cuda/bin/nvcc ]] || command -v micromamba >/dev/null
}

# Puts nvcc on the path, and lets what it builds find the libraries.
use_cuda_toolkit() {
  # Kernels for Turing run on every later card. From Hopper on, candle's kernels for a card run on its generation alone.
  export CUDA_COMPUTE_CAP=${CUDA_COMPUTE_CAP:-75}
  # With Microsoft's compiler, nvcc takes the static C runtime, which does not link with the other C++ code here, and the
  # old preprocessor, which the headers of CUDA 13.2 refuse. candle sets neither. Git Bash would take /MD for a path.
  [[ $(uname) == Linux ]] || export NVCC_APPEND_FLAGS="${NVCC_APPEND_FLAGS:-} -Xcompiler=-MD -Xcompiler=-Zc:preprocessor"
  command -v nvcc >/dev/null && return
  export CUDA_HOME=$toolchains/cuda
  install_toolchain "$CUDA_HOME" nvcc cuda-version=13.0 cuda-nvcc-tools cuda-nvcc-dev_linux-64 cuda-nvvm-impl \
    cuda-cudart-dev cuda-driver-dev libcublas-dev libcurand-dev cuda-nvrtc-dev
  export PATH=$CUDA_HOME/bin:$PATH
  export LD_LIBRARY_PATH=$CUDA_HOME/targets/$(uname -m)-linux/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
