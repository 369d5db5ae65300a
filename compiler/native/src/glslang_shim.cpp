// Carries calls from Rust to glslang's C++ interface, and mends one fault in its syntax tree.
//
// glslang's own C interface parses preprocessed text, which drops some pragmas and credits debug
// lines to the wrong file. The structs here mirror those in glslang.rs.

#include <SPIRV/GlslangToSpv.h>
#include <glslang/Include/ResourceLimits.h>
#include <glslang/MachineIndependent/localintermediate.h>
#include <glslang/Public/ShaderLang.h>

#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

namespace {

struct Text {
    const char* data;
    size_t length;
};

template <typename T>
struct List {
    const T* first;
    size_t count;

    const T* begin() const { return first; }
    const T* end() const { return first + count; }
};

struct Shift {
    int kind;
    unsigned base;
    unsigned set;
    bool for_every_set;
};

struct Location {
    const char* name;
    int location;
};

struct Included {
    Text name;     // Empty when the file cannot be had.
    Text content;  // Or the reason why not.
};

enum Channel { Log, Output };

struct Callbacks {
    void* state;
    Included (*include)(void* state, const char* name, const char* includer, size_t depth, bool quoted);
    void (*write)(void* state, int channel, Text text);
};

constexpr size_t kLimitCount = offsetof(TBuiltInResource, limits) / sizeof(int);

struct Input {
    Text source;
    const char* name;
    const char* preamble;
    const char* entry_point;
    const char* source_entry_point;
    const char* default_set;
    List<const char*> processes;
    List<Shift> shifts;
    List<Location> locations;
    int limits[102];
    int stage;
    int client;
    int client_version;
    int spirv_version;
    int default_version;
    int default_profile;
    int override_version;
    int parse_messages;
    int link_messages;
    int uniform_base;
    bool force_version;
    bool name_input_semantics;
    bool auto_bind;
    bool bindings_per_class;
    bool auto_locations;
    bool auto_combine_samplers;
    bool invert_y;
    bool nan_clamp;
    bool debug_lines;
    bool debug_non_semantic;
    bool debug_non_semantic_source;
};

static_assert(sizeof(Input::limits) == kLimitCount * sizeof(int), "glslang's limits changed");

class Includer final : public glslang::TShader::Includer {
public:
    explicit Includer(const Callbacks& callbacks) : callbacks(callbacks) {}

    IncludeResult* includeLocal(const char* name, const char* includer, size_t depth) override {
        return wrap(callbacks.include(callbacks.state, name, includer, depth, true));
    }

    IncludeResult* includeSystem(const char* name, const char* includer, size_t depth) override {
        return wrap(callbacks.include(callbacks.state, name, includer, depth, false));
    }

    void releaseInclude(IncludeResult* result) override { delete result; }

private:
    static IncludeResult* wrap(Included file) {
        return new IncludeResult({file.name.data, file.name.length}, file.content.data, file.content.length, nullptr);
    }

    const Callbacks& callbacks;
};

class Shader : public glslang::TShader {
public:
    explicit Shader(const Input& in) : TShader(EShLanguage(in.stage)), length(int(in.source.length)) {
        std::memcpy(&resources, in.limits, sizeof in.limits);
        resources.limits = {true, true, true, true, true, true, true, true, true};
        setStringsWithLengthsAndNames(&in.source.data, &length, &in.name, 1);
        setPreamble(in.preamble);
        if (in.entry_point) {
            setEntryPoint(in.entry_point);
        }
        if (in.source_entry_point) {
            setSourceEntryPoint(in.source_entry_point);
        }
        addProcesses({in.processes.begin(), in.processes.end()});
        for (const Shift& shift : in.shifts) {
            if (shift.for_every_set) {
                setShiftBinding(glslang::TResourceType(shift.kind), shift.base);
            } else {
                setShiftBindingForSet(glslang::TResourceType(shift.kind), shift.base, shift.set);
            }
        }
        if (in.default_set) {
            setResourceSetBinding({std::string(in.default_set)});
        }
        for (const Location& uniform : in.locations) {
            addUniformLocationOverride(uniform.name, uniform.location);
        }
        setUniformLocationBase(in.uniform_base);
        setOverrideVersion(in.override_version);
        if (in.auto_combine_samplers) {
            setTextureSamplerTransformMode(EShTexSampTransUpgradeTextureRemoveSampler);
        }
        setAutoMapBindings(in.auto_bind);
        setAutoMapLocations(in.auto_locations);
        setInvertY(in.invert_y);
        setNanMinMaxClamp(in.nan_clamp);
        setDebugInfo(in.debug_non_semantic);
        if (in.bindings_per_class) {
            setBindingsPerResourceType();
        }
        if (in.name_input_semantics) {
            setEnvInput(glslang::EShSourceGlsl, getStage(), glslang::EShClient(in.client), 100);
        }
        setEnvClient(glslang::EShClient(in.client), glslang::EShTargetClientVersion(in.client_version));
        setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetLanguageVersion(in.spirv_version));
    }

