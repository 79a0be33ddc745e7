# Installs what scripts/dev finds missing: system packages, a pinned Bun, and drivers from conda-forge and Debian.
# Sourced by scripts/dev. Keep to bash 3.2, which is what macOS has.

BUN_VERSION=1.4.5

die() {
  echo "scripts/dev: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

announce() {
  echo "Running: $*"
  "$@"
}

as_root() {
  if [ "$(id -u)" = 0 ]; then announce "$@"; else announce sudo "$@"; fi
}

update_apt() {
  [ -n "${apt_is_updated:-}" ] || as_root apt-get update -qq
  apt_is_updated=1
}

# What each package manager calls the things that we need.
packages_for() {
  case $1:$2 in
    apt-get:opencl) echo ocl-icd-libopencl1 pocl-opencl-icd ;;
    dnf:opencl | pacman:opencl) echo ocl-icd pocl ;;
    zypper:opencl) echo libOpenCL1 pocl ;;
    apk:opencl) echo opencl-icd-loader pocl ;;
    brew:opencl) echo opencl-icd-loader pocl ;;
    apt-get:headers) echo opencl-c-headers ;;
    *:headers) echo opencl-headers ;;
    apt-get:cc) echo gcc libc6-dev ;;
    apk:cc) echo gcc musl-dev ;;
    *:cc) echo gcc ;;
    apt-get:python) echo python3-venv ;;
    pacman:python | brew:python) echo python ;;
    *:python) echo python3 ;;
    brew:npm) echo node ;;
    zypper:npm) echo npm-default ;;
    dnf:ip) echo iproute ;;
    *:ip) echo iproute2 ;;
    *:bwrap) echo bubblewrap ;;
    *) echo "$2" ;;
  esac
}

# The names that packages_for prints are split into words on purpose.
# shellcheck disable=SC2046
install_system() {
  local manager
  for manager in apt-get dnf pacman zypper apk brew ""; do has "$manager" && break; done
  [ -n "$manager" ] || die "$1 is missing, and there is no package manager here that this script knows. Install it and run this again."
  echo "Missing: $1. Installing it with $manager."
  set -- $(packages_for "$manager" "$1")
  case $manager in
    apt-get)
      update_apt
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
      ;;
    dnf) as_root dnf install -y "$@" ;;
    pacman) as_root pacman -S --needed --noconfirm "$@" ;;
    zypper) as_root zypper --non-interactive install "$@" ;;
    apk) as_root apk add "$@" ;;
    brew) announce brew install "$@" ;;
  esac
}

need_command() { has "$1" || install_system "$1"; }

has_recent_bun() {
  has bun && bun -e 'process.exit(Bun.semver.order(Bun.version, "1.4.0") < 0 ? 1 : 0)' 2>/dev/null
}

need_bun() {
  has_recent_bun && return
  export PATH=$tools/bun/node_modules/.bin:$PATH
  has_recent_bun && return
  need_command npm
  echo "Missing: Bun 1.4 or later. Installing it into .tools/bun."
  mkdir -p "$tools/bun"
  # The package's install script picks the binary for this processor, and npm asks that it be allowed.
  echo '{ "private": true, "allowScripts": { "bun": true } }' >"$tools/bun/package.json"
  announce npm install --prefix "$tools/bun" --no-audit --no-fund --save-exact "bun@$BUN_VERSION"
  hash -r
  has_recent_bun || die "the Bun that npm installed does not start. Install Bun 1.4 or later and run this again."
}

# The package's own loader is the judge. Any other failure of it is left for the command to report.
need_opencl() {
  local status=0
  bun -e 'const found = (await import("./src/index.ts")).getPlatforms();
          if (!found.ok && found.error.kind === "NoPlatforms") process.exit(3);' 2>/dev/null || status=$?
  [ $status != 3 ] || install_system opencl
}

has_headers() { echo '#include <CL/cl.h>' | cc -DCL_TARGET_OPENCL_VERSION=300 -E - >/dev/null 2>&1; }

need_headers() {
  # Homebrew keeps these headers off the compiler's path.
  if has brew; then export CPATH=$(brew --prefix)/opt/opencl-headers/include${CPATH:+:$CPATH}; fi
  has_headers || install_system headers
}

# NumPy 1 differs in its rounding, and in the types of its results.
has_oracles() { "$1" -c 'import numpy, scipy, PIL; assert not numpy.__version__.startswith("1.")' 2>/dev/null; }

# The tests compare results with those of NumPy, SciPy and Pillow. This exports PYTHON, an interpreter that has them.
need_oracles() {
  export PYTHON=${PYTHON:-python3}
  has_oracles "$PYTHON" && return
  echo "$PYTHON lacks NumPy 2, SciPy or Pillow, so the tests use .tools/python."
  PYTHON=$tools/python/bin/python
  has_oracles "$PYTHON" && return
  python3 -c 'import ensurepip' 2>/dev/null || install_system python
  announce python3 -m venv --clear "$tools/python"
  announce "$PYTHON" -m pip install --quiet --disable-pip-version-check 'numpy>=2' scipy pillow
}

# need_conda FOLDER FILE PACKAGE...: installs the packages into .tools/FOLDER unless FILE is there.
need_conda() {
  local prefix=$tools/$1 file=$2
  shift 2
  [ -e "$prefix/$file" ] && return
  has micromamba || die "$* comes from conda-forge, which needs micromamba on PATH. Install it and run this again."
  rm -rf "$prefix"
  announce micromamba create -y -q -p "$prefix" -c conda-forge "$@"
}

# Mesa 26 needs a newer C library than the system may have, so it gets a Debian root of its own, in .tools/rusticl.
need_rusticl() {
  local root=$tools/rusticl mirror
  local packages=mesa-opencl-icd/trixie-backports,ocl-icd-libopencl1,opencl-c-headers,gcc,libc6-dev,git,python3-scipy,python3-pil
  need_command bwrap
  grep -qsxF "$packages" "$root.installed" && return
  has apt-get || die "Rusticl comes from Debian's mirror, which this script takes from apt. Run this on Debian."
  need_command mmdebstrap
  update_apt
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [ -n "$mirror" ] || die "Rusticl comes from Debian's mirror, and apt's sources name none. Run this on Debian."
  as_root rm -rf "$root"
  mkdir -p "$tools"
  as_root mmdebstrap --variant=essential --include="$packages" \
    trixie "$root" "deb $mirror trixie main" "deb $mirror trixie-backports main"
  echo "$packages" >"$root.installed"
}
