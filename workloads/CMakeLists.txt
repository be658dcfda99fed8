# The bundled kernels and firmware, and the studies' programs. pyproject.toml
# pins the compiler, since another one would change every cycle count.

set(common -O2 -static -s -ffp-contract=off -std=c11 -Wall -Wextra -Werror)
set(guests ${PROJECT_SOURCE_DIR}/analysis/cryptoguard/studies/*/guest)
file(GLOB headers CONFIGURE_DEPENDS kernels/*.h threads/*.h ${guests}/*.h)
ask_python(zig_version -m ziglang version)

# Compiles each source after MAINS, and installs it in a folder of the package.
function(compile_guests folder)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "FLAGS;WITH;DEPENDS;MAINS")
  set(built ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  list(JOIN given_FLAGS " " flag_text)
  file(WRITE ${built}/compiler.txt "zig cc ${zig_version} ${flag_text}\n")
  set(programs)
  foreach(source ${given_MAINS})
    get_filename_component(name ${source} NAME_WE)
    set(outputs ${built}/${name}.elf ${built}/${name}.symbols)
    add_custom_command(OUTPUT ${outputs} VERBATIM
      DEPENDS compile_guest.py ${source} ${headers} ${given_DEPENDS}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      COMMAND ${Python_EXECUTABLE} compile_guest.py ${outputs} ${given_FLAGS} -Ikernels
        ${given_WITH} ${source})
    list(APPEND programs ${outputs})
  endforeach()
  string(MAKE_C_IDENTIFIER ${folder} target)
  add_custom_target(${target} ALL DEPENDS ${programs})
  install(FILES ${programs} ${built}/compiler.txt DESTINATION cryptoguard/workloads/${folder})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS kernels/*.c ${guests}/*.c)
compile_guests(compiled MAINS ${sources}
  FLAGS -target riscv64-linux-musl -mcpu=baseline_rv64 ${common})

file(GLOB sources CONFIGURE_DEPENDS threads/*.c)
compile_guests(compiled/threads MAINS ${sources}
  FLAGS -target riscv64-linux-musl -mcpu=baseline_rv64 ${common})

set(kernels aes basicmath bitcount blowfish crc32 fft ecc patricia quicksort sha1)
list(TRANSFORM kernels REPLACE ".+" kernels/\\0.c)
set(runtime firmware/startup.c firmware/library.c)
# Only declarations come from the C library's headers.
ask_python(zig -c "print(__import__('ziglang').__path__[0])")
compile_guests(compiled/rv32 MAINS ${kernels} firmware/sensor.c
  FLAGS -target riscv32-freestanding -mcpu=generic_rv32+m+c -fforce-enable-int128 ${common}
  WITH -T firmware/mcu.ld ${runtime} -isystem ${zig}/lib/libc/include/riscv32-linux-musl
    -isystem ${zig}/lib/libc/include/generic-musl
  DEPENDS firmware/mcu.ld ${runtime})
