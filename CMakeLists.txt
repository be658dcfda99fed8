# Builds the Python package's native modules and the bundled kernels. pip runs
# this through scikit-build-core. gem5 uses the SConscript instead.
cmake_minimum_required(VERSION 3.20)
project(cryptoguard LANGUAGES CXX)

option(CRYPTOGUARD_TESTS "Build the C++ tests in place of the package" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-sign-compare)

# Packing the small structs of an access into vector registers only stalls it.
add_compile_options(-fno-tree-slp-vectorize)

# GCC would merge the jumps that end each of the interpreter's operations, and
# the host would then predict them all as one.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-crossjumping>)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

function(ask_python result)
  execute_process(COMMAND ${Python_EXECUTABLE} ${ARGN}
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

set(plugin ${PROJECT_SOURCE_DIR}/src/mem/crypto_guard)

# Adds the files that match to a target, to be compiled as one. Most of the
# time of a file alone goes on headers and templates that the others share.
function(add_unit target name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
endfunction()

# Object libraries, because a scheme's file is reached only by its own static.
set(core ${plugin}/core)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ${core}/*.cc)
add_library(core OBJECT ${core_sources})
# The parts of schemes stay apart, so that a user's changed copy of one is
# linked in its place.
add_unit(core guard ${core}/*.cc ${core}/timing/*.cc)
# A scheme that is not listed is compiled alone, so it may use any names.
set(schemes amp_mp ascon ccm ctr gcm morphable none prince sev sgx_mee synergy tdx tree vault xts
  zhang)
list(TRANSFORM schemes REPLACE ".+" ${core}/schemes/\\0.cc)
add_unit(core schemes ${schemes})
# Each has a static of this name.
set_target_properties(core PROPERTIES UNITY_BUILD_UNIQUE_ID registered)
target_include_directories(core PUBLIC src)
target_link_libraries(core PUBLIC ${CMAKE_DL_LIBS})

add_library(conformance OBJECT)
add_unit(conformance all src/conformance/*.cc)
target_include_directories(conformance PUBLIC src)

add_library(builtin OBJECT)
add_unit(builtin programs src/builtin/common/*.cc src/builtin/riscv/*.cc src/builtin/process/*.cc
  src/builtin/firmware/*.cc src/machine/devices/*.cc src/machine/linux/*.cc
  src/machine/regions/*.cc src/machine/riscv/*.cc)
add_unit(builtin batched src/builtin/batched/*.cc src/builtin/trace/*.cc)
add_unit(builtin events src/builtin/events/*.cc src/builtin/dram/*.cc src/machine/cpu/*.cc)
target_include_directories(builtin PUBLIC src)
find_package(Threads REQUIRED)
target_link_libraries(builtin PUBLIC Threads::Threads)

if(CRYPTOGUARD_TESTS)
  add_subdirectory(tests/cpp)
  return()
endif()

add_subdirectory(workloads)

find_package(pybind11 CONFIG REQUIRED)

ask_python(fingerprint ${PROJECT_SOURCE_DIR}/src/fingerprint.py)

# That of all the sources, which every row of results names.
set(folders analysis configs src workloads)
list(TRANSFORM folders PREPEND ${PROJECT_SOURCE_DIR}/)
list(TRANSFORM folders APPEND /* OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE fingerprinted CONFIGURE_DEPENDS ${patterns})
list(FILTER fingerprinted EXCLUDE REGEX __pycache__)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fingerprinted})
ask_python(whole ${PROJECT_SOURCE_DIR}/src/fingerprint.py ${folders})
string(SUBSTRING ${whole} 0 8 whole)
file(WRITE ${PROJECT_BINARY_DIR}/fingerprint.txt ${whole})
install(FILES ${PROJECT_BINARY_DIR}/fingerprint.txt DESTINATION cryptoguard/sdk)

pybind11_add_module(_core NO_EXTRAS src/builtin/python/core_module.cc)
target_link_libraries(_core PRIVATE core conformance)
target_compile_definitions(_core PRIVATE CRYPTOGUARD_FINGERPRINT="${fingerprint}")

pybind11_add_module(_builtin NO_EXTRAS src/builtin/python/builtin_module.cc)
target_link_libraries(_builtin PRIVATE core builtin)

# What a scheme of the user's own is linked with. From an archive, the linker
# takes what that scheme uses, and so none of ours.
add_library(cryptoguard STATIC $<TARGET_OBJECTS:core> src/scheme_library/entry.cc)
target_include_directories(cryptoguard PRIVATE src)
target_compile_definitions(cryptoguard PRIVATE CRYPTOGUARD_FINGERPRINT="${fingerprint}")

# The bindings are slow to compile and quick to run.
target_compile_options(_core PRIVATE -O1)
target_compile_options(_builtin PRIVATE -O1)
target_compile_options(conformance PRIVATE -O1)

install(TARGETS _core _builtin LIBRARY DESTINATION cryptoguard)
install(TARGETS cryptoguard ARCHIVE DESTINATION cryptoguard/sdk)
install(DIRECTORY ${plugin}/core DESTINATION cryptoguard/sdk/mem/crypto_guard
  FILES_MATCHING PATTERN *.hh)
install(DIRECTORY configs workloads DESTINATION cryptoguard
  PATTERN __pycache__ EXCLUDE PATTERN CMakeLists.txt EXCLUDE PATTERN compile_guest.py EXCLUDE)
