//! Single calls, where the start of a process is most of the time.

use crate::rig::{GLSLANG, GLSLC, Rig, find, timed, timed_success};
use crate::table::{figure, medians, race};
use std::path::Path;

pub const FRAGMENT: &str = "#version 450
layout(binding = 0) uniform sampler2D albedo;
layout(binding = 1) uniform Light { vec3 direction; vec3 colour; float ambient; } light;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 view;
layout(location = 0) out vec4 colour;
void main() {
    vec3 n = normalize(normal);
    float diffuse = max(dot(n, -light.direction), 0.0);
    float specular = pow(max(dot(reflect(light.direction, n), normalize(view)), 0.0), SHININESS);
    vec4 base = texture(albedo, uv);
    colour = vec4(base.rgb * (light.ambient + diffuse * light.colour) + specular * light.colour, base.a);
}
";

pub fn hit() {
    let rig = Rig::new().with_tools();
    rig.write("a.frag", FRAGMENT.replace("SHININESS", "16.0"));
    rig.write("a.c", "int answer(void) { return 42; }\n");
    // ccache's fastest mode leaves out a source that was only just written.
    std::fs::File::open(rig.path("a.c")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut ccache = rig.command("ccache");
    ccache
        .env("CCACHE_SLOPPINESS", "include_file_ctime")
        .arg(find("gcc").canonicalize().ok().filter(|real| !real.ends_with("ccache")).unwrap_or("/usr/bin/gcc".into()));
    ccache.args(["-c", "a.c", "-o", "a.o"]);
    let mut commands = [
        ccache,
        rig.command("true"),
        rig.call(GLSLC, "a.frag -o a.spv"),
        rig.call(GLSLANG, "-V --quiet a.frag -o b.spv"),
        rig.ctl("compile a.frag -o c.spv"),
    ];
    let mut contenders = commands.each_mut().map(|command| || timed_success(command));
    let [ccache, nothing, ours @ ..] = medians(1001, contenders.each_mut().map(|contender| contender as _));
    for (name, time) in ["shaderd-glslc", "shaderd-glslang", "shaderctl compile"].into_iter().zip(ours) {
        race(format_args!("`{name}`, one hit"), time, "ccache hit", ccache);
    }
    race("`shaderd-glslc`, one hit", ours[0], "`true`", nothing);
}

pub fn inspect(module: &Path, other: &Path) {
    let rig = Rig::new().with_tools();
    let mut modules = [("a.spv", module), ("b.spv", other)].map(|(name, path)| (name, std::fs::read(path).unwrap()));
    // Another generator version in the header makes a module new to the cache.
    let mut renew = || {
        for (name, bytes) in &mut modules {
            bytes[8] = bytes[8].wrapping_add(1);
            rig.write(name, bytes);
        }
    };
    renew();
    let races = [
        ("reflect a.spv", "spirv-cross", "a.spv --reflect"),
        ("dis a.spv", "spirv-dis", "a.spv"),
        ("diff a.spv b.spv", "spirv-diff", "a.spv b.spv"),
    ];
    for (verb, peer, arguments) in races {
        let time = if verb.starts_with("diff") { timed } else { timed_success };
        let status = rig.call(peer, arguments).output().unwrap().status;
        if !status.success() && peer != "spirv-diff" {
            figure(format_args!("`{verb}`"), format_args!("{peer} cannot read this module ({status})"));
            continue;
        }
        let mut uncached = || (renew(), time(&mut rig.ctl(verb))).1;
        let [uncached, cached, theirs] = medians(
            61,
            [&mut uncached, &mut || time(&mut rig.ctl(verb)), &mut || time(&mut rig.call(peer, arguments))],
        );
        race(format_args!("`{verb}`, not cached"), uncached, peer, theirs);
        race(format_args!("`{verb}`, cached"), cached, peer, theirs);
    }
}
