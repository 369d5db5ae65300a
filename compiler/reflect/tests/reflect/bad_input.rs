use crate::support::{LIT, assemble, bytes, compute, edited, reflected, with_buffer};
use shaderd_reflect::{Change, diff, reflect, words};

#[test]
fn either_byte_order_is_read() {
    let module = assemble(LIT);
    let swapped: Vec<_> = module.iter().map(|word| word.swap_bytes()).collect();
    assert_eq!(words(&bytes(&module)).unwrap(), module);
    assert_eq!(words(&bytes(&swapped)).unwrap(), module);
}

#[test]
fn a_bad_file_says_what_is_wrong() {
    let module = assemble(LIT);
    let with_word = |index: usize, word| bytes(&[&module[..index], &[word], &module[index + 1..]].concat());
    let cases = [
        (Vec::new(), "it is empty"),
        (b"#version 450\n".to_vec(), "magic number"),
        (bytes(&module[..3]), "inside the header"),
        (bytes(&module)[..101].to_vec(), "101 bytes"),
        (bytes(&module[..module.len() - 1]), "ends inside function"),
        (with_word(1, 0x0002_0000), "not a SPIR-V version"),
        (with_word(3, u32::MAX), "id bound 4294967295"),
        (with_word(3, 2), "outside the id bound 2"),
        (with_word(5, 17), "byte 20 has a length of zero"),
    ];
    for (file, expected) in cases {
        let message = words(&file).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn impossible_types_are_errors() {
    let huge = "%u64 = OpTypeInt 64 0\n%huge = OpConstant %u64 0xffffffffffffffff\n%A = OpTypeArray %f32 %huge";
    let nested: String = (0..5000).map(|n| format!("%S{} = OpTypeStruct %S{n}\n", n + 1)).collect();
    let cases = [
        ("%Root = OpTypeStruct %Root".to_owned(), "contains itself"),
        ("%Root = OpTypeArray %Root %one".to_owned(), "contains itself"),
        ("%Root = OpTypePointer PhysicalStorageBuffer %Root".to_owned(), "contains itself"),
        ("%n = OpSpecConstantOp %u32 IAdd %n %n\n%Root = OpTypeArray %f32 %n".to_owned(), "made of itself"),
        ("%Root = OpTypeStruct %missing".to_owned(), "never declared"),
        (format!("%S0 = OpTypeStruct %f32\n{nested}%Root = OpTypeStruct %S5000"), "nests too deeply"),
        (
            format!("OpDecorate %A ArrayStride 4\nOpMemberDecorate %Root 0 Offset 0\n{huge}\n%Root = OpTypeStruct %A"),
            "64 bits",
        ),
        (format!("{huge}\n%Root = OpTypeArray %A %huge"), "64 bits"),
    ];
    for (types, expected) in cases {
        let message = reflect(&assemble(&with_buffer(&types)), None).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn declarations_that_double_at_each_level_stay_small() {
    let module = |leaf: &str| {
        let level = |n| {
            let next = n + 1;
            format!("%S{next} = OpTypeStruct %S{n} %S{n}\n%n{next} = OpSpecConstantOp %u32 BitwiseOr %n{n} %n{n}\n")
        };
        let levels: String = (0..100).map(level).collect();
        let first = format!("OpDecorate %n0 SpecId 0\n%n0 = OpSpecConstant %u32 2\n%S0 = OpTypeStruct {leaf}");
        with_buffer(&format!("{first}\n{levels}%Root = OpTypeArray %S100 %n100"))
    };
    let reflection = reflected(&module("%f32"));

    assert_eq!((reflection.structs.len(), reflection.bindings[0].count), (101, Some(2)));
    assert_eq!(diff(&assemble(&module("%f32")), &assemble(&module("%u32"))).unwrap().differences.len(), 1);
}

#[test]
fn a_recursive_function_is_read() {
    let module = edited(&compute(""), &[("OpReturn", "%again = OpFunctionCall %void %main\nOpReturn")]);
    assert_eq!(diff(&assemble(&compute("")), &assemble(&module)).unwrap().change, Change::Code);
}
