# The bundled kernels, and the studies' programs. pyproject.toml pins the
# compiler, since another one would change every cycle count.

set(flags -target riscv64-linux-musl -mcpu=baseline_rv64 -O2 -static -s
  -ffp-contract=off -std=c11 -Wall -Wextra -Werror)
list(TRANSFORM flags REPLACE "^-s$" -g0 OUTPUT_VARIABLE unstripped)

set(guests ${PROJECT_SOURCE_DIR}/analysis/cryptoguard/studies/*/guest)
file(GLOB sources CONFIGURE_DEPENDS kernels/*.c ${guests}/*.c)
file(GLOB headers CONFIGURE_DEPENDS kernels/*.h ${guests}/*.h)
set(include -I${CMAKE_CURRENT_SOURCE_DIR}/kernels)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/${name}.elf)
  add_custom_command(OUTPUT ${program} DEPENDS ${source} ${headers} VERBATIM
    COMMAND ${Python_EXECUTABLE} -m ziglang cc ${flags} ${include} ${source} -o ${program})
  # The same with symbols, for profiles. They hold paths of this machine, so
  # the program that runs, and whose hash is cited, has none.
  set(twin ${CMAKE_CURRENT_BINARY_DIR}/${name}.symbols)
  add_custom_command(OUTPUT ${twin} DEPENDS ${source} ${headers} VERBATIM
    COMMAND ${Python_EXECUTABLE} -m ziglang cc ${unstripped} ${include} ${source} -o ${twin})
  list(APPEND programs ${program} ${twin})
endforeach()
add_custom_target(kernels ALL DEPENDS ${programs})

ask_python(zig_version -m ziglang version)
list(JOIN flags " " flag_text)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/compiler.txt "zig cc ${zig_version} ${flag_text}\n")

install(FILES ${programs} ${CMAKE_CURRENT_BINARY_DIR}/compiler.txt
  DESTINATION cryptoguard/workloads/compiled)
