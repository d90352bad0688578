//! The instructions that make the address of a symbol.

use crate::isa::aarch64::classes::X;
use crate::isa::aarch64::symbols::{PAGE, PLACE_IN_PAGE, page, place_in_page, symbol};
use crate::isa::cpu::{Kind, Table};

pub(super) fn add(table: &mut Table) {
    table.row("ADRP", [X], [Kind::Symbol(PAGE)]).means(|x| {
        let address = symbol(x)?;
        x.give_address(page(address))
    });
    table.row("ADR", [X], [Kind::Symbol("")]).means(|x| {
        let address = symbol(x)?;
        x.give_address(address)
    });
    for (name, not_run) in [("MOVaddr", None), ("MOVaddrCP", None), ("MOVaddrJT", Some(Table::IN_SWITCH))] {
        table.row(name, [X], [PAGE, PLACE_IN_PAGE].map(Kind::Symbol)).not_run(not_run).means(|x| {
            let high = page(symbol(x)?);
            let address = high + place_in_page(x)?;
            x.give_address(address)
        });
    }
    table.row("LOADgot", [X], [Kind::Symbol("aarch64-got")]).means(|x| {
        let address = x.address_from_got(64)?;
        x.give_address(address)
    });
    table.bare("MOVbaseTLS", [X]).not_run(Table::IN_THREAD).means(|x| x.give(x.thread_pointer(64)));
}
