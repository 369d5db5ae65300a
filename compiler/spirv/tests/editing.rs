use rspirv::spirv::{Capability, Decoration, ExecutionMode, MAGIC_NUMBER, Op};
use shaderd_spirv::{Editor, instructions};

const UNKNOWN_OPCODE: u32 = 65_000;

fn module(instructions: &[(u32, Vec<u32>)]) -> Vec<u32> {
    let encoded =
        instructions.iter().map(|(op, operands)| [&[(operands.len() as u32 + 1) << 16 | op], &operands[..]].concat());
    [MAGIC_NUMBER, 0x0001_0600, 7, 100, 0].into_iter().chain(encoded.flatten()).collect()
}

#[test]
fn any_whole_instructions_come_back_unchanged() {
    let mut random = fastrand::Rng::with_seed(1);
    let word = |random: &mut fastrand::Rng| if random.bool() { random.u32(..70) } else { random.u32(..) };
    for _ in 0..3000 {
        let instruction = |random: &mut fastrand::Rng| {
            let opcode = if random.u8(..8) > 0 { random.u32(..400) } else { random.u32(..0x10000) };
            (opcode, (0..random.usize(..8)).map(|_| word(random)).collect())
        };
        let words = module(&(0..random.usize(..12)).map(|_| instruction(&mut random)).collect::<Vec<_>>());

        assert_eq!(Editor::open(&words).unwrap().finish(), words);
    }
}

#[test]
fn an_edit_leaves_what_it_does_not_know_in_place() {
    let mut before = vec![
        (Op::Capability as u32, vec![60_000]),
        (Op::MemoryModel as u32, vec![0, 1]),
        (Op::ExecutionModeId as u32, vec![1, ExecutionMode::LocalSizeId as u32, 5, 5, 5]),
        (Op::Decorate as u32, vec![5, Decoration::SpecId as u32, 0]),
        (Op::TypeInt as u32, vec![4, 32, 0]),
        (UNKNOWN_OPCODE, vec![6, 4]),
    ];
    let mut editor = Editor::open(&module(&before)).unwrap();

    editor.require_capability(Capability::Shader);
    let seven = editor.u32_constant(7);

    assert_eq!((editor.constant(seven), editor.u32_constant(7)), (Some(7), seven));
    before.insert(1, (Op::Capability as u32, vec![Capability::Shader as u32]));
    before.push((Op::Constant as u32, vec![4, seven, 7]));
    let after: Vec<_> = instructions(&editor.finish()).map(|found| (found.opcode, found.operands.to_vec())).collect();
    assert_eq!(after, before);
}
