# An image with an installed assay. It is linted, but has not yet been built, or run in a cluster.
#
#   docker build -f ci/templates/Dockerfile --build-arg ARCHITECTURES='80;90' -t assay:0.2 .
#   docker run --rm --gpus all -e ASSAY_NODE="$(hostname)" assay:0.2
#
# The image's cuBLAS, cuSOLVER and cuFFT are the ones under test, so take the CUDA version that your jobs use.
ARG CUDA=13.0.1

FROM nvidia/cuda:${CUDA}-devel-ubuntu24.04 AS build
# The build sees no card, so it must be told their compute capabilities.
ARG ARCHITECTURES=90
WORKDIR /src
COPY . .
RUN ci/build -DASSAY_CUDA=ON -DASSAY_SELF_TESTS=OFF "-DCMAKE_CUDA_ARCHITECTURES=${ARCHITECTURES}" \
    && cmake --install build --prefix /opt/assay --strip

FROM nvidia/cuda:${CUDA}-runtime-ubuntu24.04
# CTest is for assay-validate. Ubuntu removes old versions from its archive, so a pinned one would break the build.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends cmake && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/assay /opt/assay
# `utility` brings NVML, without which the health check cannot tell.
ENV PATH=/opt/assay/bin:${PATH} NVIDIA_DRIVER_CAPABILITIES=compute,utility
WORKDIR /tmp
USER 65534:65534
# NVIDIA's entry point would print a banner.
ENTRYPOINT []
CMD ["assay-health"]
