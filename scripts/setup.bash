# Source this from bash to build and test spinlabel. It installs what is missing: apt packages,
# ROS 2 into .ros/ unless one is sourced, and Python packages into .venv/.

spinlabel_setup() {
  local root package missing=()
  root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

  for package in build-essential cmake iproute2 libclang-dev patchelf python3-dev python3-venv; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  if ((${#missing[@]})); then
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq &&
      "${as_root[@]}" apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null ||
      return
  fi

  if [ -z "${ROS_DISTRO:-}" ]; then
    "$root/scripts/install-ros" "$root/.ros" && . "$root/.ros/ros-env.sh" || return
  fi
  # r2r is rebuilt whenever this changes, and finds all it needs without it.
  unset CMAKE_PREFIX_PATH

  local venv=$root/.venv requirements=$root/tests/requirements.txt
  if ! cmp -s "$requirements" "$venv/requirements.txt"; then
    python3 -m venv "$venv" &&
      "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" &&
      cp "$requirements" "$venv/" || return
  fi
  # The tests import rclpy from ROS's own Python; packages in .venv/ come first.
  python3 -c 'import site; print(*site.getsitepackages(), sep="\n")' \
    >"$(echo "$venv"/lib/python3*/site-packages)/ros.pth"
}

spinlabel_setup
