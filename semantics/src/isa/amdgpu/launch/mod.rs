//! What a kernel is started with, and a function is called with: the numbers of its work-item and of its group, and the
//! pointers to its arguments and to its dispatch.
//!
//! `machineFunctionInfo` says which register holds each. The ranges follow `AMDGPUSubtarget::getMaxWorkitemID`.

pub(super) mod variables;
mod yaml;

use mirtv_ir::{Function, Globals, Name, Signature, Target};

use self::yaml::{register_name, value_of};
use super::cpus::Feature::Gfx1250;
use super::cpus::{Cpus, Gpu, since};
use crate::machine::Step;
use crate::{OrUnsupported, Result, Word, unsupported};

/// The most work-items in a group whose function states no limit.
const MOST_ITEMS: u32 = 1024;
const ITEM_KEYS: [&str; 3] = ["workItemIDX", "workItemIDY", "workItemIDZ"];
const ITEM_INTRINSICS: [&str; 3] =
    ["llvm.amdgcn.workitem.id.x", "llvm.amdgcn.workitem.id.y", "llvm.amdgcn.workitem.id.z"];
const GROUP_KEYS: [&str; 3] = ["workGroupIDX", "workGroupIDY", "workGroupIDZ"];
const ARGUMENTS_KEY: &str = "kernargSegmentPtr";
const UNCHOSEN_DESCRIPTOR: &str = "private_rsrc_reg";
/// The arguments of a kernel are aligned to 16 bytes.
const ARGUMENTS_LOW_ZEROS: u32 = 4;
/// Outside HSA, so many bytes stand before a kernel's own arguments.
const LEGACY_HEADER: u64 = 36;

pub(super) struct Launch {
    /// The `machineFunctionInfo` of the source, and that of the target.
    infos: [String; 2],
    /// For each dimension, the largest number of a work-item.
    last_items: [u32; 3],
    has_required_size: bool,
    pub most_items: u32,
    is_kernel: bool,
    is_hsa: bool,
    /// Whether the driver has the hardware take accesses at any alignment: `GCNSubtarget::hasUnalignedAccessMode`.
    pub allows_misalignment: bool,
    /// Whether a group may span two compute units, which then share their LDS.
    pub spans_two_units: bool,
    /// Whether the source makes a lane's address of a wave's, and so takes that to be aligned.
    pub has_wave_addresses: bool,
    /// For a unit, the bits that are zero when the function starts.
    zeros: Vec<(Name, u32)>,
}

/// Bits of a register.
#[derive(Clone, Copy, PartialEq, Eq)]
struct RegisterBits<'t> {
    register: &'t str,
    mask: Option<u32>,
}

impl Launch {
    pub(super) fn new(gpu: Gpu, machine: &Target, globals: &Globals, [source, target]: [&Function; 2]) -> Launch {
        let triple = machine.triple();
        let info = |function: &Function| {
            let found = function.other_keys.iter().find(|(key, _)| key == "machineFunctionInfo");
            found.map_or(String::new(), |(_, text)| text.clone())
        };
        let signature = globals.signature(&source.name);
        let attribute = |key| signature.and_then(|it| it.attribute(key));
        let most_items = attribute("amdgpu-flat-work-group-size").and_then(largest_group).unwrap_or(MOST_ITEMS);
        let required = signature.and_then(Signature::required_group);
        let mut launch = Launch {
            infos: [source, target].map(info),
            last_items: required.unwrap_or([most_items; 3]).map(|size| size.saturating_sub(1)),
            has_required_size: required.is_some(),
            most_items,
            is_kernel: false,
            is_hsa: triple.contains("amdhsa") || triple.contains("amdpal") || triple.contains("mesa3d"),
            allows_misalignment: machine.feature("unaligned-access-mode").unwrap_or(triple.contains("amdhsa")),
            spans_two_units: machine.feature("cumode") != Some(true),
            has_wave_addresses: source.insts().any(|inst| inst.opcode.name() == "G_AMDGPU_WAVE_ADDRESS"),
            zeros: Vec::new(),
        };
        launch.is_kernel = launch.stated("isEntryFunction") == Some("true");
        launch.zeros = launch.known_zeros(source);
        if gpu.generation >= 12 && launch.is_kernel && attribute("amdgpu-no-workgroup-id-z").is_some() {
            launch.zeros.push(("ttmp7".into(), 0xffff_0000));
        }
        launch
    }

