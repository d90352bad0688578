//! Jump tables, and the edges of indirect branches.

use mirtv_ir::{BlockId, Cfg, Function, Target, parse};

const TABLES: &str = "jumpTable:
  kind:            custom32
  entries:
    - id:              0
      blocks:          [ '%bb.3', '%bb.2.two',
                         '%bb.3' ]
    - id:              1
      blocks:          [  ]
";

fn function(tables: &str, first_block: &str) -> Function {
    let text = format!("name: f\n{tables}body: |\n  bb.0:\n{first_block}\n  bb.1:\n  bb.2:\n  bb.3:\n");
    parse(&text, &Target::new("riscv64", "generic")).unwrap().functions.remove(0)
}

#[test]
fn tables_are_read_and_survive_printing() {
    let function = function(TABLES, "");
    let tables = function.jump_tables().unwrap();
    assert_eq!(tables.kind, "custom32");
    assert_eq!(tables.get(0).unwrap().blocks, [3, 2, 3].map(BlockId));
    assert_eq!(tables.get(1).unwrap().blocks, []);
    let printed = parse(&function.to_string(), &function.target).unwrap();
    assert_eq!(printed.functions[0].jump_tables(), Ok(tables));
}

#[test]
fn a_faulty_table_is_an_error() {
    for (right, wrong) in [("'%bb.3' ]", "'%ir.3' ]"), ("id:              1", "id: 0"), ("[  ]", "7"), ("kind", "sort")]
    {
        assert!(function(&TABLES.replace(right, wrong), "").jump_tables().is_err(), "{wrong}");
    }
}

#[test]
fn an_indirect_branch_leads_to_its_table_or_its_listed_successors_and_never_falls_through() {
    let successors = |block: &str| Cfg::new(&function(TABLES, block)).successors(0).to_vec();
    assert_eq!(successors("    G_BRJT undef %0:_(p0), %jump-table.0, undef %1:_(s64)"), [2, 3]);
    assert_eq!(successors("    successors: %bb.2\n    G_BRINDIRECT undef %0:_(p0)"), [2]);
    assert_eq!(successors("    PseudoBRIND $x10, 0"), [2, 3]);
    assert_eq!(successors("    %0:_(p0) = G_JUMP_TABLE %jump-table.0"), [1]);
}
