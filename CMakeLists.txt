cmake_minimum_required(VERSION 3.16)
project(spinlabel)

find_package(ament_cmake REQUIRED)

find_program(CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
if(NOT CARGO)
  message(FATAL_ERROR "cargo was not found. Install Rust from https://rustup.rs")
endif()

set(target_dir "${CMAKE_BINARY_DIR}/cargo")
if(DEFINED ENV{CARGO_TARGET_DIR})
  get_filename_component(target_dir "$ENV{CARGO_TARGET_DIR}" ABSOLUTE)
endif()

# Optimized whatever the build type, which stock colcon leaves empty. r2r finds ROS through
# AMENT_PREFIX_PATH, and would be rebuilt for each new CMAKE_PREFIX_PATH.
add_custom_target(binaries ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=CMAKE_PREFIX_PATH --unset=MAKEFLAGS
    "${CARGO}" build --quiet --locked --release --features ros --target-dir "${target_dir}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  VERBATIM)

install(PROGRAMS "${target_dir}/release/spinlabel" "${target_dir}/release/spinlabel_node"
  DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS "${target_dir}/release/spinlabel" DESTINATION bin)
install(DIRECTORY config launch models DESTINATION share/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE)

ament_package()
