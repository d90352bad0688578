//! The extensions that bear on the instructions which are modelled, as LLVM 22 gives them to each CPU.

use std::sync::LazyLock;

use crate::isa::cpu::Catalogue;

const TRACKED: &str = "e m zmmul zba zbb zbs zbkb zicsr zvl32b zve32x f d zfhmin zfh zaamo zalrsc zicond ztso";

pub(super) static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| Catalogue::new(TRACKED, IMPLICATIONS, CPUS, |_| ""));

const IMPLICATIONS: &[(&str, &str)] = &[
    ("m", "zmmul"),
    ("a", "zaamo zalrsc"),
    ("zabha zacas", "zaamo"),
    ("f", "zicsr"),
    ("d zfhmin zfa zcf zfbfmin", "f"),
    ("q zcd", "d"),
    ("zfh", "zfhmin"),
    ("b", "zba zbb zbs"),
    ("zk zkn zks", "zbkb"),
    ("zve32x", "zicsr zvl32b"),
    ("zve64x zvbb zvbc zvkb", "zve32x"),
    ("zve32f zve64f zvfhmin zvfbfmin zvfbfwma", "zve32x f"),
    ("v zve64d", "zve32x d"),
    ("zvfh", "zve32x zfhmin"),
    ("g rva20u64 rva20s64", "m a d"),
    ("rva22u64 rva22s64", "g b zfhmin"),
    ("rva23u64 rva23s64", "rva22u64 v zicond"),
    ("rvb23u64 rvb23s64", "g b zicond"),
    ("experimental-rvm23u32", "m b zicond"),
];

const CPUS: &[(&str, &str)] = &[
    ("sifive-e20 syntacore-scr1-max syntacore-scr3-rv32", "m"),
    ("sifive-e21 sifive-e31 sifive-s21 sifive-s51 syntacore-scr3-rv64", "m a"),
    ("sifive-e24 sifive-e34 sifive-e76", "m a f"),
    ("syntacore-scr4-rv32", "m d"),
    ("rp2350-hazard3", "m a b zbkb"),
    (
        "andes-a25 andes-a45 andes-n45 andes-ax25 andes-ax45 andes-nx45 sifive-s54 sifive-s76 sifive-u54 sifive-u74
         syntacore-scr4-rv64 syntacore-scr5-rv32 syntacore-scr5-rv64",
        "g",
    ),
    ("andes-ax45mpv", "g v"),
    ("mips-p8700 sifive-p550", "g zba zbb"),
    ("sifive-x280", "g zba zbb v zfh"),
    ("veyron-v1", "g b"),
    ("xiangshan-nanhu", "g b zbkb"),
    ("syntacore-scr7", "g b zbkb v"),
    ("sifive-p450", "rva22u64"),
    ("sifive-p470 sifive-p670", "rva22u64 v"),
    ("sifive-p870 sifive-x390 spacemit-x60 tt-ascalon-d8", "rva23u64 zfh"),
    ("xiangshan-kunminghu", "rva23u64 zfh zbkb"),
];
