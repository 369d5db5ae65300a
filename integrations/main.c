/* The program of the CMake, Meson and Make examples. It writes out the shader that it embeds. */

#include <stdio.h>

#include "sky.frag.h"

int main(void) {
    return fwrite(sky_frag_spv, sizeof sky_frag_spv, 1, stdout) == 1 ? 0 : 1;
}
