# Builds the Debian package, then installs it in an image that has no compiler and does not run as
# root. See docs/containers.md.
FROM mambaorg/micromamba:2 AS micromamba

FROM debian:bookworm-slim AS build
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba

# Debian 12 has neither GCC 16 nor CMake 4.4. They are kept apart, so that the compiler does not
# find CMake's libraries. The compiler takes its C library from Debian, and must not write its own
# folder into the program's search path.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates libc6-dev \
 && micromamba create -y -q -p /opt/gcc -c conda-forge gxx_impl_linux-64=16 \
 && micromamba create -y -q -p /opt/cmake -c conda-forge cmake=4.4 \
 && micromamba clean -y -q --all \
 && sed -i 's|%{!static:-rpath /opt/gcc/lib}||' /opt/gcc/lib/gcc/*/*/specs
ENV PATH=/opt/cmake/bin:$PATH CXX="/opt/gcc/bin/x86_64-conda-linux-gnu-g++ --sysroot=/"

WORKDIR /src
COPY scripts/install-deps scripts/
# The slim image would leave out the licences that the package must carry.
RUN rm -f /etc/dpkg/dpkg.cfg.d/docker && scripts/install-deps build
COPY . .
RUN make deb

FROM debian:bookworm-slim
COPY --from=build /src/build/ebb_*.deb /tmp/
# The user has the number that owns the volumes of Redis's image.
RUN groupadd --system --gid 999 ebb \
 && useradd --system --uid 999 --gid ebb --home-dir /var/lib/ebb --shell /usr/sbin/nologin ebb \
 && apt-get update \
 && apt-get install -y --no-install-recommends /tmp/ebb_*.deb \
 && rm -rf /tmp/ebb_*.deb /var/lib/apt/lists/* \
 && install -d -o ebb -g ebb /data
COPY --chown=999:999 packaging/container.conf /etc/ebb/ebb.conf

USER 999:999
VOLUME /data
EXPOSE 6379 9379
HEALTHCHECK --interval=5s --start-period=5m CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/9379 \
 && printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&3 && grep -qx ok <&3"]
ENTRYPOINT ["ebb-server", "/etc/ebb/ebb.conf"]
