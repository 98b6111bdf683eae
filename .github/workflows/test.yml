name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: ros:${{ matrix.distro }}-ros-base
      # Docker's 64 MB hold only one of the shared-memory segments of config/fastdds.xml.
      options: --shm-size 1g
    steps:
      - run: apt-get update && apt-get install -y curl
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
        with:
          components: clippy, rustfmt
      - run: . /opt/ros/${{ matrix.distro }}/setup.bash && .ci/run
        shell: bash

  licenses:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check licenses
