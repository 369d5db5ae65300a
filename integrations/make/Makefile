SHADERCTL ?= shaderctl
SHADER_FLAGS ?= -I ../shaders/include

# Modules to load at run time, and headers to compile into the program.
MODULES := build/sky.vert.spv build/sky.frag.spv
HEADERS := build/sky.frag.h

.PHONY: all clean
all: $(MODULES) build/sky

build/%.spv: ../shaders/% | build
	$(SHADERCTL) compile $< -o $@ --depfile $@.d $(SHADER_FLAGS)

build/%.h: ../shaders/% | build
	$(SHADERCTL) compile $< -o $@ --depfile $@.d $(SHADER_FLAGS) --emit c

build/sky: ../main.c $(HEADERS)
	$(CC) $(CFLAGS) -Ibuild $< -o $@

build:
	mkdir $@

clean:
	rm -rf build

-include $(addsuffix .d,$(MODULES) $(HEADERS))

# An include or shaderd.toml that was deleted rebuilds its users, and does not stop Make.
%.glsl: ;
%.toml: ;
