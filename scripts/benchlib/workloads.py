"""The generated programs, and what is asked of each."""

from dataclasses import dataclass, replace

from .programs import BigArray, Collectives, ManyKernels, Program, Saxpy, SharedStatics, TinyKernels


@dataclass(frozen=True)
class Workload:
    name: str
    arch: str
    program: Program
    min_speed_up: float | None = None
    min_edit_speed_up: float | None = None
    """Over stock, with a warm cache, after one device function has changed."""
    min_usable_cores: float | None = None
    max_image_ratio: float | None = None
    max_peak_bytes: int | None = None
    grows_from: str | None = None
    """A workload a tenth the size. offlink is compared with itself on that one, as stock would take too long here."""
    count_instructions: bool = False
    every_relink: bool = False
    """Also after an edit to host code, from another folder and with an empty cache."""
    default_driver: bool = False
    """HIP's, which calls lld and no wrapper."""
    in_library: bool = False
    """All but main() is in an archive, and a second program links that too."""
    max_tools_ratio: float | None = None
    """Of the time with the compiler's own tools as child processes, to that without."""
    flags: tuple[str, ...] = ()
    """For compiling and linking."""
    spends_no_more_cpu: bool = False
    """Than stock."""
    fills_many_cores: bool = False
    is_for_offlink_alone: bool = False
    shares_code: bool = False
    """Its kernels share functions or data that parts do not copy, so other limits on resources apply."""


def for_both_vendors(workload: Workload) -> list[Workload]:
    """A workload of `SHARED_CODE`, for AMD and then for NVIDIA."""
    smaller = workload.grows_from
    amd = replace(workload, shares_code=True)
    nvidia = replace(amd, name=f"{amd.name}-sm_80", arch="sm_80", grows_from=smaller and f"{smaller}-sm_80")
    # The simulator would have to parse the array as text.
    counted = not smaller and not isinstance(workload.program, BigArray)
    return [replace(each, count_instructions=counted) for each in (amd, nvidia)]


def under_default_driver(workload: Workload) -> Workload:
    amd, smaller = for_both_vendors(workload)[0], workload.grows_from
    return replace(amd, name=f"{amd.name}-lld", default_driver=True, grows_from=smaller and f"{smaller}-lld")


COLLECTIVES = Workload(
    "collectives-64", "gfx90a", Collectives(64), min_speed_up=1.7, min_edit_speed_up=20, min_usable_cores=16
)
SHARED_CODE = [
    COLLECTIVES,
    replace(COLLECTIVES, name="collectives-switch", program=Collectives(64, switch=True)),
    Workload(
        "collectives-640",
        "gfx90a",
        Collectives(640),
        grows_from=COLLECTIVES.name,
        min_usable_cores=100,
        max_peak_bytes=1_000_000_000,
    ),
    Workload(
        "library-32",
        "gfx90a",
        ManyKernels(4, library=200),
        min_speed_up=2,
        min_edit_speed_up=10,
        min_usable_cores=12,
        max_image_ratio=1.1,
    ),
    Workload("pointers-48", "gfx90a", ManyKernels(6, pointers=8), min_speed_up=3),
    Workload("big-array", "gfx90a", BigArray(100), min_speed_up=1),
]

TEN_GPUS = "gfx900,gfx906,gfx908,gfx90a,gfx90c,gfx942,gfx950,gfx1030,gfx1100,gfx1200"

WORKLOADS = [
    Workload(
        "gfx90a-96",
        "gfx90a",
        ManyKernels(12),
        min_speed_up=8,
        min_edit_speed_up=50,
        every_relink=True,
        max_tools_ratio=1.3,
    ),
    Workload("sm_80-96", "sm_80", ManyKernels(12), min_speed_up=3.5, every_relink=True),
    *(
        Workload(
            name,
            "gfx90a",
            ManyKernels(12, hip_length=length),
            min_speed_up=1.4,
            min_edit_speed_up=20,
            every_relink=True,
        )
        for name, length in (("hip-96", 1), ("hip-96-long", 5))
    ),
    Workload("sm_80-48", "sm_80", ManyKernels(6), count_instructions=True),
    Workload("gfx90a-48", "gfx90a", ManyKernels(6)),
    Workload(
        "gfx90a-480", "gfx90a", ManyKernels(60), grows_from="gfx90a-48", max_peak_bytes=600_000_000, every_relink=True
    ),
    Workload("gfx90a-200", "gfx90a", ManyKernels(25), is_for_offlink_alone=True),
    Workload("gfx90a-2000", "gfx90a", ManyKernels(250), grows_from="gfx90a-200", fills_many_cores=True),
    Workload("tiny-200", "gfx90a", TinyKernels(4, 50), spends_no_more_cpu=True),
    Workload(
        "tiny-800-debug",
        "gfx90a",
        TinyKernels(8, 100),
        flags=("-g",),
        min_speed_up=1,
        max_image_ratio=1.3,
    ),
    Workload("statics-10000", "gfx90a", SharedStatics(10_000)),
    Workload("statics-100000", "gfx90a", SharedStatics(100_000), grows_from="statics-10000"),
    Workload("targets-1", "gfx90a", ManyKernels(2, hip_length=1)),
    Workload("targets-10", TEN_GPUS, ManyKernels(2, hip_length=1), grows_from="targets-1"),
    Workload("library-96", "gfx90a", ManyKernels(12, library=200), min_speed_up=2.5, max_image_ratio=2),
    *(each for workload in SHARED_CODE for each in for_both_vendors(workload)),
    *(under_default_driver(workload) for workload in SHARED_CODE if not workload.program.is_openmp),
    Workload("hip-library", "gfx90a", ManyKernels(12, hip_length=5), default_driver=True, in_library=True),
    Workload("gfx90a-1", "gfx90a", Saxpy(), min_speed_up=1),
    Workload("sm_80-1", "sm_80", Saxpy(), min_speed_up=1, count_instructions=True),
]