    TBuiltInResource resources;

private:
    int length;
};

// With only the 8-bit or 16-bit storage extensions, glslang builds float16_t(7) through a constant that
// it calls a float but leaves an int. It then reads the wrong member of a union: the int, and whatever
// an earlier compilation left beside it.
class ConstantRetyper final : public glslang::TIntermTraverser {
public:
    explicit ConstantRetyper(const glslang::TIntermediate& tree) : tree(tree) {}

    bool visitUnary(glslang::TVisit, glslang::TIntermUnary* node) override {
        const glslang::TIntermConstantUnion* claimed = node->getOperand()->getAsConstantUnion();
        if (claimed && node->getOp() == glslang::EOpConvNumeric) {
            const glslang::TConstUnionArray& values = claimed->getConstArray();
            const glslang::TType held(values[0].getType(), glslang::EvqConst, claimed->getVectorSize());
            node->setOperand(
                tree.promoteConstantUnion(claimed->getBasicType(), tree.addConstantUnion(values, held, node->getLoc())));
        }
        return true;
    }

private:
    const glslang::TIntermediate& tree;
};

void write(const Callbacks& callbacks, Channel channel, const std::string& text) {
    callbacks.write(callbacks.state, channel, {text.data(), text.size()});
}

bool parse(Shader& shader, const Input& in, const Callbacks& callbacks) {
    Includer includer(callbacks);
    const bool ok = shader.parse(&shader.resources, in.default_version, EProfile(in.default_profile), in.force_version,
                                 false, EShMessages(in.parse_messages), includer);
    write(callbacks, Log, shader.getInfoLog());
    return ok;
}

}  // namespace

extern "C" void shaderd_glslang_initialize() { glslang::InitializeProcess(); }

extern "C" bool shaderd_glslang_preprocess(const Input* in, const Callbacks* callbacks) {
    Shader shader(*in);
    Includer includer(*callbacks);
    std::string text;
    const bool ok = shader.preprocess(&shader.resources, in->default_version, EProfile(in->default_profile),
                                      in->force_version, false,
                                      EShMessages(in->parse_messages | EShMsgOnlyPreprocessor), &text, includer);
    write(*callbacks, Log, shader.getInfoLog());
    write(*callbacks, Output, text);
    return ok;
}

extern "C" bool shaderd_glslang_check(const Input* in, const Callbacks* callbacks) {
    Shader shader(*in);
    return parse(shader, *in, *callbacks);
}

extern "C" bool shaderd_glslang_compile(const Input* in, const Callbacks* callbacks) {
    Shader shader(*in);
    if (!parse(shader, *in, *callbacks)) {
        return false;
    }

    glslang::TProgram program;
    program.addShader(&shader);
    const bool linked = program.link(EShMessages(in->link_messages)) && program.mapIO();
    write(*callbacks, Log, program.getInfoLog());
    if (!linked) {
        return false;
    }

    const glslang::TIntermediate& tree = *program.getIntermediate(shader.getStage());
    ConstantRetyper retyper(tree);
    tree.getTreeRoot()->traverse(&retyper);

    glslang::SpvOptions options;
    options.generateDebugInfo = in->debug_lines;
    options.emitNonSemanticShaderDebugInfo = in->debug_non_semantic;
    options.emitNonSemanticShaderDebugSource = in->debug_non_semantic_source;
    std::vector<unsigned> words;
    glslang::GlslangToSpv(tree, words, &options);
    callbacks->write(callbacks->state, Output, {reinterpret_cast<char*>(words.data()), words.size() * sizeof words[0]});
    return true;
}
