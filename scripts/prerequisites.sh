# Sourced by the other scripts: finds the programs they need, and installs them or says how to.

need_build_tools() {
  if ! command -v "${JAVA_HOME:+$JAVA_HOME/bin/}javac" >/dev/null || ! command -v mvn >/dev/null; then
    echo "Building Herdless needs a JDK (17 or later) and Maven." >&2
    echo "  Debian, Ubuntu: sudo apt-get install default-jdk-headless maven" >&2
    echo "  macOS:          brew install openjdk maven" >&2
    exit 1
  fi
}

# need_programs PROGRAM:DEBIAN_PACKAGE...
need_programs() {
  local pair programs=() packages=() sudo=()
  PATH=$PATH:/usr/sbin
  for pair; do
    command -v "${pair%:*}" >/dev/null || { programs+=("${pair%:*}") && packages+=("${pair#*:}"); }
  done
  ((${#packages[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Install these with your system's package manager, then run this again: ${programs[*]}" >&2
    exit 1
  fi
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing ${packages[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >&2
}
