//! The features that bear on the instructions which are modelled, as LLVM 22 gives them to each CPU.

use std::sync::LazyLock;

use crate::isa::cpu::Catalogue;

pub(super) static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| Catalogue::new("fp-armv8 neon fullfp16 lse rcpc dotprod cssc", IMPLICATIONS, CPUS, |_| "neon"));

const IMPLICATIONS: &[(&str, &str)] = &[
    ("neon fullfp16 fprcvt fptoint jsconv lsfe", "fp-armv8"),
    ("dotprod aes bf16 complxnum crypto faminmax fp8 i8mm lut rdm sha2 sha3 sm4", "neon"),
    ("sve sve2 sve2-bitperm sve2p1 sve2p2 sve2p3 f32mm f64mm", "fullfp16"),
    ("fp16fml sme sme2 sme2p1 sme2p2 sme2p3 sve2-aes sve2-sha3 sve2-sm4", "neon fullfp16"),
    ("d128 lse128", "lse"),
    ("rcpc-immo rcpc3", "rcpc"),
    ("v8r", "lse rcpc"),
    ("v8.1a v8.2a", "neon lse"),
    ("v8.3a", "v8.2a rcpc"),
    ("v8.4a v8.5a v8.6a v8.7a v8.8a v9a v9.1a v9.2a v9.3a", "v8.3a dotprod"),
    ("v8.9a v9.4a v9.5a v9.6a", "v8.4a cssc"),
    ("v9.7a all", "v9.6a fullfp16"),
];

const CPUS: &[(&str, &str)] = &[
    ("thunderx2t99", "lse"),
    ("thunderx3t110", "lse rcpc"),
    ("saphira", "v8.4a"),
    ("a64fx apple-a11 carmel", "fullfp16 lse"),
    ("apple-a12 apple-s4 apple-s5", "fullfp16 lse rcpc"),
    ("exynos-m4 exynos-m5 tsv110", "fullfp16 lse dotprod"),
    (
        "ampere1 ampere1a apple-a13 apple-a14 apple-a15 apple-a16 apple-a17 apple-a18 apple-m1 apple-m2 apple-m3
         apple-m4 apple-s6 apple-s7 apple-s8 apple-s9 apple-s10 c1-nano c1-premium c1-pro c1-ultra cobalt-100
         cortex-a55 cortex-a65 cortex-a65ae cortex-a75 cortex-a76 cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae
         cortex-a78c cortex-a320 cortex-a510 cortex-a520 cortex-a520ae cortex-a710 cortex-a715 cortex-a720
         cortex-a720ae cortex-a725 cortex-r82 cortex-r82ae cortex-x1 cortex-x1c cortex-x2 cortex-x3 cortex-x4
         cortex-x925 fujitsu-monaka gb10 grace neoverse-512tvb neoverse-e1 neoverse-n1 neoverse-n2 neoverse-n3
         neoverse-v1 neoverse-v2 neoverse-v3 neoverse-v3ae olympus oryon-1",
        "v8.4a fullfp16",
    ),
    ("ampere1b ampere1c apple-a19 apple-m5", "v8.9a fullfp16"),
];
