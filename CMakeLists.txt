cmake_minimum_required(VERSION 3.16)
project(spinlabel)

find_package(ament_cmake REQUIRED)

option(SPINLABEL_OPEN_ONLY "Build in and install only the model that is free for commercial use" OFF)
# Not the build type, which stock colcon leaves empty.
set(SPINLABEL_PROFILE release CACHE STRING "Cargo's profile")
set(SPINLABEL_FEATURES ros CACHE STRING "Cargo's features")

set(features "${SPINLABEL_FEATURES}")
set(models models/open.model)
if(SPINLABEL_OPEN_ONLY)
  string(APPEND features ,open-only)
  # An earlier build may have installed the others.
  install(CODE "file(REMOVE
    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/share/${PROJECT_NAME}/models/default.model\"
    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/share/${PROJECT_NAME}/models/paper.model\")")
else()
  list(APPEND models models/default.model models/paper.model)
endif()

find_program(CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
if(NOT CARGO)
  message(FATAL_ERROR "cargo was not found. Install Rust from https://rustup.rs")
endif()

set(target_dir "${CMAKE_BINARY_DIR}/cargo")
if(DEFINED ENV{CARGO_TARGET_DIR})
  get_filename_component(target_dir "$ENV{CARGO_TARGET_DIR}" ABSOLUTE)
endif()
string(REGEX REPLACE "^dev$" debug profile_dir "${SPINLABEL_PROFILE}")
set(built "${target_dir}/${profile_dir}")

# r2r finds ROS through AMENT_PREFIX_PATH, and would be rebuilt for each new CMAKE_PREFIX_PATH.
add_custom_target(binaries ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=CMAKE_PREFIX_PATH --unset=MAKEFLAGS
    "${CARGO}" build --quiet --locked --profile "${SPINLABEL_PROFILE}" --features "${features}"
    --target-dir "${target_dir}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  VERBATIM)

install(PROGRAMS "${built}/spinlabel" "${built}/spinlabel_node" DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS "${built}/spinlabel" DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
install(FILES ${models} DESTINATION share/${PROJECT_NAME}/models)
install(FILES LICENSE-APACHE LICENSE-MIT DESTINATION share/${PROJECT_NAME})

ament_package()
