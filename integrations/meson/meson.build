project('sky', 'c', meson_version: '>= 0.60')

shaderctl = find_program('shaderctl')
shaders = meson.current_source_dir() / '../shaders'
compile = [shaderctl, 'compile', '@INPUT@', '-o', '@OUTPUT@', '--depfile', '@DEPFILE@', '-I', shaders / 'include']

# Modules to load at run time.
foreach name : ['sky.vert', 'sky.frag']
  custom_target(
    input: shaders / name,
    output: '@PLAINNAME@.spv',
    depfile: '@PLAINNAME@.spv.d',
    command: compile,
    build_by_default: true,
  )
endforeach

# A header to compile into the program.
header = custom_target(
  input: shaders / 'sky.frag',
  output: '@PLAINNAME@.h',
  depfile: '@PLAINNAME@.h.d',
  command: compile + ['--emit', 'c'],
)
executable('sky', '../main.c', header)
