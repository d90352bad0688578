//! The features that bear on the instructions which are modelled, as LLVM 22 gives them to each CPU.

use std::sync::LazyLock;

use mirtv_ir::Target;

use crate::isa::cpu::Catalogue;

const TRACKED: &str = "cmov sse sse2 sse3 ssse3 sse4.1 sse4.2 avx avx2 fma bmi bmi2 lzcnt popcnt movbe";

pub(super) static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::new(TRACKED, IMPLICATIONS, CPUS, base));

fn base(target: &Target) -> &'static str {
    if target.variant().is_some_and(|variant| variant.register_bits == 64) { "cmov sse2" } else { "" }
}

const IMPLICATIONS: &[(&str, &str)] = &[
    ("sse2", "sse"),
    ("sse3 aes gfni pclmul sha", "sse2"),
    ("ssse3 sse4a", "sse3"),
    ("sse4.1", "ssse3"),
    ("sse4.2", "sse4.1"),
    ("avx", "sse4.2"),
    ("avx2 fma f16c fma4 xop", "avx"),
    ("avxvnni avxifma vaes", "avx2"),
    ("avx512f avx512bw avx512cd avx512dq avx512vl avx512vbmi avx512vbmi2 avx512fp16 avx10.1 avx10.2", "avx2 fma"),
];

const CPUS: &[(&str, &str)] = &[
    ("i686 pentiumpro pentium2", "cmov"),
    ("pentium3 pentium3m", "cmov sse"),
    ("pentium-m pentium4 pentium4m x86-64 athlon-fx athlon64 k8 opteron", "cmov sse2"),
    ("yonah prescott nocona athlon64-sse3 k8-sse3 opteron-sse3", "cmov sse3"),
    ("core2", "cmov ssse3"),
    ("atom bonnell", "cmov ssse3 movbe"),
    ("penryn", "cmov sse4.1"),
    ("amdfam10 barcelona", "cmov sse3 lzcnt popcnt"),
    ("btver1", "cmov ssse3 lzcnt popcnt"),
    ("corei7 nehalem westmere x86-64-v2", "cmov sse4.2 popcnt"),
    ("goldmont goldmont-plus silvermont slm tremont", "cmov sse4.2 popcnt movbe"),
    ("corei7-avx sandybridge core-avx-i ivybridge", "cmov avx popcnt"),
    ("bdver1", "cmov avx lzcnt popcnt"),
    ("btver2", "cmov avx bmi lzcnt popcnt movbe"),
    ("bdver2 bdver3", "cmov fma bmi lzcnt popcnt"),
    (
        "alderlake arrowlake arrowlake-s bdver4 broadwell cannonlake cascadelake clearwaterforest cooperlake core-avx2
         diamondrapids emeraldrapids gracemont grandridge graniterapids graniterapids-d haswell icelake-client
         icelake-server knl knm lunarlake meteorlake novalake pantherlake raptorlake rocketlake sapphirerapids
         sierraforest skx skylake skylake-avx512 tigerlake wildcatlake x86-64-v3 x86-64-v4 znver1 znver2 znver3 znver4
         znver5",
        "cmov avx2 fma bmi bmi2 lzcnt popcnt movbe",
    ),
];
