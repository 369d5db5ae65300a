//! Compiles glslang and SPIRV-Tools from the sources in their `-sys` crates, many files to a translation unit.
//!
//! Those crates' own builds take three times as long, and give a parser that is a quarter slower and an
//! optimiser with a debugging check left on.

use std::path::{Path, PathBuf};

/// Several files of SPIRV-Tools define these for themselves.
const CLASHING_NAMES: &str = "GetArrayLength HasFloatingPoint IsSeparator kConstantValueInIdx
    kDebugDeclareOperandVariableIndex kEntryPointExecutionModelInIdx kEntryPointFunctionIdInIdx kExtInstInstructionInIdx
    kExtInstOpInIdx kExtInstSetIdInIdx kExtInstSetInIdx kExtractCompositeIdInIdx kInsertCompositeIdInIdx
    kInsertObjectIdInIdx kInterpolantInIdx kLoopMergeContinueBlockIdInIdx kOpAccessChainInOperandIndexes
    kOpEntryPointInOperandInterface kSelectionMergeMergeBlockIdInIdx kStoreValIdInIdx kTypePointerStorageClassInIdx
    kTypePointerTypeIdInIdx kVariableInitIdInIdx kVariableStorageClassInIdx";
/// For builds and interfaces that we do not have.
const LEFT_OUT: [&str; 6] =
    ["mimalloc", "pch_source", "pch_source_opt", "spirv_c_interface", "spirv_reducer_options", "timer"];

fn main() {
    println!("cargo::rerun-if-changed=src/glslang_shim.cpp");
    let [glslang_sys, tools_sys] = source_crates();
    let (glslang, tools) = (glslang_sys.join("native/glslang"), tools_sys.join("spirv-tools"));

    let mut parser = sources(
        &glslang,
        &["glslang/GenericCodeGen", "glslang/MachineIndependent", "glslang/MachineIndependent/preprocessor"],
    );
    // Its macros would reach the files after it.
    parser.sort_by_key(|file| file.ends_with("glslang_tab.cpp"));
    let mut units = vec![parser, sources(&glslang, &["SPIRV"]), sources(&glslang, &["glslang/HLSL"])];
    units.push(sources(&tools, &["source/val"]));
    units.extend(sources(&tools, &["source/opt"]).chunks(40).map(Vec::from));
    units.push(sources(&tools, &["source", "source/util"]));

    let includes = [
        "spirv-tools",
        "spirv-tools/include",
        "generated",
        "spirv-headers/include",
        "spirv-headers/include/spirv/unified1",
    ];
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(2)
        .debug(false)
        .warnings(false)
        .includes([glslang, glslang_sys.join("native/build_info")])
        .includes(includes.map(|folder| tools_sys.join(folder)))
        .define("NDEBUG", None)
        .define("ENABLE_SPIRV", "ON")
        // `--hlsl-offsets` needs it, even for GLSL.
        .define("ENABLE_HLSL", "ON")
        .define("ENABLE_OPT", "OFF")
        .flag_if_supported("-fno-exceptions")
        .flag_if_supported("-fno-rtti")
        .flag_if_supported("-fno-semantic-interposition")
        // The parser copies a large union at every step, for which GCC would use the slow `rep movs`.
        .flag_if_supported("-mstringop-strategy=libcall")
        .files(units.iter().enumerate().map(|(number, files)| write_unit(number, files)))
        .file("src/glslang_shim.cpp")
        .compile("shaderd_native");
}

fn source_crates() -> [PathBuf; 2] {
    let options =
        ["--locked", "--all-features", "--filter-platform", &std::env::var("TARGET").unwrap()].map(String::from);
    let metadata = cargo_metadata::MetadataCommand::new().other_options(options).exec().expect("cargo metadata runs");
    ["glslang-sys", "spirv-tools-sys"].map(|name| {
        let package = metadata.packages.iter().find(|package| package.name == name).expect("a dependency");
        package.manifest_path.with_file_name("").into()
    })
}

fn sources(root: &Path, folders: &[&str]) -> Vec<PathBuf> {
    let files =
        folders.iter().flat_map(|folder| walkdir::WalkDir::new(root.join(folder)).max_depth(1).sort_by_file_name());
    let is_wanted = |file: &PathBuf| {
        file.extension().is_some_and(|extension| extension == "cpp")
            && !LEFT_OUT.iter().any(|name| file.file_stem().unwrap() == *name)
    };
    files.map(|file| file.unwrap().into_path()).filter(is_wanted).collect()
}

fn write_unit(number: usize, files: &[PathBuf]) -> PathBuf {
    let mut text = String::new();
    for (place, file) in files.iter().enumerate() {
        let source = std::fs::read_to_string(file).unwrap_or_default();
        // A method of that name is declared in a header, and clashes with nothing.
        let is_own = |name: &&str| source.contains(name) && !source.contains(&format!("::{name}"));
        let names = || CLASHING_NAMES.split_whitespace().filter(is_own);
        text.extend(names().map(|name| format!("#define {name} {name}{place}\n")));
        text += &format!("#include \"{}\"\n", file.display());
        text.extend(names().map(|name| format!("#undef {name}\n")));
    }
    let unit = Path::new(&std::env::var_os("OUT_DIR").unwrap()).join(format!("unit{number}.cpp"));
    std::fs::write(&unit, text).unwrap();
    unit
}