    /// Only of the registers that the source asks for, as a test may put them to any use.
    fn known_zeros(&self, source: &Function) -> Vec<(Name, u32)> {
        let asks_for = |intrinsic| source.insts().any(|inst| inst.intrinsic() == Some(intrinsic));
        let mut zeros = Vec::new();
        for dimension in (0..3).filter(|&dimension| asks_for(ITEM_INTRINSICS[dimension])) {
            if let Ok(RegisterBits { register, mask }) = self.place(ITEM_KEYS[dimension]) {
                let (mask, last) = (mask.unwrap_or(u32::MAX), self.last_items[dimension]);
                let needed_bits = u32::BITS - last.leading_zeros();
                let above = u32::MAX.checked_shl(mask.trailing_zeros() + needed_bits).unwrap_or(0);
                zeros.push((register.into(), mask & above));
            }
        }
        if asks_for("llvm.amdgcn.kernarg.segment.ptr")
            && let Ok(RegisterBits { register, .. }) = self.place(ARGUMENTS_KEY)
        {
            zeros.extend(register.split('_').next().map(|low| (low.into(), (1 << ARGUMENTS_LOW_ZEROS) - 1)));
        }
        zeros
    }

    pub(super) fn initial<'a>(&self, unit: &str, input: Word<'a>) -> Word<'a> {
        self.zeros.iter().filter(|(name, _)| name == unit).fold(input, |word, &(_, zeros)| word & !zeros)
    }

    /// What the source states, or else the target.
    fn stated(&self, key: &str) -> Option<&str> {
        self.infos.iter().find_map(|info| value_of(info, key))
    }

    /// The bytes of LDS that the source and the target have set aside, if they are kernels.
    pub(super) fn local_bytes(&self) -> Option<[u64; 2]> {
        let stated = |info: &String| value_of(info, "ldsSize").unwrap_or("0").parse::<u32>().ok();
        let [source, target] = self.infos.each_ref().map(stated);
        Some([source?, target?].map(u64::from)).filter(|_| self.is_kernel)
    }

    /// The registers that the source and the target have chosen for the descriptor of scratch memory.
    fn scratch_descriptors(&self) -> [Option<&str>; 2] {
        let stated = self.infos.each_ref().map(|info| value_of(info, "scratchRSrcReg").map(register_name));
        stated.map(|register| register.filter(|&it| it != UNCHOSEN_DESCRIPTOR))
    }

    /// That of the target.
    pub(super) fn scratch_descriptor(&self) -> Option<&str> {
        self.scratch_descriptors().into_iter().flatten().last()
    }

    pub(super) fn is_scratch_descriptor(&self, register: &str) -> bool {
        register == UNCHOSEN_DESCRIPTOR || self.scratch_descriptors().contains(&Some(register))
    }

    /// The target must be launched with what the source counts on. A kernel makes its own descriptor, wherever it likes.
    pub(super) fn check_target(&self) -> Result<()> {
        match (self.scratch_descriptors(), self.local_bytes()) {
            ([Some(ours), Some(theirs)], _) if ours != theirs && !self.is_kernel => {
                unsupported("a scratchRSrcReg that has been moved")
            }
            (_, Some([ours, theirs])) if theirs < ours => unsupported("a kernel that asks for less LDS than it did"),
            _ => Ok(()),
        }
    }

    /// Where the argument of a key of `argumentInfo` lies, on which the source and the target must agree.
    fn place(&self, key: &str) -> Result<RegisterBits<'_>> {
        let read = |info| {
            let entry = value_of(info, key)?;
            let mask = match value_of(entry, "mask") {
                Some(text) => Some(text.parse().ok().filter(|&mask| mask != 0)?),
                None => None,
            };
            Some(RegisterBits { register: register_name(value_of(entry, "reg")?), mask })
        };
        match self.infos.each_ref().map(|info| read(info)) {
            [Some(ours), Some(theirs)] if ours != theirs => unsupported(format!("a {key} that has been moved")),
            [Some(_), None] if value_of(&self.infos[1], "argumentInfo").is_some() => {
                unsupported(format!("a {key} that has been dropped"))
            }
            [ours, theirs] => ours.or(theirs).or_unsupported(format_args!("a function with no register for {key}")),
        }
    }

    fn read<'a>(step: &mut Step<'_, 'a>, RegisterBits { register, mask }: RegisterBits) -> Result<Word<'a>> {
        let word = step.argument_register(register)?;
        Ok(mask.map_or(word, |mask| (word & mask) >> mask.trailing_zeros()))
    }

    pub(super) fn give(&self, step: &mut Step, key: &str) -> Result<()> {
        let word = Launch::read(step, self.place(key)?)?;
        give_exactly(step, word)
    }

    pub(super) fn item(&self, step: &mut Step, dimension: usize) -> Result<()> {
        let last = self.last_items[dimension];
        if last == 0 {
            return give_exactly(step, step.number(32, 0));
        }
        let number = Launch::read(step, self.place(ITEM_KEYS[dimension])?)?;
        step.rule_out(!number.below(u64::from(last) + 1));
        if self.has_required_size && (step.has_second_lane() || step.is_in_wave()) {
            step.doubt("which work-items share a wave, in a group of a required size");
        }
        give_exactly(step, number)
    }

    /// From gfx12 on, the hardware puts these in registers of its own.
    pub(super) fn group(&self, gpu: Gpu, step: &mut Step, dimension: usize) -> Result<()> {
        if gpu.is_among(Cpus::ALL.with(Gfx1250)) {
            return unsupported("the number of a group that may be in a cluster");
        }
        let own = [("ttmp9", None), ("ttmp7", Some(0xffff)), ("ttmp7", Some(0xffff_0000))];
        let (register, mask) = own[dimension];
        let place =
            if gpu.is_among(since(12)) { RegisterBits { register, mask } } else { self.place(GROUP_KEYS[dimension])? };
        let number = Launch::read(step, place)?;
        give_exactly(step, number)
    }

    pub(super) fn arguments(&self, step: &mut Step) -> Result<()> {
        self.give(step, ARGUMENTS_KEY)
    }

    /// In a kernel, they follow its own arguments.
    pub(super) fn implicit_arguments(&self, step: &mut Step) -> Result<()> {
        if !self.is_kernel {
            return self.give(step, "implicitArgPtr");
        }
        if !step.target().triple().contains("amdhsa") {
            return unsupported("the implicit arguments of a kernel outside HSA");
        }
        let start = Launch::read(step, self.place(ARGUMENTS_KEY)?)?;
        give_exactly(step, start + start.like(self.argument_bytes().next_multiple_of(8).into()))
    }

    fn argument_bytes(&self) -> u64 {
        let own = self.stated("explicitKernArgSize").and_then(|size| size.parse::<u32>().ok()).unwrap_or(0);
        u64::from(own) + if self.is_hsa { 0 } else { LEGACY_HEADER }
    }

    /// The register that points to a kernel's arguments, and their size in whole words.
    pub(super) fn argument_segment(&self) -> Option<(&str, u64)> {
        let place = self.place(ARGUMENTS_KEY).ok().filter(|_| self.is_kernel)?;
        Some((place.register, self.argument_bytes().next_multiple_of(4)))
    }
}

fn give_exactly<'a>(step: &mut Step<'_, 'a>, word: Word<'a>) -> Result<()> {
    if step.result_type(0)?.bits() == word.width() { step.result(word) } else { unsupported("these types") }
}

/// The second of the sizes `least,most`, if both are valid.
fn largest_group(sizes: &str) -> Option<u32> {
    let (least, most) = sizes.split_once(',')?;
    let (least, most) = (least.trim().parse::<u32>().ok()?, most.trim().parse().ok()?);
    (1 <= least && least <= most && most <= MOST_ITEMS).then_some(most)
}
