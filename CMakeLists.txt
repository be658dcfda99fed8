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

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

function(ask_python result)
  execute_process(COMMAND ${Python_EXECUTABLE} ${ARGN}
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

set(plugin ${PROJECT_SOURCE_DIR}/src/mem/crypto_guard)

# Object libraries, because a scheme's file is reached only by its own static.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ${plugin}/core/*.cc)
add_library(core OBJECT ${core_sources})
target_include_directories(core PUBLIC src)
target_link_libraries(core PUBLIC ${CMAKE_DL_LIBS})

file(GLOB conformance_sources CONFIGURE_DEPENDS src/conformance/*.cc)
add_library(conformance OBJECT ${conformance_sources})
target_include_directories(conformance PUBLIC src)

file(GLOB builtin_sources CONFIGURE_DEPENDS
  src/builtin/frontend/*.cc src/builtin/hierarchy/*.cc src/builtin/memory/*.cc
  src/builtin/trace/*.cc src/builtin/dram/*.cc ${plugin}/guest/common_calls.cc
  ${plugin}/guest/board.cc ${plugin}/guest/semihosting.cc)
file(GLOB event_sources CONFIGURE_DEPENDS src/builtin/events/*.cc ${plugin}/cpu/*.cc)
add_library(builtin OBJECT ${builtin_sources} ${event_sources})
# As one unit, the event-driven host compiles sooner and its parts are inlined.
set_target_properties(builtin PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${event_sources} PROPERTIES UNITY_GROUP events)
target_include_directories(builtin PUBLIC src)
find_package(Threads REQUIRED)
target_link_libraries(builtin PUBLIC Threads::Threads)

if(CRYPTOGUARD_TESTS)
  add_subdirectory(tests/cpp)
  return()
endif()

add_subdirectory(workloads)

find_package(pybind11 CONFIG REQUIRED)

file(GLOB_RECURSE fingerprinted CONFIGURE_DEPENDS ${plugin}/*.cc ${plugin}/*.hh ${plugin}/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fingerprinted})
ask_python(fingerprint ${plugin}/fingerprint.py)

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
  PATTERN __pycache__ EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
