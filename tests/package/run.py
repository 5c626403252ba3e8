#!/usr/bin/env python3
"""Gets gpuok in one of the ways that users do, and builds and runs consumer/ against it.

usage: run.py WAY FAKE_CUDA
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WAY, FAKES = sys.argv[1], os.path.abspath(sys.argv[2])
HAS_GPU = subprocess.run([HERE.parent / "support/if_gpu", "true"]).returncode == 0
passed = []


def attempt(*command, cwd=None, **variables):
    """The exit status and all output."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return done.returncode, done.stdout


def run(*command, **options):
    status, output = attempt(*command, **options)
    if status != 0:
        sys.exit(f"{output}\n{command} ended with status {status}")
    return output


def check(name, condition, evidence=""):
    passed.append(bool(condition))
    print(f"{'ok' if condition else 'not ok'} {len(passed)} - {name}", flush=True)
    if not condition:
        print(evidence, file=sys.stderr)


def repository():
    """The working tree as the only commit of a new repository."""
    copy = Path("gpuok").resolve()
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    run("git", "init", "--initial-branch=main", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-m", "All", cwd=copy)
    return copy


def consumer():
    folder = shutil.copytree(HERE / "consumer", Path("consumer"))
    (folder / "readme.cpp").write_text(re.search(r"```cpp\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1])
    shutil.copy(folder / "ignored.cpp", folder / "ignored.cu")
    return folder


def check_runs(program):
    status, output = attempt(program, **({} if HAS_GPU or program.endswith("-sim") else {"LD_PRELOAD": FAKES}))
    check(f"{program} runs", status == 0, output)


def check_refuses_ignoring(build, target):
    status, output = attempt("ninja", "-C", build, target)
    check(f"{build}/{target} does not compile", status != 0 and re.search("error.*(nodiscard|ignoring)", output), output)


def check_consumer(build, shared=False):
    run("ninja", "-C", build, "-j2")
    for name in ("readme", "runtime_only", "four_libraries"):
        check_runs(f"{build}/{name}")
    check_refuses_ignoring(build, "ignored")
    vendors = {"libcudart", "libcufft", "libcurand"}
    for name, wanted in (("runtime_only", {"libcudart"}), ("four_libraries", vendors)):
        loaded = set(re.findall(r"(lib\w+)\.so", run("ldd", f"{build}/{name}")))
        right = loaded & vendors == wanted and ("libgpuok" in loaded) == shared
        check(f"{build}/{name} loads just {', '.join(sorted(wanted))}", right, loaded)


def subproject():
    source = consumer()
    (source / "subprojects").mkdir()
    wrap = f"[wrap-git]\nurl = {repository().as_uri()}\nrevision = main\n\n[provide]\ndependency_names = gpuok, gpuok-sim\n"
    (source / "subprojects/gpuok.wrap").write_text(wrap)
    run("meson", "setup", "meson", source, "-Dkernels=true", "-Ddebug=false", "-Doptimization=0")

    def introspect(what):
        return json.loads(Path(f"meson/meson-info/intro-{what}.json").read_text())

    ours = [target["name"] for target in introspect("targets") if target["subproject"]]
    check("only libraries are built", all(name.startswith("gpuok") for name in ours) and not introspect("tests"), ours)
    options = {option["name"]: option["value"] for option in introspect("buildoptions")}
    kept = {"warning_level": "3", "default_library": "shared", "optimization": "0", "b_ndebug": "false"}
    check("the parent's options are its own", kept.items() <= options.items(), options)
    check_consumer("meson")
    check_runs("meson/kernel" if HAS_GPU else "meson/kernel-sim")
    check_refuses_ignoring("meson", "ignored-in-cuda")


def archive():
    """`meson dist`, then `meson install` from the archive, then pkg-config."""
    run("meson", "setup", "dist", repository(), "-Dtests=disabled")
    run("meson", "dist", "-C", "dist", "--no-tests")
    shutil.unpack_archive(next(Path("dist/meson-dist").glob("gpuok-*.tar.xz")), "unpacked")
    prefix = Path("prefix").resolve()
    options = ("-Dtests=disabled", "-Dbuildtype=plain", "-Dlibdir=lib", f"-Dprefix={prefix}")
    run("meson", "setup", "library", *Path("unpacked").iterdir(), *options)
    run("meson", "install", "-C", "library")
    for folder in ("gpuok", "unpacked", "library"):
        shutil.rmtree(folder)
    run("meson", "setup", "meson", consumer(), "-Dbuildtype=plain", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    check_consumer("meson")


def conan(shared):
    os.environ["CONAN_HOME"] = os.path.abspath("conan-home")
    compiler = os.environ["CXX"].split()[-1]
    Path("profile").write_text(f"""
[settings]
os=Linux
arch=x86_64
build_type=Release
compiler=gcc
compiler.version={run(compiler, "-dumpversion").split(".")[0]}
compiler.libcxx=libstdc++11
compiler.cppstd=20
[options]
gpuok/*:shared={shared}
[platform_tool_requires]
meson/{run("meson", "--version").strip()}
[conf]
tools.gnu:pkg_config=pkg-config
tools.build:compiler_executables={{"cpp": "{compiler}"}}
tools.build:exelinkflags={os.environ["LDFLAGS"].split()}
tools.build:sharedlinkflags={os.environ["LDFLAGS"].split()}
# The speed of this build matters more than that of its result.
tools.build:cxxflags=["-O0"]
""")
    offline = ("--no-remote", "--profile:all=./profile")
    run("conan", "create", HERE / "tl_expected.py", *offline)
    run("conan", "create", repository(), *offline)
    generators = (f"--generator={name}" for name in ("PkgConfigDeps", "CMakeDeps", "CMakeToolchain"))
    run("conan", "install", "--requires=gpuok/[*]", "--output-folder=generated", *generators, *offline)
    source, generated = consumer(), Path("generated").resolve()
    run("meson", "setup", "meson", source, "-Dbuildtype=plain", PKG_CONFIG_PATH=generated)
    check_consumer("meson", shared)
    toolchain = f"--toolchain={generated}/conan_toolchain.cmake"
    run("cmake", "-GNinja", "-Bcmake", f"-S{source}", toolchain, "-DCMAKE_BUILD_TYPE=Release")
    check_consumer("cmake", shared)


def refusals():
    """Whatever is missing or too old, the configure step ends with one sentence that names it."""
    headers = Path("old-cuda/targets/x86_64-linux/include")
    headers.mkdir(parents=True)
    (headers / "cuda_runtime_api.h").write_text("#define CUDART_VERSION 12040\n")
    (headers.parent / "lib").symlink_to(Path(os.environ["CUDA_PATH"], "lib"))
    Path("old-expected").mkdir()
    Path("old-expected/tl-expected.pc").write_text("Name: tl-expected\nDescription: Old\nVersion: 1.1.0\n")
    Path("nothing").mkdir()
    here = Path.cwd()
    cases = {
        "an old compiler": ("GCC 16", {"CXX": os.environ["CXX"].split()[-1] + " -U__GNUC__ -D__GNUC__=15"}),
        "no toolkit": ("the CUDA toolkit 12.9", {"CUDA_PATH": here / "nothing"}),
        "an old toolkit": ("the CUDA toolkit 12.9", {"CUDA_PATH": here / "old-cuda"}),
        "no tl::expected": ("tl::expected 1.2", {"CMAKE": "false", "PKG_CONFIG_PATH": here / "nothing"}),
        "an old tl::expected": ("tl::expected 1.2", {"CMAKE": "false", "PKG_CONFIG_PATH": here / "old-expected"}),
    }
    source = repository()
    for name, (wanted, variables) in cases.items():
        status, output = attempt("meson", "setup", tempfile.mkdtemp(dir="."), source, "--wrap-mode=nodownload", **variables)
        check(f"{name} is named", status != 0 and re.search(f"ERROR.*gpuok needs {wanted}.*: install", output), output)


WAYS = {
    "subproject": subproject,
    "archive": archive,
    "conan_static": lambda: conan(shared=False),
    "conan_shared": lambda: conan(shared=True),
    "refusals": refusals,
}
if "GPUOK_PACKAGES" not in os.environ:
    print("1..0 # SKIP needs the tools and variables of ./dev packages")
    sys.exit()
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    WAYS[WAY]()
print(f"1..{len(passed)}")
